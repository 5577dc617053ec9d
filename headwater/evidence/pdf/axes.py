"""Round ticks, and where a value falls along an axis."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from headwater.numbers import affixes
from headwater.results.metrics import MetricInfo

_SCALES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def value_axis(values: Iterable[float], metric: MetricInfo, steps: int = 5) -> Axis:
    """It always takes in zero, so that lengths can be compared."""
    points = [0.0, *values]
    rough = (max(points) - min(points) or 1) / steps
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * m for m in (1, 2, 5, 10, 20) if power * m >= rough)
    first = math.floor(min(points) / step)
    last = max(math.ceil(max(points) / step), first + 1)
    shown = 100 if metric.format == "percent" else 1
    size, suffix = next((pair for pair in _SCALES if step * shown >= pair[0] / 2), (1, ""))
    before, after = affixes(metric)
    ticks = {}
    for n in range(first, last + 1):
        digits = f"{abs(n) * step * shown / size:,.6g}{suffix if n else ''}"
        ticks[n * step] = f"{'−' * (n < 0)}{before}{digits}{after}"
    return Axis(first * step, last * step, ticks)
