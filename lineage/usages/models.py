"""A model's definition."""

from __future__ import annotations

from lineage.bound import ModelBody
from lineage.metrics.terms import Names, term_name
from lineage.records import Definition
from lineage.scope import Scope
from lineage.specs import ModelSpec
from lineage.usages.kind import Need, UsageKind, referred_to
from store.errors import HeadwaterError
from store.records import Person


class Models(UsageKind[ModelSpec]):
    def bind(self, scope: Scope, id_: str, spec: ModelSpec, by: Person) -> ModelBody:
        root = scope.find(spec.dataset, "dataset").item
        attributes = [Names(scope, roots=[root]).grouping(name) for name in spec.attributes]
        if period := next((term for term in attributes if term.grain), None):
            raise HeadwaterError(
                f"An attribute is a column, and {period.written} is a period. "
                "Name the date column: each of its periods comes with it."
            )
        metrics = (referred_to(scope, name, "metric").item for name in spec.metrics)
        return ModelBody(
            kind="model",
            dataset=root,
            metrics=tuple(dict.fromkeys(metrics)),
            attributes=tuple({term.fields[0].place: term for term in attributes}.values()),
        )

    def editable(self, scope: Scope, definition: Definition) -> dict[str, object]:
        body = definition.bound(ModelBody)
        return {
            "dataset": scope.reference(body.dataset),
            "metrics": tuple(map(scope.reference, body.metrics)),
            "attributes": tuple(term_name(scope, term) for term in body.attributes),
        }

    def needs(self, scope: Scope, definition: Definition) -> list[Need]:
        body = definition.bound(ModelBody)
        return [Need(definition.inputs, [(term.fields[0], "group") for term in body.attributes])]
