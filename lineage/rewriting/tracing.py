"""Writes the tracing statement, runs it, and makes sure of its answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lineage.rewriting import shape
from lineage.rewriting.pivots import fill_lists
from lineage.rewriting.queries import settle
from lineage.rewriting.scopes import UNKNOWN, Doubt, Scope, Wanted
from lineage.rewriting.writing import UntraceableError, Writer, numbered
from store.errors import SqlError
from store.sql import TableFiles, quote, run
from store.sql.engines import fileless
from store.sql.statement import Statement, parse

# For each dataset, whether each row of its files is included.
Masks = dict[str, NDArray[np.bool_]]

_NEEDS_MORE = "The result also depends on rows that were left out of it, so those are included."


@dataclass(frozen=True, slots=True)
class Behind:
    """The rows of each input that some rows of a result came from."""

    # Ascending and distinct, for every input.
    positions: dict[str, NDArray[np.int64]]
    # Why the positions are only a superset, if they are.
    reasons: tuple[str, ...]
    # Whether the statement groups rows into one, drops duplicates, and sets rows side by side.
    merged: bool
    deduplicated: bool
    joined: bool

    @property
    def exact(self) -> bool:
        return not self.reasons


def rows_behind(
    sql: str,
    tables: Mapping[str, TableFiles],
    output: TableFiles | None,
    *,
    key: Sequence[str] = (),
) -> Behind:
    """The rows of `tables` behind the live rows of `output`, or behind every row of the result.

    `output` is the statement's stored result. Its rows are recognised by the columns in `key`,
    or by all of them, so that identical rows are traced together.
    """
    statement = parse(sql)
    read = frozenset(statement.bind(tables).values())
    masks = {name: np.zeros(sum(table.row_counts), np.bool_) for name, table in tables.items()}
    doubts = []
    if read and (output is None or _live(output).any()):
        doubts = [Doubt(reason, read) for reason in shape.why_it_changes(statement.tree)]
        try:
            doubts = doubts or _trace(statement, tables, output, key, masks)
        except (UntraceableError, SqlError, RecursionError, LookupError, ValueError):
            # The last two: DuckDB's trees have more shapes than any list of them.
            doubts = [Doubt(UNKNOWN, read)]
    masks |= {name: _live(tables[name]) for doubt in doubts for name in doubt.datasets}
    return Behind(
        {name: np.flatnonzero(mask) for name, mask in masks.items()},
        tuple(dict.fromkeys(doubt.reason for doubt in doubts)),
        shape.merges(statement.tree),
        shape.deduplicates(statement.tree),
        shape.joins(statement.tree),
    )


def _trace(
    statement: Statement,
    tables: Mapping[str, TableFiles],
    output: TableFiles | None,
    key: Sequence[str],
    masks: Masks,
) -> list[Doubt]:
    """Sets the traced rows in `masks`."""
    with fileless() as connection:
        writer = Writer(connection, statement, tables)
        scope, stored = Scope(writer), writer.name()
        files = {stored: output} if output else {}
        for name, dataset in writer.datasets.items():
            files[name] = replace(tables[dataset], position_column=None)
            files[numbered(name)] = replace(tables[dataset], position_column=writer.position)
        if statement.columns_depend_on_data:
            fill_lists(writer, writer.tree, files)
        key = () if shape.may_pick_otherwise(writer.tree) else key
        wanted = _stored(scope, stored, output, key) if output else scope.everything()
        scope.queries.append((writer.tree, wanted))
        settle(scope)
        check = None
        if output and shape.may_not_rebuild(writer.tree):
            check = _missing(scope, _stored(scope, stored, output, ()))

    doubts = _find(scope, files, masks)
    masks |= {name: _live(tables[name]) for doubt in doubts for name in doubt.datasets}
    partial = [n for n in writer.datasets.values() if (masks[n] != _live(tables[n])).any()]
    if check is None:
        return doubts
    # Built again from the rows as traced, or else with one dataset whole, or else with all.
    for whole in [frozenset[str](), *(frozenset([name]) for name in partial)]:
        narrowed = {
            name: replace(files[name], live=np.packbits(masks[dataset]).tobytes())
            for name, dataset in writer.datasets.items()
            if dataset in partial and dataset not in whole
        }
        if not narrowed or _gives_no_rows(check, files | narrowed):
            return [*doubts, Doubt(_NEEDS_MORE, whole)] if whole else doubts
    return [*doubts, Doubt(_NEEDS_MORE, frozenset(partial))]


def _stored(scope: Scope, name: str, output: TableFiles, key: Sequence[str]) -> Wanted:
    """The live rows of the stored result, known by the key or else by all their columns."""
    writer = scope.writer
    blanks = ", ".join(f"NULL::{c.type.sql} AS {quote(c.name)}" for c in output.columns)
    writer.stand_ins[name] = f"(SELECT {blanks})"
    columns = {i: c for i, c in enumerate(output.columns) if not key or c.name in key}
    items = ", ".join(f"{quote(c.name)} AS {writer.output(i)}" for i, c in columns.items())
    step = scope.step(f"SELECT {'' if key else 'DISTINCT '}{items} FROM {name}")
    return Wanted(step, {i: column.type.sql for i, column in columns.items()}, certain=True)


def _missing(scope: Scope, wanted: Wanted) -> str:
    """A query for a wanted row that the statement does not give."""
    rows, heading = scope.result(scope.writer.sql(scope.writer.tree))
    agree = scope.agreement(wanted, heading.types)
    return scope.complete(f"SELECT 1 FROM {wanted.step} w ANTI JOIN {rows} r ON {agree} LIMIT 1")


def _gives_no_rows(sql: str, files: Mapping[str, TableFiles]) -> bool:
    try:
        return run(sql, files).is_empty()
    except SqlError:
        return False


def _find(scope: Scope, files: Mapping[str, TableFiles], masks: Masks) -> list[Doubt]:
    if not scope.findings:
        return []
    parts = [f"SELECT {n}, * FROM ({sql})" for n, (_, sql) in enumerate(scope.findings)]
    found = run(scope.complete(" UNION ALL ".join(parts)), files)
    numbers, positions = (series.to_numpy() for series in found)
    doubts = []
    for number, (target, _) in enumerate(scope.findings):
        rows = positions[numbers == number]
        if isinstance(target, str):
            masks[target][rows] = True
        elif len(rows):
            doubts.append(target)
    return doubts


def _live(table: TableFiles) -> NDArray[np.bool_]:
    count = sum(table.row_counts)
    if table.live is None:
        return np.ones(count, np.bool_)
    return np.unpackbits(np.frombuffer(table.live, np.uint8), count=count).astype(np.bool_)
