"""The values chosen in a report's filter, as a condition."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal

from lineage.bound import Phrase, Term
from lineage.metrics.periods import first_day
from store.sql import literal

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_FRACTION = re.compile(r"[-+]?[0-9]*\.[0-9]+")


def one_of(term: Term, values: Sequence[str | None]) -> Phrase:
    listed: dict[Term, list[str]] = {}
    for side, sql in (_operands(term, value) for value in values if value is not None):
        listed.setdefault(side, []).append(sql)
    tests = [(side, f" IN ({', '.join(sqls)})") for side, sqls in listed.items()]
    if None in values:
        tests.append((term, " IS NULL"))
    return _joined(" OR ", tests)


def between(term: Term, least: str | None, most: str | None) -> Phrase:
    """Both ends count."""
    ends = {sign: _operands(term, e) for sign, e in ((">=", least), ("<=", most)) if e is not None}
    return _joined(" AND ", [(side, f" {sign} {sql}") for sign, (side, sql) in ends.items()])


def _operands(term: Term, value: str) -> tuple[Term, str]:
    """What to compare with what. A bare date is the whole of its day, or of its period."""
    types = {field.type for field in term.fields}
    if term.grain:
        with suppress(ValueError):
            return term, literal(first_day(term.grain, date.fromisoformat(value)).isoformat())
    elif "timestamp" in types and _DAY.fullmatch(value):
        return term.model_copy(update={"grain": "day"}), literal(value)
    elif types <= {"integer", "decimal"} and _FRACTION.fullmatch(value):
        # As text, it would be rounded to the column's own digits.
        return term, literal(Decimal(value))
    return term, literal(value)


def _joined(word: str, tests: Sequence[tuple[Term, str]]) -> Phrase:
    return tuple(part for test in tests for part in (word, *test))[1:]
