"""Calls that work out metrics."""

from __future__ import annotations

from headwater.describe.data import read_of
from headwater.results.metrics import MetricResult
from headwater.workspace.door import At, Calls, operation
from lineage.metrics import evaluate
from lineage.records import Approval


class Measuring(Calls):
    @operation("read")
    def metric(self, name: str, *, at: At = None) -> MetricResult:
        """A metric's value at the newest settled snapshot, or an earlier one."""
        scope = self._door.scope(at, settled=True)
        item = scope.find(name, "metric")
        definition = scope.definition(item.item)
        assert definition is not None
        frame = evaluate(scope, definition)
        return MetricResult(
            name=item.name,
            frame=frame,
            value=frame.item(),
            read=tuple(read_of(scope, scope.stored(id_)) for id_ in definition.inputs),
            metric_version=definition.version,
            draft=scope.state.latest(Approval, item.item) is None,
            snapshot=scope.state.number,
        )
