"""A view as series, and the drawing that suits them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import polars as pl
from reportlab.platypus import Flowable

from headwater.evidence.pdf.drawing import COLOURS, SIZE, Series
from headwater.evidence.pdf.fonts import width_of
from headwater.evidence.pdf.plots import Bars, Pie, Plot, Scatter
from headwater.evidence.pdf.showing import as_float, runs_in_time, shown_rows
from headwater.numbers import formatted, group_label, groups_label, heading
from headwater.results.usages import ViewResult
from lineage.specs import Chart


def charts(view: ViewResult, kind: Chart, width: float) -> Iterator[Flowable]:
    """Metrics in different units share no axis, so each unit has a chart of its own."""
    frame = shown_rows(view)
    first = frame.to_series()
    along = kind != "pie" and (runs_in_time(view) or (kind != "bar" and first.dtype.is_numeric()))
    if along:
        frame = frame[first.arg_sort(nulls_last=True)]
    groups = frame.to_series().unique(maintain_order=True)
    labels = [group_label(value, view.by[0].period) for value in groups]
    series = list(_series(view, frame))
    if kind == "pie":
        yield Pie(width, labels, series[0])
        return
    if kind == "scatter" and len(view.metrics) == 2:
        yield Scatter(width, labels, series)
        return
    # Bars stand evenly. Points stand at their dates or numbers, so that a gap shows as one.
    places = [as_float(v) for v in groups.to_physical()] if along and kind != "bar" else [None]
    spaced = [place for place in places if place is not None]
    if len(spaced) < len(labels):
        spaced = [float(number) for number in range(len(labels))]
    crowded = max(width_of(text, SIZE) for text in labels) + 8 > (width - 40) / len(labels)
    for unit in dict.fromkeys((m.format, m.unit) for m in view.metrics):
        alike = [each for each in series if (each.metric.format, each.metric.unit) == unit]
        if kind == "bar" and crowded and not along:
            yield Bars(width, labels, alike)
        else:
            yield Plot(width, kind, labels, spaced, alike)


def _series(view: ViewResult, frame: pl.DataFrame) -> Iterator[Series]:
    groups = len(view.by)
    numbers: dict[str, int] = {}
    splits: dict[str, list[tuple[int, Sequence[object]]]] = {}
    for row in frame.iter_rows():
        split = groups_label(row[1:], view.by[1:])
        number = numbers.setdefault(repr(row[0]), len(numbers))
        splits.setdefault(split, []).append((number, row[groups:]))
    colours = iter(COLOURS)
    for split, rows in splits.items():
        for column, metric in enumerate(view.metrics):
            points = {n: v for n, row in rows if (v := as_float(row[column])) is not None}
            figures = {n: formatted(row[column], metric) for n, row in rows if n in points}
            names = [heading(metric.name)] * (groups == 1 or len(view.metrics) > 1)
            name = " · ".join(filter(None, [split, *names]))
            yield Series(name, metric, next(colours), points, figures)
