"""Which columns and keys a join leaves."""

from __future__ import annotations

from lineage.analysis.expressions import UnfamiliarPlanError
from lineage.analysis.values import Dependency, Relation, Value, identities


def joined(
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
