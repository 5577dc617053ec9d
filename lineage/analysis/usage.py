"""What a plan uses each input column for, gathered as its expressions are evaluated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lineage.analysis.expressions import Evaluator
from lineage.analysis.model import ColumnRef, Role
from lineage.analysis.values import Relation, Value
from store.sql.guard import Node


class Usage:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.roles: dict[ColumnRef, set[Role]] = defaultdict(set)
        # Why the result may differ between runs. A doubt counts once its value is used.
        self.doubts: set[str] = set()

    def use(self, values: Iterable[Value], role: Role) -> None:
        for value in values:
            self.doubts |= value.doubts
            # DuckDB groups a correlated subquery by what is handed to it. The statement does not.
            if not (value.outer and role == "group"):
                for source in value.sources:
                    self.roles[source].add(role)

    def values(
        self, nodes: Iterable[Node], rows: Relation, role: Role | None = None
    ) -> list[Value]:
        values = [self.evaluator.value(node, rows) for node in nodes]
        if role:
            self.use(values, role)
        return values

    def ordering(self, orders: Iterable[Node], rows: Relation) -> list[Value]:
        return self.values((order["expression"] for order in orders), rows, "order")

    def equalities(
        self, conditions: Iterable[Node], rows: Relation, role: Role
    ) -> list[tuple[Value, Value]]:
        """Notes the use of conditions that all hold, and gives the values that they make equal."""
        pairs = []
        for condition in conditions:
            if condition["type"] == "CONJUNCTION_AND":
                pairs += self.equalities(condition["children"], rows, role)
            elif condition["type"] == "COMPARE_EQUAL":
                left, right = self.values(condition["children"], rows, role)
                pairs.append((left, right))
            else:
                self.values([condition], rows, role)
        return pairs


def present(node: Node, *keys: str) -> list[Node]:
    return [node[key] for key in keys if key in node]


def projected(values: list[Value], positions: Sequence[int] | None) -> list[Value]:
    return [values[n] for n in positions] if positions else values
