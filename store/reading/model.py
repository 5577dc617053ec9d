"""What goes into the reader, and what comes out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl
from pydantic import Field

from store.structure import ColumnType, DateOrder, DecimalMark, Frozen, Spelling, TypeName

_NO_SPELLING = Spelling()

# Given some texts, gives the filled cells of each of the dataset's rows that has one of them.
Held = Callable[[list[str]], Collection[frozenset[str]]]


@dataclass(frozen=True, slots=True)
class Incoming:
    """A file exactly as it was sent. Its name may be empty, so its content decides its format."""

    name: str
    content: bytes


class ReadOptions(Frozen):
    """The user's corrections to how a file is read. Whatever is left out is worked out."""

    sheet: str | None = None
    encoding: str | None = None
    # The code page that an earlier file was corrected to, for any file that is not Unicode.
    usual_encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    # These three go by column name.
    types: dict[str, TypeName] = Field(default_factory=dict)
    exact: tuple[str, ...] = ()
    # From the file's name for a column to the dataset's earlier name for it.
    renamed: dict[str, str] = Field(default_factory=dict)


class Layout(Frozen):
    """Where the table was found in a file, for the preview to show and the user to correct."""

    format: Literal["csv", "excel", "parquet"]
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None


@dataclass(frozen=True, slots=True)
class FileColumn:
    """One column of a file, with `values` of exactly `type.dtype`.

    Where the dataset has this column, `type` is the dataset's or a widening of it. If the values
    fit neither, they get the type that they fit, and `misfits` lists the lines that forced it, in
    the form of `FileError.problems`.
    """

    name: str
    values: pl.Series
    type: ColumnType
    spelling: Spelling
    exact: bool = False
    misfits: pl.DataFrame | None = None
    # How this file was read, which need not be the `spelling` to remember.
    read_as: Spelling = _NO_SPELLING


@dataclass(frozen=True, slots=True)
class FileTable:
    """A file's rows, typed, with the line (Int64, 1 is the file's first) on which each begins."""

    columns: tuple[FileColumn, ...]
    lines: pl.Series
    layout: Layout
    notes: tuple[str, ...]
    # False where no cell can begin with the apostrophe that an export puts before a formula.
    may_have_escapes: bool = True
    # Lines below the header that were skipped for holding nothing.
    blank_lines: Sequence[int] = ()
