"""Rejections and errors."""

from typing import ClassVar

from wit_world.imports import types as wit


class Status(Exception):
    """A rejection or an error, with the words that users see.

    Raise one of its subclasses in place of an answer, or return one from `filter` as a node's verdict.
    """

    _code: ClassVar[wit.Code] = wit.Code.ERROR

    def __init__(self, *reasons: str) -> None:
        super().__init__(*reasons)
        self.reasons = tuple(map(str, reasons))

    def __str__(self) -> str:
        return ", ".join(self.reasons)


class Error(Status):
    """The plugin could not tell. The attempt ends, and the pod is retried after its backoff."""


class Unschedulable(Status):
    """The pod does not fit, though evicting others might change that."""

    _code = wit.Code.UNSCHEDULABLE


class Unresolvable(Status):
    """The pod does not fit, and no eviction would help."""

    _code = wit.Code.UNSCHEDULABLE_AND_UNRESOLVABLE


class Pending(Status):
    """The pod must wait for something that is under way, and is then retried without backoff."""

    _code = wit.Code.PENDING


_BY_CODE = {kind._code: kind for kind in (Unschedulable, Unresolvable, Pending)}


def lower(status: Status) -> wit.Status:
    # A status that is kept in a constant would otherwise grow by some frames each time that it is raised.
    status.__traceback__ = None
    return wit.Status(status._code, list(status.reasons))


def lift(status: wit.Status) -> Status | None:
    if status.code in (wit.Code.SUCCESS, wit.Code.SKIP):
        return None
    return _BY_CODE.get(status.code, Error)(*status.reasons)
