"""What would break or change, however far downstream."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from lineage.analysis import Role
from lineage.columns import ColumnId, column_lineage
from lineage.links import Tie, reach
from lineage.scope import Scope

# A column needed for one of these decides which rows there are, and so reaches every column.
_DECIDES_ROWS = frozenset({"filter", "join", "group", "order"})


@dataclass(slots=True)
class Effect:
    """Why one item is affected, and which of its columns are: all of them, with `whole`."""

    item: str
    # The item that it depends on, and how. "unknown": its statement could not be analysed.
    through: str
    how: Tie | Literal["points", "unknown"]
    uses: dict[ColumnId, tuple[Role, ...]] = field(default_factory=dict)
    columns: set[str] = field(default_factory=set)
    whole: bool = False


def item_impact(scope: Scope, id_: str) -> list[Effect]:
    links = scope.links
    reached = reach(links.downstream, [id_])
    effects = [
        Effect(item, through, links.upstream[item][through], whole=True)
        for item, through in reached.items()
        if through is not None
    ]
    pointing = dict.fromkeys(links.pointed_at_by.get(id_, ()))
    return effects + [Effect(item, id_, "points") for item in pointing if item not in reached]


def column_impact(scope: Scope, id_: str, columns: Collection[str]) -> list[Effect]:
    links = scope.links
    effects = {id_: Effect(id_, id_, "built", columns=set(columns))}
    for item in links.in_order(reach(links.downstream, [id_]))[1:]:
        touched = [effects[up] for up in links.upstream[item] if up in effects]
        if effect := _effect_on(scope, item, [e for e in touched if e.whole or e.columns]):
            effects[item] = effect
    for target, effect in list(effects.items()):
        pointing = links.pointed_at_by.get(target)
        if pointing and not effect.columns.isdisjoint(scope.stored(target).structure.key):
            effects |= {i: Effect(i, target, "points") for i in pointing if i not in effects}
    del effects[id_]
    return list(effects.values())


def _effect_on(scope: Scope, item: str, inputs: list[Effect]) -> Effect | None:
    if not inputs:
        return None
    ties, lineage = scope.links.upstream[item], column_lineage(scope, item)
    effect = Effect(item, inputs[0].item, ties[inputs[0].item])
    for changed in inputs:
        if lineage and ties[changed.item] != "declared":
            for column in sorted(changed.columns):
                if roles := lineage.roles.get((changed.item, column)):
                    effect.uses[changed.item, column] = roles
                    effect.columns.update(lineage.flows_into.get((changed.item, column), ()))
                    effect.whole |= not _DECIDES_ROWS.isdisjoint(roles)
        if changed.whole or lineage is None or ties[changed.item] == "declared":
            effect.through, effect.how, effect.whole = changed.item, ties[changed.item], True
    if lineage and (lineage.unknown or not lineage.analysis.complete):
        if not effect.uses and not effect.whole:
            effect.how = "unknown"
        effect.columns.update(lineage.unknown)
        effect.whole |= not lineage.analysis.complete
    return effect if effect.uses or effect.columns or effect.whole else None
