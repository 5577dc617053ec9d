"""Turns a file, as people really save it, into typed columns."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from store.errors import FileError
from store.reading.model import FileColumn, FileTable, Incoming, Layout, ReadOptions
from store.structure import ColumnType, Spelling, Structure, TypeName, fold

__all__ = [
    "FileColumn",
    "FileTable",
    "Incoming",
    "Layout",
    "ReadOptions",
    "as_text",
    "open_file",
    "read_leniently",
    "read_table",
    "read_values",
    "sheet_names",
    "source_lines",
]


def open_file(path: Path) -> Incoming:
    try:
        return Incoming(path.name, path.read_bytes())
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error


def sheet_names(file: Incoming) -> list[str]:
    return []


def as_text(values: pl.Series) -> pl.Series:
    return values.cast(pl.String)


def read_leniently(text: pl.Series, type: ColumnType, spelling: Spelling) -> pl.Series:
    if type.name == "date":
        return text.str.to_date("%Y-%m-%d", strict=False)
    if type.name in ("integer", "decimal"):
        digits = rf"(\.\d{{1,{type.scale}}}0*)?" if type.scale else ""
        text = text.set(~text.str.contains(rf"^-?(0|[1-9]\d*){digits}$").fill_null(False), None)
    return text.cast(type.dtype, strict=False)


def _column(name: str, text: pl.Series, known: ColumnType | None) -> FileColumn:
    if text.null_count() == len(text):
        type = known or ColumnType(empty=True)
        return FileColumn(name, text.cast(type.dtype), type, Spelling())
    places = text.str.extract(r"\.(\d+)$").str.len_bytes().fill_null(0).to_numpy().max()
    decimal = ColumnType(name="decimal", scale=min(int(places), 17))
    types = [known] if known and not known.empty else []
    for type in (
        *types,
        ColumnType(name="integer"),
        decimal,
        ColumnType(name="date"),
        ColumnType(),
    ):
        values = read_leniently(text, type, Spelling())
        if values.null_count() == text.null_count():
            break
    return FileColumn(name, values, type, Spelling())


def read_values(name: str, text: pl.Series, wanted: TypeName, spelling: Spelling) -> FileColumn:
    column = _column(name, text, ColumnType(name=wanted))
    if column.type.name != wanted:
        raise FileError(f"Not every value of {name!r} is of type {wanted}.")
    return column


def read_table(
    file: Incoming,
    options: ReadOptions,
    known: Structure | None = None,
    key: Sequence[str] = (),
    head: int | None = None,
) -> FileTable:
    try:
        frame = pl.read_csv(file.content, infer_schema=False, n_rows=head)
    except pl.exceptions.PolarsError as error:
        raise FileError(f"Cannot read {file.name}: {error}") from error
    types = {name: column.type for name, column in known.by_name.items()} if known else {}
    columns = tuple(
        _column(
            text.name,
            text.str.strip_chars().replace("", None),
            types.get(fold(options.renamed.get(text.name, text.name))),
        )
        for text in frame
    )
    lines = pl.int_range(2, frame.height + 2, eager=True)
    return FileTable(
        columns, lines, Layout(format="csv", encoding="utf-8", separator=",", header_line=1), ()
    )


def source_lines(file: Incoming, layout: Layout, first: int, last: int) -> list[str]:
    return file.content.decode(layout.encoding or "utf-8").splitlines()[first - 1 : last]
