"""A statement's column lineage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from lineage.analysis.model import Analysis, Origin
from store.sql.planning import plan
from store.sql.statement import parse
from store.structure import Column


def analyse(
    sql: str,
    tables: Mapping[str, Sequence[Column]],
    keys: Mapping[str, Sequence[str]] | None = None,
) -> Analysis:
    names = plan(parse(sql), tables).names
    columns = tuple(Origin(name=name, kind="unknown") for name in names)
    return Analysis(columns=columns, uses=(), complete=False)
