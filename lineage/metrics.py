"""Metrics: one aggregate over one dataset."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from lineage.bindings import bind, bound_tables
from lineage.columns import VALUE, analyse_definition, column_lineage
from lineage.records import Approval, Definition, Item
from lineage.scope import Scope
from lineage.specs import MetricSpec
from store.conforming import steady
from store.errors import HeadwaterError
from store.sql import expression_sql, quote, run


def bind_metric(scope: Scope, blank: Definition, spec: MetricSpec) -> Definition:
    dataset = scope.find(spec.dataset, "dataset")
    statement = _statement(spec, dataset.name)
    definition = blank.model_copy(update={"statement": statement, "reads": bind(scope, statement)})
    tables = bound_tables(scope, definition)
    empty = {name: replace(t, files=(), row_counts=(), live=None) for name, t in tables.items()}
    if run(statement, empty).shape != (1, 1):
        raise HeadwaterError(f"{spec.expression!r} is not an aggregate, such as sum(amount).")
    analyse_definition(scope, definition, _structure_versions(scope, definition))
    return definition


def stage_approval(scope: Scope, id_: str) -> Scope:
    """Puts a metric's newest version in force."""
    definition, previous = scope.state.latest(Definition, id_), scope.state.latest(Approval, id_)
    assert definition is not None
    if previous and previous.definition_version == definition.version:
        return scope
    approval = Approval(
        item=id_,
        version=scope.state.count(Approval, id_) + 1,
        definition_version=definition.version,
        structures=_structure_versions(scope, definition),
    )
    return scope.plus([approval])


def evaluate(scope: Scope, definition: Definition) -> pl.DataFrame:
    assert definition.statement is not None
    return run(definition.statement, bound_tables(scope, definition))


def value_or_none(scope: Scope, id_: str) -> object:
    """A metric's value, or None where it is broken."""
    definition = scope.definition(id_)
    try:
        return steady(evaluate(scope, definition).to_series())[0] if definition else None
    except HeadwaterError:
        return None


def metric_problems(scope: Scope) -> dict[str, str]:
    """Why each broken metric cannot be worked out."""
    problems = {}
    for id_, item in scope.state.every(Item).items():
        if item.kind == "metric" and not item.deleted and (definition := scope.definition(id_)):
            if gone := [i for i in definition.inputs if scope.item(i).deleted]:
                problems[id_] = f"The dataset {scope.name(gone[0])!r} was deleted."
            elif (lineage := column_lineage(scope, id_)) and not lineage.analysis.columns:
                problems[id_] = "A column that it uses was removed or changed its type."
    return problems


def _statement(spec: MetricSpec, dataset: str) -> str:
    where = f" WHERE {expression_sql(spec.where)}" if spec.where else ""
    return f"SELECT {expression_sql(spec.expression)} AS {VALUE} FROM {quote(dataset)}{where}"


def _structure_versions(scope: Scope, definition: Definition) -> dict[str, int]:
    return {id_: scope.stored(id_).structure_version for id_ in definition.inputs}
