"""A metric's lineage."""

from __future__ import annotations

from headwater.describe.data import read_of
from headwater.describe.items import Standing, common_lineage
from headwater.results.metrics import MetricLineage
from lineage.records import Approval, Item
from lineage.scope import Scope


def metric_lineage(scope: Scope, item: Item) -> MetricLineage:
    definition = scope.definition(item.item)
    assert definition is not None
    draft = scope.state.latest(Approval, item.item) is None
    return MetricLineage(
        **common_lineage(scope, item, Standing(scope)),
        summary=f"{item.name} is at version {definition.version}: {definition.spec.description}",
        metric_version=definition.version,
        draft=draft,
        read=tuple(
            read_of(scope, scope.stored(id_))
            for id_ in definition.inputs
            if scope.item(id_).kind == "dataset"
        ),
    )
