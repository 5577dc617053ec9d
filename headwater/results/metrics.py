"""Answers about metrics."""

from __future__ import annotations

from headwater.results.base import Read, Rows, Value
from headwater.results.lineage import ItemLineage


class MetricResult(Rows):
    name: str
    value: Value
    read: tuple[Read, ...]
    metric_version: int
    draft: bool
    notes: list[str]
    snapshot: int


class MetricLineage(ItemLineage):
    metric_version: int
    draft: bool
    read: tuple[Read, ...]
