"""State for one attempt."""

from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from wit_world.imports import cycle_state

from . import _codec
from ._status import Error

T = TypeVar("T")


@dataclass(frozen=True)
class Key(Generic[T]):
    """Names a value of one type in a `Cycle` or the `store`: `Key("victims", list[Pod])`.

    Values are kept as JSON, so the type is made of numbers, strings, enums, collections and dataclasses, which `Pod`,
    `Node` and `Ticket` are. Reading gives a copy: `set` it again after changing it.
    """

    name: str
    kind: type[T]

    def _decode(self, data: bytes | None) -> T | None:
        return cast("T | None", _codec.loads(data, self.kind, self.name))


class Cycle:
    """This plugin's state for one attempt to schedule one pod, from pre-filter to post-bind.

    The host keeps it, and copies it for a what-if.
    """

    def get(self, key: Key[T]) -> T | None:
        """The value under a key, if this attempt has set one."""
        return key._decode(cycle_state.get(key.name))

    def require(self, key: Key[T]) -> T:
        """The value under a key that an earlier point must have set."""
        value = self.get(key)
        if value is None:
            raise Error(f'no cycle state "{key.name}": is the point that sets it enabled?')
        return value

    def set(self, key: Key[T], value: T) -> None:
        """Sets the value under a key."""
        cycle_state.set(key.name, _codec.dumps(value).encode())

    def remove(self, key: Key[T]) -> None:
        """Removes the value under a key."""
        cycle_state.remove(key.name)

    def publish(self, key: Key[T], value: T) -> None:
        """Sets a value that every plugin of the profile can read."""
        self.set(key, value)
        cycle_state.publish(key.name)

    def published(self, plugin: str, key: Key[T]) -> T | None:
        """The value that a plugin has published under a key."""
        return key._decode(cycle_state.get_published(plugin, key.name))
