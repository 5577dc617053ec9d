"""Items by name: how each stands, and what its lineage has in common with the others'."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from headwater import sentences
from headwater.results.base import ItemRef
from headwater.results.graph import Status
from headwater.results.lineage import Neighbour
from lineage.builds import lags, own_lag
from lineage.links import BUILT, Tie, reach, ties_of
from lineage.records import Approval, Build, Item
from lineage.scope import Scope
from lineage.usages import problem_of
from store.records import DataVersion


def ref(scope: Scope, id_: str) -> ItemRef:
    item = scope.item(id_)
    return ItemRef(id=id_, kind=item.kind, name=item.name, deleted=item.deleted)


def style_of(tie: Tie) -> Literal["built", "declared", "used"]:
    return "built" if tie == "fed" else tie


class Standing:
    """How every item stands in one scope, worked out once."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._lags = lags(scope)

    def status(self, item: Item) -> Status:
        if item.deleted:
            return "deleted"
        return "broken" if problem_of(self._scope, item.item) else self._lags.get(item.item, "ok")

    def troubled(self) -> list[str]:
        return [
            id_
            for id_ in self._scope.links.upstream
            if id_ in self._lags or problem_of(self._scope, id_)
        ]

    def problem(self, id_: str) -> str | None:
        scope = self._scope
        if (broken := problem_of(scope, id_)) or id_ not in self._lags:
            return broken
        for upstream in reach(scope.links.upstream, [id_], (*BUILT, "used")):
            if own_lag(scope, upstream) == "failed" and (
                build := scope.state.latest(Build, upstream)
            ):
                whose = "Its build" if upstream == id_ else f"The build of {scope.name(upstream)}"
                return f"{whose} failed, so it stays on its last good version: {build.error}"
        return "What it is built from has changed since. Refresh to rebuild it."


def caption(scope: Scope, item: Item) -> str:
    """A few words to stand under an item's name."""
    if item.kind == "source":
        return item.source_type or ""
    if item.kind == "metric":
        definition = scope.definition(item.item)
        state = "certified" if scope.state.latest(Approval, item.item) else "draft"
        return f"v{definition.version} · {state}" if definition else ""
    version = scope.state.latest(DataVersion, item.item)
    return (
        f"v{version.version} · {sentences.count(version.rows, 'row')}" if version else "no data yet"
    )


def common_lineage(scope: Scope, item: Item, standing: Standing) -> dict[str, Any]:
    """The fields of ItemLineage, but for the summary."""
    id_ = item.item
    definition, first = scope.definition(id_), scope.state.version(Item, id_, 1)
    assert first is not None
    created = scope.state.log.snapshot(first.snapshot)
    return dict(ref(scope, id_)) | {
        "lane": scope.lane(id_),
        "status": standing.status(item),
        "description": definition.spec.description if definition else "",
        "created_by": created.event.by,
        "created_at": created.at,
        "derived_from": _neighbours(scope, ties_of(item, definition)),
        "used_by": _neighbours(scope, scope.links.downstream.get(id_, {})),
    }


def _neighbours(scope: Scope, ties: Mapping[str, Tie]) -> list[Neighbour]:
    found = (Neighbour(**dict(ref(scope, id_)), style=style_of(tie)) for id_, tie in ties.items())
    return sorted(found, key=lambda neighbour: neighbour.name)
