"""Which columns and keys a join leaves."""

from __future__ import annotations

from lineage.analysis import reproducing
from lineage.analysis.expressions import UnfamiliarPlanError
from lineage.analysis.usage import Usage, present, projected
from lineage.analysis.values import Dependency, Level, Relation, Value, combined, identities
from store.sql.guard import Node


def join(node: Node, left: Relation, right: Relation, usage: Usage) -> Relation:
    kind = node.get("join_type", "INNER")
    both = Relation(left.values + right.values, left.row | right.row, [])
    equal = usage.equalities(present(node, "condition"), both, "join")
    compared: list[Value] = []
    for condition in node.get("conditions", ()):
        if "right" not in condition:
            equal += usage.equalities([condition["left"]], both, "join")
            continue
        [one], [other] = (
            usage.values([condition["left"]], left),
            usage.values([condition["right"]], right),
        )
        same = condition["comparison"] == "COMPARE_NOT_DISTINCT_FROM"
        if same or condition["comparison"] == "COMPARE_EQUAL":
            equal.append((one, other))
        # A correlated subquery is joined back on what it was handed.
        if not (same and other.outer):
            compared += [one, other]

    if kind == "MARK":  # IN, ANY or EXISTS, whose use shows further up.
        right.values = [combined(compared, Level.COMPUTED)]
        usage.evaluator.by_operator[node["mark_index"]] = right.values
    else:
        usage.use(compared, "join")
    if node["type"] == "LOGICAL_POSITIONAL_JOIN":
        usage.doubts.add(reproducing.POSITIONAL)
    if node["type"] == "LOGICAL_ASOF_JOIN":
        right.pick(compared[1::2], reproducing.ASOF)
        kind = "SINGLE" if kind in ("INNER", "LEFT") else kind
    left.values = projected(left.values, node.get("left_projection_map"))
    right.values = projected(right.values, node.get("right_projection_map"))
    return _joined(kind, left, right, equal)


def _joined(
    kind: str, left: Relation, right: Relation, equal: list[tuple[Value, Value]]
) -> Relation:
    """`equal` holds the values that are the same wherever two rows match."""
    match kind:
        case "SEMI" | "ANTI":
            return left
        case "RIGHT_SEMI" | "RIGHT_ANTI":
            return right
        case "MARK" | "SINGLE":
            left.append(right.values)
            return left
    both = Relation(left.values + right.values, left.row | right.row, [])
    match kind:
        case "INNER":
            both.dependencies = left.dependencies + right.dependencies
            for pair in equal:
                both.equate(*pair)
        case "LEFT":
            both.dependencies = _outer(left, right, equal)
        case "RIGHT":
            both.dependencies = _outer(right, left, equal)
        case "FULL":
            both.dependencies = [d for d in left.dependencies + right.dependencies if d[0]]
        case _:
            raise UnfamiliarPlanError(kind)
    return both


def _outer(
    kept: Relation, optional: Relation, equal: list[tuple[Value, Value]]
) -> list[Dependency]:
    """A row without a match has NULLs, so constants and equalities hold only for one kept row."""
    own = identities(kept.values).union(*(follows for _, follows in kept.dependencies))
    matched = [
        (kept.row, identities([other]))
        for pair in equal
        for one, other in (pair, pair[::-1])
        if one.identity in own or not one.level
    ]
    weakened = [(given or kept.row, follows) for given, follows in optional.dependencies]
    return kept.dependencies + matched + weakened
