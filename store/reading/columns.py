"""Gives each column of text the type that all of its values fit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from store.errors import FileError
from store.reading.cells import (
    NO_SPELLING,
    Reading,
    as_text,
    is_null_word,
    sample,
    without,
)
from store.reading.dates import LOOKS_DATED, LOOKS_TIMED, read_dates, read_times
from store.reading.model import FileColumn
from store.reading.numbers import INTEGER, LOOKS_NUMERIC, read_numbers, same_unit
from store.reading.problems import counted, examples, problems, quoted
from store.structure import Column, ColumnType, Spelling, TypeName
from store.threads import each

_TEXT = ColumnType()
_IP_ADDRESS = re.compile(r"[0-9]{1,3}(?:\.[12][0-9]{2}){3}")
_NUMBERS = ("integer", "decimal", "float")
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "falsch", "faux"), False
)
_QUESTIONS = {
    "date_order": (
        "can be read with day, month and year in more than one order",
        "the date order (--date-order dmy or mdy)",
    ),
    "decimal_mark": (
        "could have a decimal mark or a thousands mark",
        "the decimal mark (--decimal-mark . or ,)",
    ),
}
_NOUNS = {
    "integer": "a whole number",
    "decimal": "a number",
    "float": "a number",
    "boolean": "true or false",
    "date": "a date",
    "timestamp": "a date and time",
    "time": "a time of day",
}


@dataclass(frozen=True, slots=True)
class Request:
    """A column's tidied cells, with all that bears on its type."""

    name: str
    text: pl.Series
    lines: pl.Series
    known: Column | None = None
    wanted: TypeName | None = None
    key: bool = False
    exact: bool = False
    # The user's own word on dates and numbers.
    stated: Spelling = NO_SPELLING
    # The file held numbers as numbers, so their point is a decimal point and they have no spelling.
    native: bool = False
    # 1.234 is a little over one, unless something says otherwise.
    point_by_default: bool = True

    @property
    def target(self) -> ColumnType | None:
        """The type to read into, if the user or the dataset has one."""
        known = self.known.type if self.known and not self.known.type.empty else None
        if self.wanted and not (known and known.name == self.wanted):
            return ColumnType(name=self.wanted)
        return known or (_TEXT if self.exact else None)

    @property
    def remembered(self) -> Spelling:
        return self.known.spelling if self.known else Spelling()


def kind_of(value: str) -> TypeName | None:
    """What a value looks like, with "decimal" for any number and "date" for timestamps too."""
    if LOOKS_DATED.match(value):
        return "date"
    if LOOKS_NUMERIC.match(value):
        return "decimal"
    if LOOKS_TIMED.match(value):
        return "time"
    return "boolean" if value.lower() in ("true", "false") else None


def type_columns(requests: Sequence[Request]) -> tuple[list[FileColumn], list[str]]:
    """The typed columns of one file, and notes on them."""
    rows = len(requests[0].text) if requests else 0
    readings = each(lambda request: _attempt(request, request.remembered), requests, rows)
    pairs = list(zip(requests, readings, strict=True))
    # What some columns plainly show settles what others leave open. It overrules a column's
    # memory only if it is news, since a dataset may have always mixed two habits.
    shown: dict[str, set[str]] = {field: set() for field in _QUESTIONS}
    news: set[str] = set()
    for request, reading in pairs:
        for field in _QUESTIONS:
            way = getattr(reading.shown, field) if reading else None
            if reading and way and not request.native and not _unfit(request, reading).any():
                shown[field].add(way)
                news |= {field} if way != getattr(request.remembered, field) else set()

    def finish(pair: tuple[Request, Reading | None]) -> tuple[FileColumn, list[str]]:
        request, reading = pair
        habit = request.remembered
        field = reading.left_open if reading else None
        if field and len(shown[field]) == 1 and (field in news or not getattr(habit, field)):
            habit = habit.model_copy(update={field: min(shown[field])})
            reading = _attempt(request, habit)
        return _conclude(request, reading, habit)

    finished = [finish(pair) for pair in pairs]
    return [column for column, _ in finished], [note for _, notes in finished for note in notes]


def read_as(
    kind: TypeName, text: pl.Series, target: ColumnType | None, habit: Spelling, stated: Spelling
) -> Reading:
    if kind in _NUMBERS:
        mark = stated.decimal_mark
        return read_numbers(text, target, mark or habit.decimal_mark, insist=bool(mark))
    if kind in ("date", "timestamp"):
        order = stated.date_order
        return read_dates(text, target, order or habit.date_order, insist=bool(order))
    if kind == "time":
        return read_times(text)
    truths = _TRUTHS if target else {"true": True, "false": False}
    values = text.str.to_lowercase().replace_strict(truths, default=None, return_dtype=pl.Boolean)
    return Reading(values, ColumnType(name="boolean"))


def _attempt(request: Request, habit: Spelling) -> Reading | None:
    """The column as its target type, or as what its first values suggest. None means text."""
    text, target = request.text, request.target
    if target == _TEXT or text.null_count() == len(text):
        return None
    kind = target.name if target else _likely_kind(text)
    if kind is None:
        return None
    stated = request.stated
    if request.native:
        habit = habit.model_copy(update={"decimal_mark": "."})
        stated = stated.model_copy(update={"decimal_mark": None})
    if kind == "timestamp" and request.wanted:
        # Asking for a timestamp does not say whether it has an offset.
        as_found = read_as(kind, text, ColumnType(name="date"), habit, stated)
        if as_found.type.name == "timestamp":
            return as_found
    reading = read_as(kind, text, target, habit, stated)
    if request.native and kind in _NUMBERS:
        reading = replace(reading, shown=Spelling(), left_open=None)
    if request.wanted and target and reading.type.name != request.wanted:
        return replace(reading, values=narrowed(reading.values, target), type=target)
    return reading


def _likely_kind(text: pl.Series) -> TypeName | None:
    """What most of the first values look like, so that the few that do not can be named."""
    first = sample(text)
    kind = next(filter(None, map(kind_of, first[:4])), None)
    if kind is None or sum(kind_of(value) == kind for value in first) * 3 < len(first) * 2:
        return None
    # 1:10 and 3:16 are as often a scale or a verse.
    if kind == "time" and text.str.contains("^[0-9]:[0-9]{2}$").all():
        return None
    return None if all(map(_IP_ADDRESS.fullmatch, first)) else kind


def narrowed(values: pl.Series, type_: ColumnType) -> pl.Series:
    """`values` in `type_`, with null for each that this would change."""
    narrow = values.cast(type_.dtype, strict=False)
    return without(narrow, narrow.cast(values.dtype, strict=False).ne_missing(values))


def _unfit(request: Request, reading: Reading) -> pl.Series:
    """Where the text holds something that the reading lost."""
    text, values = request.text, reading.values
    if values.null_count() == text.null_count():
        return pl.Series([False])
    lost = values.is_null() & text.is_not_null()
    # In a key, n/a and NA are two spellings.
    if request.key:
        return lost
    words = text.filter(lost)
    meant_as_null = is_null_word(words)
    if request.target is None:
        # These capitals are also a name (North America), so they never help to choose a type.
        meant_as_null &= words != "N.A."
    return lost.scatter(lost.arg_true(), ~meant_as_null)


def _respelled(request: Request, reading: Reading) -> pl.Series:
    """Where typing a key could merge two spellings, in this file or with another file's."""
    text, values, name = request.text, reading.values, reading.type.name
    if name in _NUMBERS and not request.wanted and not request.native:
        if name == "integer" or not request.target or request.target.name == "integer":
            return ~text.str.contains(INTEGER)
        return text.str.replace(",", ".", literal=True) != as_text(values)
    if values.n_unique() == text.n_unique():
        return pl.Series([False])
    pairs = pl.DataFrame({"text": text, "value": values})
    return pairs.select(pl.col("text").n_unique().over("value") > 1).to_series()


def _misfits(request: Request, reading: Reading) -> pl.DataFrame | None:
    type_ = request.target or reading.type
    noun = _NOUNS["decimal" if type_.name == "integer" and not request.wanted else type_.name]
    if type_.name == "timestamp":
        noun += " with an offset" if reading.type.utc else " without an offset"
    bad, problem = _unfit(request, reading), f"not {noun}{reading.manner}"
    if not bad.any() and request.key:
        bad, problem = _respelled(request, reading), "a spelling that a key would lose"
    if not bad.any():
        return None
    return problems(request.lines.filter(bad), request.name, request.text.filter(bad), problem)


def _conclude(
    request: Request, reading: Reading | None, habit: Spelling
) -> tuple[FileColumn, list[str]]:
    name, text, target = request.name, request.text, request.target
    as_typed = FileColumn(name, text, _TEXT, request.remembered, request.exact)
    if reading is None:
        empty = text.null_count() == len(text)
        type_ = target or ColumnType(empty=empty)
        return replace(as_typed, values=text.cast(type_.dtype), type=type_), []

    if (misfits := _misfits(request, reading)) is not None:
        reason = f"{misfits['problem'][0]}: {examples(misfits)}"
        if request.wanted:
            raise FileError(
                f"Column {name!r} cannot be {request.wanted}. It holds what is {reason}. "
                f"Correct the values, or choose another type (--type {name}=text).",
                misfits,
                "types",
            )
        if target:
            afresh = replace(request, known=None)
            column, _ = _conclude(afresh, _attempt(afresh, habit), habit)
            spelling = _merge(request.remembered, column.spelling)
            return replace(column, spelling=spelling, misfits=misfits), []
        # Leading zeros and long ids are plainly text, and need no remark.
        plainly_text = (
            misfits.height == text.count() or misfits["value"].str.contains("^[0-9]+$").all()
        )
        if request.key or plainly_text:
            return as_typed, []
        return as_typed, [f"Column {name!r} was kept as text, as it holds what is {reason}."]

    _require_same_unit(request, reading)
    notes = [f"In column {name!r}, {reading.note}."] if reading.note else []
    used = Spelling()
    if field := reading.left_open:
        way = getattr(request.stated, field) or getattr(habit, field)
        if way:
            used = used.model_copy(update={field: way})
        elif not (field == "decimal_mark" and _points_will_do(request)):
            return as_typed, [_ask(request, field)]
    if blanked := reading.values.null_count() - text.null_count():
        notes.append(f"In column {name!r}, {counted(blanked, 'cell')} such as n/a became empty.")
    used = _merge(reading.shown, used)
    spelling = _merge(request.remembered, used)
    return FileColumn(name, reading.values, reading.type, spelling, read_as=used), notes


def _require_same_unit(request: Request, reading: Reading) -> None:
    """Units are not stored, so amounts in two of them would be added up as if in one."""
    was, now = request.remembered.unit, reading.shown.unit
    name, text = request.name, request.text
    if not was or request.wanted:
        return
    if now and not same_unit(was, now):
        odd, fault = text.str.contains(now, literal=True), f"is in {now}"
    elif not now and was == "%" and not request.native and reading.type.name == "decimal":
        # 10 may be 10% or 1,000%. An export is no such case: it has all the column's places.
        short = ~text.str.contains(f"[.,][0-9]{{{reading.type.scale}}}")
        odd, fault = short & (reading.values.abs() > 1), "has numbers over 1 with no percent sign"
    else:
        return
    if odd.any():
        raise FileError(
            f"Column {name!r} {fault}, and its earlier files were in {was}. Convert the values "
            f"or, if that is meant, state its type (--type {name}=decimal).",
            problems(request.lines.filter(odd), name, text.filter(odd), f"not in {was}"),
            "types",
        )


def _points_will_do(request: Request) -> bool:
    return request.point_by_default and not request.text.str.contains(",", literal=True).any()


def _ask(request: Request, field: str) -> str:
    """The note for a column that is kept as text. One that must have a type is refused instead."""
    doubt, setting = _QUESTIONS[field]
    doubtful = request.text.str.contains(
        "[0-9][.,][0-9]" if field == "decimal_mark" else r"^[0-9]{1,2}[-/. ]+[0-9]"
    )
    lines, values = request.lines.filter(doubtful), request.text.filter(doubtful)
    found = problems(lines, request.name, values, doubt)
    if request.target:
        raise FileError(
            f"The values of column {request.name!r} {doubt}: {examples(found)}. Set {setting}.",
            found,
            field,
        )
    example = quoted(values[0] if len(values) else sample(request.text)[0])
    return (
        f"Column {request.name!r} was kept as text: values such as {example} {doubt}. "
        f"Set {setting} to type it."
    )


def _merge(first: Spelling, second: Spelling) -> Spelling:
    return Spelling(
        date_order=first.date_order or second.date_order,
        decimal_mark=first.decimal_mark or second.decimal_mark,
        unit=second.unit or first.unit,
    )
