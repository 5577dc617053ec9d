"""What all charts share: series, a legend, axes and marks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from reportlab.lib.colors import Color, HexColor
from reportlab.platypus import Flowable

from headwater.evidence.pdf.axes import Axis
from headwater.evidence.pdf.fonts import width_of
from headwater.evidence.pdf.style import INK, MUTED, RULE, shortened, write
from headwater.results.metrics import MetricInfo

SIZE, LINE, HEIGHT = 7.5, 12.0, 150.0
_HUES = "0f6e84 e0a030 7a5ea8 36a271 d95858 6fb5d6 8c6d4f d98ab8 a3b13c 66727e"
COLOURS = [HexColor(f"#{hue}") for hue in _HUES.split()]


@dataclass(frozen=True, slots=True)
class Series:
    """`points` and `figures` are by the number of their group. A missing value has neither."""

    name: str
    metric: MetricInfo
    colour: Color
    points: dict[int, float]
    figures: dict[int, str]


class Drawing(Flowable):
    """`body` is the height under the legend."""

    def __init__(self, width: float, body: float, legend: Sequence[Series]) -> None:
        super().__init__()
        self._keys: list[tuple[float, int, str, Color]] = []
        x, line = 0.0, 0
        for each in legend:
            name = shortened(each.name, SIZE, width - 12)
            need = width_of(name, SIZE) + 22
            if x and x + need - 12 > width:
                x, line = 0.0, line + 1
            self._keys.append((x, line, name, each.colour))
            x += need
        self.width, self.body = width, body
        self.height = body + (LINE * (line + 1) + 6 if legend else 0)

    def legend(self) -> None:
        for x, line, name, colour in self._keys:
            self.key(x, self.height - LINE * line - 9, name, colour)

    def key(self, x: float, y: float, name: str, colour: Color) -> None:
        self.box(x, y - 0.5, 6, 6, colour)
        write(self.canv, x + 10, y, name, SIZE, ink=INK)

    def box(self, x: float, y: float, width: float, height: float, colour: Color) -> None:
        self.canv.setFillColor(colour)
        self.canv.rect(x, y, width, height, stroke=0, fill=1)

    def dot(self, x: float, y: float, radius: float, colour: Color) -> None:
        self.canv.setFillColor(colour)
        self.canv.circle(x, y, radius, stroke=0, fill=1)

    def rule(self, start: tuple[float, float], end: tuple[float, float], *, zero: bool) -> None:
        self.canv.setStrokeColor(MUTED if zero else RULE)
        self.canv.setLineWidth(0.4)
        self.canv.line(*start, *end)

    def levels(self, axis: Axis, bottom: float, top: float) -> float:
        """Draws an upright axis, and gives the left edge of the room beside it."""
        left = min(max(width_of(text, SIZE) for text in axis.ticks.values()) + 6, self.width / 2)
        for value, text in axis.ticks.items():
            y = bottom + axis.share(value) * (top - bottom)
            self.rule((left, y), (self.width, y), zero=value == 0)
            write(self.canv, left - 5, y - 2.4, shortened(text, SIZE, left - 5), SIZE, "end")
        return left

    def captions(self, y: float, placed: Sequence[tuple[float, str]]) -> None:
        """As many labels along the foot as fit without touching."""
        free = 0.0
        for x, text in placed:
            text = shortened(text, SIZE, self.width / 3)
            half = width_of(text, SIZE) / 2
            x = min(max(x, half), self.width - half)
            if x - half >= free:
                write(self.canv, x, y, text, SIZE, "middle")
                free = x + half + 7
