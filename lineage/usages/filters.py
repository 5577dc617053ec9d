"""The values chosen in a report's filter, as a condition."""

from __future__ import annotations

from collections.abc import Sequence

from lineage.bound import Phrase, Term
from store.sql import literal

_DATE_LENGTH = len("2026-10-31")


def one_of(term: Term, values: Sequence[str | None]) -> Phrase:
    listed = f" IN ({', '.join(map(literal, values))})"
    return (term, f"{listed} OR ", term, " IS NULL") if None in values else (term, listed)


def between(term: Term, least: str | None, most: str | None) -> Phrase:
    """Both ends count, and a bare date is the whole of its day."""
    parts: list[str | Term] = []
    for sign, end in ((">=", least), ("<=", most)):
        if end is not None:
            whole_day = len(end) == _DATE_LENGTH and any(f.type == "timestamp" for f in term.fields)
            side = term.model_copy(update={"grain": term.grain or "day"}) if whole_day else term
            parts += [" AND ", side, f" {sign} {literal(end)}"]
    return tuple(parts[1:])
