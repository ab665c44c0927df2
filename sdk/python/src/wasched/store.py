"""This plugin's state in this profile. It outlives an exception and a swap, but not the scheduler's process.

A later version of the plugin reads what this one wrote, so give a value a new key when its type changes.
"""

from typing import TypeVar

from wit_world.imports import store as _store

from . import _codec
from ._cycle import Key

_T = TypeVar("_T")


def get(key: Key[_T]) -> _T | None:
    """The value under a key."""
    return key._decode(_store.get(key.name))


def set(key: Key[_T], value: _T) -> None:
    """Sets the value under a key. Passing the store's quota is a fault."""
    _store.set(key.name, _codec.dumps(value).encode())


def remove(key: Key[_T]) -> None:
    """Removes the value under a key."""
    _store.remove(key.name)


def keys(prefix: str = "") -> list[str]:
    """The names of the keys that start with `prefix`, in order."""
    return _store.keys(prefix)
