"""Results as lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import singledispatch

import polars as pl
from pydantic import BaseModel

from headwater import sentences
from headwater.results.base import Read, jsonable
from headwater.results.data import RowHistory, Schema, Verification, VersionInfo, Versions
from headwater.results.graph import Graph
from headwater.results.lineage import (
    Activity,
    Catalog,
    ColumnOrigins,
    DatasetLineage,
    Hits,
    Impact,
    ItemLineage,
)
from headwater.results.loads import ImportResult, LoadResult, Proposals
from headwater.results.metrics import Fields, MetricVersions, Values
from headwater.results.usages import RenderedCell, RenderedReport, ReportInfo, Reports, ReportYaml

_MOST_ROWS = 200


def failed(result: BaseModel) -> bool:
    """An answer that is itself a no, such as a failed check, ends with exit status 1."""
    return getattr(result, "ok", True) is False


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in (cells[0], ["-" * width for width in widths], *cells[1:]):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def fields(items: Iterable[object], *names: str) -> Iterator[str]:
    if rows := [[getattr(item, name) for name in names] for item in items]:
        yield from table([name.replace("_", " ") for name in names], rows)


@singledispatch
def lines_of(result: BaseModel) -> Iterator[str]:
    """Its table, the versions read and its sentence. With none of those, each of its fields."""
    frame: pl.DataFrame | None = getattr(result, "frame", None)
    read: Sequence[Read] = getattr(result, "read", ())
    if frame is not None and frame.height:
        yield from table(frame.columns, frame.head(_MOST_ROWS).iter_rows())
        if frame.height > _MOST_ROWS:
            yield f"… and {frame.height - _MOST_ROWS:,} more rows. Add --json for all of them."
    yield from getattr(result, "notes", ())
    if summary := getattr(result, "summary", None):
        yield summary
    elif frame is not None:
        versions = ", ".join(f"{each.dataset} version {each.data_version}" for each in read)
        yield sentences.count(frame.height, "row") + (f", from {versions}." if read else ".")
    else:
        yield from (f"{name}: {_cell(value)}" for name, value in result)


@lines_of.register
def _load(result: LoadResult) -> Iterator[str]:
    yield from result.notes
    yield from fields(result.metrics, "name", "before", "after")
    yield result.summary


@lines_of.register
def _import(result: ImportResult) -> Iterator[str]:
    yield from (f"{file.file}: {file.summary}" for file in result.files)
    yield result.summary


@lines_of.register
def _proposals(result: Proposals) -> Iterator[str]:
    yield from fields(result.proposals, "id", "dataset", "file", "status", "changes")
    yield f"{sentences.count(len(result.proposals), 'proposal')}."


@lines_of.register
def _schema(result: Schema) -> Iterator[str]:
    yield from table(["column", "type"], ([c.name, c.detail] for c in result.columns))
    yield f"\nKey: {', '.join(result.key) or 'none'}"
    for each in result.history:
        decided = f" Decided by {each.decided_by.name}." if each.decided_by else ""
        changes = "; ".join(each.changes) or "the first"
        yield f"Structure version {each.structure_version}: {changes}.{decided}"


@lines_of.register
def _versions(result: Versions) -> Iterator[str]:
    return _version_table(result.versions)


@lines_of.register
def _row_history(result: RowHistory) -> Iterator[str]:
    rows = (
        [
            v.data_version,
            sentences.moment(v.landed_at),
            sentences.who(v.loaded_by),
            v.change,
            [f"{c.column}: {_cell(c.from_)} → {_cell(c.to)}" for c in v.changes],
        ]
        for v in result.versions
    )
    yield from table(["version", "landed", "by", "row", "changes"], rows)
    yield result.summary


@lines_of.register
def _lineage(result: ItemLineage) -> Iterator[str]:
    yield result.summary
    if problem := getattr(result, "problem", None):
        yield problem
    for label, items in (("Derived from", result.derived_from), ("Used by", result.used_by)):
        if items:
            yield f"{label}: {', '.join(f'{item.kind}:{item.name}' for item in items)}"
    yield from fields(
        result.points_at if isinstance(result, DatasetLineage) else (),
        "columns",
        "dataset",
        "dangling",
    )
    yield from fields(getattr(result, "reads", ()), "dataset", "columns", "structure_changed")
    yield from fields(getattr(result, "metrics", ()), "name", "metric_version", "saved_with")
    yield from fields(getattr(result, "fields", ()), "name", "kind", "detail")
    yield from fields(getattr(result, "cells", ()), "number", "kind", "name", "fields")
    if history := getattr(result, "history", None):
        yield from _version_table(history)


@lines_of.register
def _catalog(result: Catalog) -> Iterator[str]:
    return fields(result.items, "kind", "name", "lane", "status", "unused", "caption")


@lines_of.register
def _hits(result: Hits) -> Iterator[str]:
    yield from fields(result.items, "kind", "name", "column")
    yield f"{result.total:,} found."


@lines_of.register
def _graph(result: Graph) -> Iterator[str]:
    names = {node.id: f"{node.name} ({node.lane})" for node in result.nodes}
    rows = ([names[k.source], names[k.target], k.style, "behind" * k.behind] for k in result.links)
    return table(["from", "to", "link", ""], rows)


@lines_of.register
def _origins(result: ColumnOrigins) -> Iterator[str]:
    rows = (
        [c.name, c.kind, [f"{s.dataset}.{s.column}" for s in c.sources], c.expression]
        for c in result.columns
    )
    return table(["column", "origin", "from", "expression"], rows)


@lines_of.register
def _impact(result: Impact) -> Iterator[str]:
    yield from fields(result.items, "kind", "name", "reason")
    yield result.summary


@lines_of.register
def _activity(result: Activity) -> Iterator[str]:
    return fields(result.events, "snapshot", "at", "sentence")


@lines_of.register
def _verification(result: Verification) -> Iterator[str]:
    yield from (*result.problems, result.summary)


@lines_of.register
def _fields(result: Fields) -> Iterator[str]:
    return fields(result.fields, "name", "type", "dataset")


@lines_of.register
def _values(result: Values) -> Iterator[str]:
    yield from (*map(_cell, result.values), *["… and more."] * result.more)


@lines_of.register
def _metric_versions(result: MetricVersions) -> Iterator[str]:
    yield from fields(result.versions, "metric_version", "status", "in_force", "sentence")
    yield result.summary


@lines_of.register
def _reports(result: Reports) -> Iterator[str]:
    yield from fields(result.reports, "path", "title", "uses_data")
    yield f"{sentences.count(len(result.reports), 'report')}."


@lines_of.register
def _moved(result: ReportInfo) -> Iterator[str]:
    yield f"{result.name} is at {result.path}."


@lines_of.register
def _report_yaml(result: ReportYaml) -> Iterator[str]:
    yield result.text.rstrip()


@lines_of.register
def _report(result: RenderedReport) -> Iterator[str]:
    yield result.title
    yield from (f"{each.name} is {each.status}. {each.reason}" for each in result.concerns)
    yield from _report_cells(result.cells)
    yield f"\n{result.footer}"


def _report_cells(cells: Iterable[RenderedCell]) -> Iterator[str]:
    for cell in cells:
        chosen = f": {_cell(cell.chosen) or 'all'}" if cell.filter else ""
        yield f"\n{cell.text or f'[{cell.kind}] {cell.title}{chosen}'}"
        yield from [cell.error] if cell.error else lines_of(cell.view) if cell.view else ()
        yield from _report_cells(cell.cells)


def _version_table(versions: Iterable[VersionInfo]) -> Iterator[str]:
    rows = (
        [
            v.data_version,
            v.as_of,
            sentences.moment(v.landed_at),
            sentences.who(v.loaded_by),
            v.load_mode,
            sentences.row_counts(v.added, v.changed, v.removed),
        ]
        for v in versions
    )
    return table(["version", "as of", "landed", "by", "mode", "rows"], rows)


def _cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return "; ".join(map(_cell, value))
    return "" if value is None else str(jsonable(value)).replace("\n", "\\n")
