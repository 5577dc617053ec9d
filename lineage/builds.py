"""Builds datasets from their SQL, in dependency order, and knows which are behind."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Literal

from lineage.bindings import bound_tables
from lineage.columns import analysis_of, shape_of
from lineage.links import BUILT, reach
from lineage.records import Build, Definition
from lineage.scope import Scope
from lineage.specs import DatasetSpec
from store.changes import Change
from store.errors import HeadwaterError
from store.records import DataVersion, Origin, Person, Record
from store.revising import plan_build
from store.sql import run

# Told the id of the dataset about to be built, how many are done, and how many there are at most.
Progress = Callable[[str, int, int], None]
Lag = Literal["behind", "failed"]


def plan(scope: Scope, definition: Definition) -> Change:
    """Runs a dataset's SQL, and sets the result against its stored rows."""
    assert isinstance(definition.spec, DatasetSpec)
    assert definition.statement is not None
    result = run(definition.statement, bound_tables(scope, definition))
    return plan_build(scope.stored(definition.item), result, definition.spec.key or ())


def write(scope: Scope, definition: Definition, change: Change, by: Person) -> list[Record]:
    inputs = [scope.stored(id_) for id_ in definition.inputs]
    previous = scope.state.latest(Build, definition.item)
    structures = {stored.dataset: stored.structure_version for stored in inputs}
    record = Build(
        item=definition.item,
        version=previous.version + 1 if previous else 1,
        definition_version=definition.version,
        inputs={stored.dataset: stored.version for stored in inputs},
        structures=structures,
        shape=shape_of(scope, definition, structures),
    )
    if previous is None or previous.shape != record.shape:
        # Cached now, so that asking for an impact never has to wait for it.
        analysis_of(scope, definition, record)
    if not change.matters:
        return [record]
    dates = (stored.record.origin.as_of for stored in inputs if stored.record)
    as_of = min(dates, default=datetime.now(UTC).date())
    origin = Origin(channel="built", loaded_by=by, as_of=as_of, mode="build", inputs=record.inputs)
    return [record, *change.write(origin)]


def rebuild(
    scope: Scope, roots: Iterable[str], by: Person, progress: Progress | None = None
) -> Scope:
    """Stages a build of each dataset that is behind, among the roots and what is built on them."""
    links = scope.links
    affected = [id_ for id_ in reach(links.downstream, roots, BUILT) if _is_live_build(scope, id_)]
    remaining, held_back = set(affected), set[str]()
    for id_ in links.in_order(reach(links.upstream, affected, BUILT)):
        if not scope.is_built(id_):
            continue
        definition = scope.definition(id_)
        assert definition is not None
        lag = own_lag(scope, id_)
        if not held_back.isdisjoint(definition.inputs) or (lag and id_ not in remaining):
            held_back.add(id_)
        elif lag:
            if progress:
                progress(id_, len(affected) - len(remaining), len(affected))
            try:
                scope = scope.plus(write(scope, definition, plan(scope, definition), by))
            except HeadwaterError as error:
                scope = scope.plus([_failure(scope, id_, error)])
                held_back.add(id_)
        remaining.discard(id_)
    return scope


def own_lag(scope: Scope, id_: str) -> Lag | None:
    """Whether a dataset's last build failed, or read inputs that are no longer in force."""
    build = scope.state.latest(Build, id_)
    if build is None:
        return None
    if build.error:
        return "failed"
    current = all(scope.state.count(DataVersion, i) == seen for i, seen in build.inputs.items())
    return None if current else "behind"


def lags(scope: Scope) -> dict[str, Lag]:
    """Every item that is failed or behind, or that gets its rows from one that is."""
    scope.state.every(DataVersion)
    builds = (id_ for id_ in scope.state.every(Build) if id_ in scope.links.upstream)
    own = {id_: lag for id_ in builds if (lag := own_lag(scope, id_))}
    after = reach(scope.links.downstream, own, ("built", "used"))
    return {id_: own.get(id_, "behind") for id_ in after}


def needs_builds(scope: Scope, touched: Iterable[str]) -> bool:
    built_on = reach(scope.links.downstream, touched, BUILT)
    return any(_is_live_build(scope, id_) and own_lag(scope, id_) for id_ in built_on)


def _is_live_build(scope: Scope, id_: str) -> bool:
    return scope.is_built(id_) and not scope.item(id_).deleted


def _failure(scope: Scope, id_: str, error: HeadwaterError) -> Build:
    previous = scope.state.latest(Build, id_)
    assert previous is not None
    return previous.model_copy(update={"version": previous.version + 1, "error": str(error)})
