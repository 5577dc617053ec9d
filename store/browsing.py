"""One page of a version's rows, searched and sorted, without reading the others in full."""

from __future__ import annotations

import re

import polars as pl

from store.changes import take_each
from store.parts import POSITION
from store.stored import Stored
from store.structure import Structure

# What a number, a date, a time or a boolean could contain. Other searches skip those columns.
_COULD_BE_TYPED = re.compile(r"[\d\s.:+-]+|true|false", re.I)
_SAMPLE, _MARGIN = 2_000, 60


def page_of(
    stored: Stored, search: str, sort: str | None, *, descending: bool, offset: int, limit: int
) -> tuple[pl.DataFrame, int]:
    """The page, in the order of a column's id and then of the key, and how many rows match."""
    order = list(dict.fromkeys([*([sort] if sort else []), *stored.structure.key, POSITION]))
    if not stored.row_count:
        return stored.rows(), 0
    condition = _contains(stored.structure, search.strip())
    found = stored.scan().filter(condition).select(order).collect()
    found = found.filter(stored.live[found[POSITION].to_numpy()])
    later, offset = _from_near(found, order[0], descending, offset)
    first = later.lazy().sort(order, descending=descending, nulls_last=True).head(offset + limit)
    positions = first.collect()[POSITION].slice(offset).cast(pl.Int64).to_numpy()
    return take_each(stored, positions, None), found.height


def _from_near(
    rows: pl.DataFrame, by: str, descending: bool, offset: int
) -> tuple[pl.DataFrame, int]:
    """Drops rows that sort well before a deep page, as a sample shows, so that few need sorting."""
    at = offset * _SAMPLE // max(rows.height, 1) - _MARGIN
    if rows.height > _SAMPLE and 0 < at < _SAMPLE:
        bound = (
            rows[by]
            .sample(_SAMPLE, seed=0)
            .sort(descending=descending, nulls_last=True)[at : at + 1]
        )
        before = (rows[by] > bound if descending else rows[by] < bound).fill_null(False)
        if (skipped := int(before.sum())) <= offset:
            return rows.filter(~before), offset - skipped
    return rows, offset


def _contains(structure: Structure, text: str) -> pl.Expr:
    if not text:
        return pl.lit(True)
    typed = _COULD_BE_TYPED.fullmatch(text)
    pattern = f"(?i){pl.escape_regex(text)}"
    hits = [
        pl.col(column.id).cast(pl.String).str.contains(pattern)
        for column in structure.columns
        if typed or column.type.name == "text"
    ]
    return pl.any_horizontal(hits) if hits else pl.lit(False)
