"""A saved statement, as it would be written with today's names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from lineage.analysis.model import ColumnRef
from store.structure import Column


def with_names(
    sql: str,
    tables: Mapping[str, Sequence[Column]],
    table_names: Mapping[str, str],
    column_names: Mapping[ColumnRef, str],
) -> str:
    return sql
