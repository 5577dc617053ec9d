"""Rows that differ, with each changed cell as its value before and after."""

from __future__ import annotations

import polars as pl
import streamlit as st

from headwater.numbers import as_shown
from headwater.results.data import ChangedColumn, DiffResult
from headwater.ui.tables import Mark, height_for, show_frame

_KINDS = {"added": "+ Added", "changed": "≠ Changed", "removed": "− Removed"}
# Marking cells costs time for each, so a very wide table shows the columns that matter most.
_MOST_COLUMNS = 60


def show_counts(added: int, changed: int, removed: int) -> None:
    counts = {"Rows added": added, "Rows changed": changed, "Rows removed": removed}
    for place, (label, number) in zip(st.columns(3), counts.items(), strict=True):
        place.metric(label, f"{number:,}", border=True)


def show_diff(
    diff: DiffResult, *, key: str | None = None, selectable: bool = False, rows: int = 11
) -> dict[str, str | None] | None:
    """The key first, then the columns that changed. Returns a clicked row's values."""
    kinds = diff.frame.to_series(0)
    if kinds.is_empty():
        return None
    ranked = sorted(diff.columns, key=lambda c: (c.name not in diff.key, not c.changed))
    columns = ranked[:_MOST_COLUMNS]
    marks: dict[tuple[int, str | None], Mark] = {
        (row, None): kind for row, kind in enumerate(kinds) if kind != "changed"
    }
    for column in columns:
        marks |= {
            (row, column.name): "changed" for row in diff.marks[column.name].alias("").arg_true()
        }
    paired = {kinds.name, *(name for c in diff.columns for name in (c.name, c.before))}
    dropped = [values for values in diff.frame if values.name not in paired]
    cells = [_cells(diff, column) for column in columns]
    shown = pl.DataFrame([kinds.replace(_KINDS), *cells, *dropped[:_MOST_COLUMNS]])
    fitted = height_for(shown, rows)
    clicked = show_frame(shown, key=key, selectable=selectable, marks=marks, height=fitted)
    if len(ranked) > len(columns):
        st.caption(f"Showing {len(columns)} of {len(ranked):,} columns, those that changed first.")
    if clicked is None:
        return None
    return {column.name: _latest(diff, column)[clicked] for column in diff.columns}


def _latest(diff: DiffResult, column: ChangedColumn) -> pl.Series:
    """Each row's value after, or its last value if it was removed."""
    after = as_shown(diff.frame[column.name])
    before = as_shown(diff.frame[column.before or column.name])
    return after.zip_with(diff.frame.to_series(0) != "removed", before)


def _cells(diff: DiffResult, column: ChangedColumn) -> pl.Series:
    latest = _latest(diff, column)
    before = as_shown(diff.frame[column.before]).fill_null("(empty)") if column.before else None
    both = ("(empty)" if before is None else before) + "  →  " + latest.fill_null("(empty)")
    return both.zip_with(diff.marks[column.name], latest).alias(column.name)
