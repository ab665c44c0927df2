"""What queueing hints ask for, and are asked about."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

from wit_world.imports import changed

from ._cluster import Document


@dataclass(frozen=True)
class Interest:
    """The changes to one kind that can help a stuck pod: `Interest("nodes", updated=["/metadata/labels"])`."""

    kind: str
    """`nodes`; `pods`, for those that hold room; `pending-pods`; or a kind of `objects` that the plugin may read."""
    _: KW_ONLY
    added: bool = False
    deleted: bool = False
    updated: Sequence[str] = ()
    """An update matters if it changes the JSON at one of these pointers. For pods, `requests` means `Pod.requests`."""


class _Version(Document):
    def __init__(self, read: Callable[[str], str | None]) -> None:
        self._read = read

    def _json_at(self, pointer: str) -> str | None:
        return self._read(pointer)


@dataclass(frozen=True)
class Change:
    """A change that matches one of the plugin's interests. The object may have changed again since."""

    kind: str
    key: str
    """The object's `namespace/name`, or `name`."""
    action: Literal["added", "updated", "deleted"]
    before: ClassVar[Document] = _Version(changed.before)
    """The object as it was. It has no fields if it has just been added."""
    after: ClassVar[Document] = _Version(changed.after)
    """The object as it became. It has no fields if it has been deleted."""
