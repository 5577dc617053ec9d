"""The reader's limits, and the wording that its notes and refusals share."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from store.errors import FileError

MAX_BYTES = 2_000_000_000
MAX_COLUMNS = 2_000
MAX_CELL_LENGTH = 1_000_000
# Empty cells cost memory but almost no bytes, so the size alone does not bound a table.
MAX_CELLS = 500_000_000

_SHOWN = 3


def check_size(size: int, subject: str) -> None:
    if size > MAX_BYTES:
        raise FileError(
            f"{subject} more than the limit of {MAX_BYTES / 1e9:g} GB. "
            "Split it, and append the parts one by one."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise FileError(
            f"The file has {columns:,} columns, more than the limit of {MAX_COLUMNS:,}. "
            "Remove those that are not needed, or split it into several datasets."
        )
    if rows * columns > MAX_CELLS:
        raise FileError(
            f"The file has {rows:,} rows of {columns:,} columns, more than the limit of "
            f"{MAX_CELLS:,} cells. Split it, and append the parts one by one."
        )


def problems(
    lines: pl.Series | Sequence[int],
    column: str | None,
    values: pl.Series | Sequence[str | None],
    problem: str,
) -> pl.DataFrame:
    """Offending lines, in the form of `FileError.problems`."""
    found = pl.DataFrame({"line": lines, "value": values}, {"line": pl.Int64, "value": pl.String})
    return found.select(
        "line", pl.lit(column, pl.String).alias("column"), "value", problem=pl.lit(problem)
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(value: str | None) -> str:
    value = value or ""
    return repr(value if len(value) <= 60 else value[:60] + "…")


def on_lines(lines: pl.Series | Sequence[int]) -> str:
    """Such as "line 4", or "lines 4, 9, 12 and 30 more"."""
    shown = [str(line) for line in lines[:_SHOWN]]
    if len(lines) > _SHOWN:
        shown.append(f"{len(lines) - _SHOWN:,} more")
    if len(shown) == 1:
        return f"line {shown[0]}"
    return f"lines {', '.join(shown[:-1])} and {shown[-1]}"


def examples(found: pl.DataFrame) -> str:
    """Such as "'abc' on line 4, 'x' on line 9 and 2 more"."""
    first = found.head(_SHOWN).select("line", "value").iter_rows()
    shown = ", ".join(f"{quoted(value)} on line {line}" for line, value in first)
    return shown + (f" and {found.height - _SHOWN:,} more" if found.height > _SHOWN else "")
