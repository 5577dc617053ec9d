"""Who is calling, and the one check that every operation passes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import wraps
from typing import Concatenate, Literal, ParamSpec, TypeVar

from pydantic import ValidationError

from headwater.team import LOCAL, Member, local_member
from lineage.ledger import Author, Ledger
from lineage.scope import Scope
from lineage.specs import explain_invalid
from store.errors import HeadwaterError
from store.records import Channel

Right = Literal["read", "write", "administer"]
At = int | str | date | datetime | None

P = ParamSpec("P")
T = TypeVar("T")
C = TypeVar("C", bound="Calls")


class NotAllowedError(HeadwaterError):
    """The caller lacks the right that an operation needs."""


@dataclass(frozen=True, slots=True)
class Door:
    """An open workspace as one member has it. `behind` is an administrator who acts as them."""

    ledger: Ledger
    channel: Channel
    member_id: str = LOCAL
    behind: str | None = None

    def member(self, id_: str | None = None) -> Member:
        """Looked up at each call, so that a write records the name of that moment."""
        id_, entries = id_ or self.member_id, self.ledger.catalog.entries
        member = local_member(entries) if id_ == LOCAL else entries.get(Member, id_)
        if member is None:
            raise NotAllowedError(f"{id_} is not a member of this workspace. Add them first.")
        return member

    def author(self) -> Author:
        administrator = self.member(self.behind).person if self.behind else None
        return Author(self.member().person, self.channel, administrator)

    def require(self, right: Right) -> None:
        if self.member_id != LOCAL and not self.member().administrator and right == "administer":
            raise NotAllowedError("Only an administrator can do that.")

    def scope(self, at: At = None, *, settled: bool = False) -> Scope:
        return self.ledger.scope(read_at(at), settled=settled)


class Calls:
    """Some of the workspace's operations, on one subject."""

    def __init__(self, door: Door) -> None:
        self._door = door


def operation(
    right: Right,
) -> Callable[[Callable[Concatenate[C, P], T]], Callable[Concatenate[C, P], T]]:
    """Declares the right that a call needs, and turns what it can run into into refusals."""

    def declare(call: Callable[Concatenate[C, P], T]) -> Callable[Concatenate[C, P], T]:
        @wraps(call)
        def guarded(self: C, /, *args: P.args, **kwargs: P.kwargs) -> T:
            self._door.require(right)
            try:
                return call(self, *args, **kwargs)
            except ValidationError as error:
                raise HeadwaterError(f"That is not valid: {explain_invalid(error)}") from error
            except OSError as error:
                raise file_refusal(error) from error

        guarded.__dict__["right"] = right
        return guarded

    return declare


def file_refusal(error: OSError) -> HeadwaterError:
    where = f" ({error.filename})" if error.filename else ""
    return HeadwaterError(f"A file could not be read or written: {error.strerror or error}{where}.")


def read_at(at: At) -> int | datetime | None:
    """A snapshot's number or a time. A bare date is that day's end, and no zone means UTC."""
    if isinstance(at, str):
        at = _parse_at(at.strip())
    if isinstance(at, datetime):
        return at if at.tzinfo else at.replace(tzinfo=UTC)
    return datetime.combine(at, time.max, UTC) if isinstance(at, date) else at


def _parse_at(text: str) -> int | date | datetime:
    for parse in (int, date.fromisoformat, datetime.fromisoformat):
        with suppress(ValueError):
            return parse(text)
    raise HeadwaterError(
        f"{text!r} is neither a snapshot's number nor a time such as 2026-10-31T17:00."
    )
