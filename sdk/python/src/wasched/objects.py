"""Objects other than nodes and pods, custom resources included.

A kind is named as in RBAC, by plural and group: `storageclasses.storage.k8s.io`. Any but `namespaces` needs the grant
`read`. A key is `namespace/name`, or `name` for an object outside namespaces.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

from wit_world.imports import objects as _objects

from . import _codec, host
from ._cluster import Document

_T = TypeVar("_T")


@dataclass(frozen=True)
class Object(Document):
    """One object: `Object("namespaces", "prod").field("/metadata/labels")`. It has no fields if it does not exist."""

    kind: str
    key: str
    assumed: bool = True
    """Whether to lay over it what plugins have assumed, or to read it as the API server last showed it."""

    def _json_at(self, pointer: str) -> str | None:
        return (_objects.field if self.assumed else _objects.stored_field)(self.kind, self.key, pointer)


class Mirror(Generic[_T]):
    """A decoded copy of every object of one kind, kept fresh by the change feed: `Mirror("namespaces", dict)`.

    An object that does not decode is logged and left out.
    """

    def __init__(self, kind: str, decoded_as: type[_T]) -> None:
        self._kind = kind
        self._decoded_as = decoded_as
        self._cursor = 0
        self._objects: dict[str, _T] = {}

    def sync(self) -> dict[str, _T]:
        """Catches up with the cluster, in one call to the host if nothing has changed. Returns the objects by key."""
        while True:
            page = _objects.changes(self._kind, self._cursor)
            self._cursor = page.cursor
            if page.reset:
                self._objects.clear()
            for key in page.keys:
                self._objects.pop(key, None)
                try:
                    if (found := Object(self._kind, key).field("", self._decoded_as)) is not None:
                        self._objects[key] = found
                except _codec.Mismatch as problem:
                    host.warning(f"leaving out {key} of {self._kind}: {problem}")
            if not page.more:
                return self._objects
