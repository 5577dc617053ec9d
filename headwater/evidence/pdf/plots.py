"""Bars, lines, areas, scatters and pies, drawn as vectors."""

from __future__ import annotations

import math
from itertools import groupby

from reportlab.lib.colors import Color, white

from headwater.evidence.pdf.axes import value_axis
from headwater.evidence.pdf.drawing import COLOURS, HEIGHT, LINE, SIZE, Drawing, Series
from headwater.evidence.pdf.fonts import width_of
from headwater.evidence.pdf.style import INK, shortened, write
from headwater.numbers import heading
from lineage.specs import Chart

_TALLEST = 480.0


class Plot(Drawing):
    """Groups along the foot, and values upwards."""

    def __init__(
        self, width: float, kind: Chart, labels: list[str], at: list[float], series: list[Series]
    ) -> None:
        super().__init__(width, HEIGHT, series)
        self._kind, self._labels, self._at, self._series = kind, labels, at, series

    def draw(self) -> None:
        self.legend()
        series, at, bottom, top = self._series, self._at, 16.0, self.body - 4
        axis = value_axis((v for each in series for v in each.points.values()), series[0].metric)
        left = self.levels(axis, bottom, top)
        slot = (self.width - left) / len(at)
        span = (self.width - left - slot) / (at[-1] - at[0] or 1)
        xs = [left + slot / 2 + (place - at[0]) * span for place in at]
        self.captions(4, list(zip(xs, self._labels, strict=True)))
        zero, bar = bottom + axis.share(0) * (top - bottom), min(slot * 0.74 / len(series), 40)
        for order, each in enumerate(series):
            ys = {n: bottom + axis.share(v) * (top - bottom) for n, v in each.points.items()}
            if self._kind == "bar":
                for n, y in ys.items():
                    x = xs[n] + (order - len(series) / 2) * bar
                    self.box(x, zero, bar * 0.94, y - zero, each.colour)
                continue
            for present, run in groupby(range(len(xs)), ys.__contains__):
                if present:
                    self._trace([(xs[n], ys[n]) for n in run], zero, each.colour)

    def _trace(self, points: list[tuple[float, float]], zero: float, colour: Color) -> None:
        canvas = self.canv
        if self._kind == "scatter" or len(points) == 1 or len(self._at) <= 40:
            for point in points:
                self.dot(*point, 2.4 if self._kind == "scatter" else 1.7, colour)
        if self._kind == "scatter":
            return
        path = canvas.beginPath()
        path.moveTo(*points[0])
        for point in points[1:]:
            path.lineTo(*point)
        canvas.setStrokeColor(colour)
        canvas.setLineWidth(1.3)
        canvas.setLineJoin(1)
        canvas.drawPath(path)
        if self._kind == "area":
            path.lineTo(points[-1][0], zero)
            path.lineTo(points[0][0], zero)
            canvas.saveState()
            canvas.setFillColor(colour, alpha=0.2)
            canvas.drawPath(path, stroke=0, fill=1)
            canvas.restoreState()


class Bars(Drawing):
    """Bars on their sides, which leaves room for long names, and for each bar's figure."""

    def __init__(self, width: float, labels: list[str], series: list[Series]) -> None:
        super().__init__(width, min(len(labels) * (10 * len(series) + 5), _TALLEST) + 14, series)
        self._labels, self._series = labels, series

    def draw(self) -> None:
        self.legend()
        series, slot = self._series, (self.body - 14) / len(self._labels)
        labels = [shortened(text, SIZE, self.width * 0.35) for text in self._labels]
        left = max(width_of(text, SIZE) for text in labels) + 6
        bar = slot * 0.72 / len(series)
        widest = max((width_of(t, SIZE) for s in series for t in s.figures.values()), default=0)
        figured = bar >= SIZE - 1 and widest < self.width / 4
        room = self.width - left - (widest + 4 if figured else 12)
        values = (v for each in series for v in each.points.values())
        axis = value_axis(values, series[0].metric, 5 if room > 200 else 3)
        for value in axis.ticks:
            x = left + axis.share(value) * room
            self.rule((x, 14), (x, self.body), zero=value == 0)
        self.captions(3, [(left + axis.share(v) * room, text) for v, text in axis.ticks.items()])
        zero = left + axis.share(0) * room
        for number, text in enumerate(labels):
            middle = self.body - (number + 0.5) * slot
            write(self.canv, left - 6, middle - 2.4, text, SIZE, "end", INK)
            for order, each in enumerate(series):
                if number in each.points:
                    y = middle + (len(series) / 2 - order - 1) * bar
                    end = left + axis.share(each.points[number]) * room
                    self.box(zero, y, end - zero, bar * 0.94, each.colour)
                    if figured:
                        x = max(end, zero) + 3
                        write(self.canv, x, y + bar / 2 - 2.6, each.figures[number], SIZE)


class Scatter(Drawing):
    """A point for each group: the first metric across, and the second upwards."""

    def __init__(self, width: float, labels: list[str], series: list[Series]) -> None:
        self._labels, self._pairs = labels, list(zip(series[::2], series[1::2], strict=True))
        super().__init__(width, HEIGHT + 18, series[1::2] if len(series) > 2 else [])

    def draw(self) -> None:
        self.legend()
        bottom, top, (first, second) = 26.0, self.body - 18, self._pairs[0]
        across = value_axis((v for x, _ in self._pairs for v in x.points.values()), first.metric)
        up = value_axis((v for _, y in self._pairs for v in y.points.values()), second.metric)
        left = self.levels(up, bottom, top)
        room = self.width - left - 10
        self.captions(15, [(left + across.share(v) * room, t) for v, t in across.ticks.items()])
        names = [shortened(heading(s.metric.name), SIZE, room) for s in (first, second)]
        write(self.canv, left + room / 2, 3, names[0], SIZE, "middle", INK)
        write(self.canv, 0, self.body - 9, names[1], SIZE, ink=INK)
        named: list[tuple[float, float]] = []
        for xs, ys in self._pairs:
            for n in sorted(xs.points.keys() & ys.points.keys()):
                x = left + across.share(xs.points[n]) * room
                y = bottom + up.share(ys.points[n]) * (top - bottom)
                self.dot(x, y, 2.4, ys.colour if len(self._pairs) > 1 else xs.colour)
                if len(self._labels) * len(self._pairs) <= 12:
                    self._name(self._labels[n], x, y, named)

    def _name(self, text: str, x: float, y: float, named: list[tuple[float, float]]) -> None:
        """Over its point or else under it, unless other names have both places."""
        for spot in (y + 4.5, y - 9.5):
            if all(abs(x - a) > 50 or abs(spot - b) > SIZE for a, b in named):
                named.append((x, spot))
                text = shortened(text, SIZE, 48)
                x = min(x, self.width - width_of(text, SIZE) / 2)
                write(self.canv, x, spot, text, SIZE, "middle")
                return


class Pie(Drawing):
    """The key stands beside it, or under it where there is no room."""

    def __init__(self, width: float, labels: list[str], series: Series) -> None:
        self._across = min(120.0, width) if width < 300 else 140.0
        self._beside, keys = width >= 300, LINE * len(series.points)
        body = max(self._across, keys) if self._beside else self._across + keys + 6
        super().__init__(width, body + 4, [])
        self._labels, self._series = labels, series

    def draw(self) -> None:
        canvas, series, across = self.canv, self._series, self._across
        total, angle = math.fsum(series.points.values()), 90.0
        x, left = (across + 20, 0.0) if self._beside else (0.0, (self.width - across) / 2)
        y = (self.body + LINE * len(series.points)) / 2 if self._beside else self.body - across - 8
        right = min(self.width, x + 260)
        for (number, value), colour in zip(series.points.items(), COLOURS, strict=False):
            if (extent := 360 * value / total) > 0.01:
                canvas.setFillColor(colour)
                canvas.setStrokeColor(white)
                corners = (left, self.body - across - 2, left + across, self.body - 2)
                canvas.wedge(*corners, angle, -extent, stroke=int(extent < 360), fill=1)
            angle, y = angle - extent, y - LINE
            amount = f"{series.figures[number]}  ({value / total:.1%})"
            room = right - x - width_of(amount, SIZE) - 16
            self.key(x, y + 2, shortened(self._labels[number], SIZE, room), colour)
            write(canvas, right, y + 2, amount, SIZE, "end")
