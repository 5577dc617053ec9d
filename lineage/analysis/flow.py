"""Follows columns up through DuckDB's plan, in which its binder has resolved every name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from lineage.analysis import reproducing
from lineage.analysis.expressions import Evaluator, UnfamiliarPlanError, called, function_name
from lineage.analysis.joins import joined
from lineage.analysis.model import ColumnRef, Role
from lineage.analysis.values import Level, Relation, Value, combined, computed, identities, one_of
from store.sql.guard import Node


@dataclass(frozen=True, slots=True)
class Input:
    """A table of the plan: its columns in order, and the positions of its key."""

    columns: Sequence[ColumnRef]
    key: Sequence[int]


class Flow:
    """One walk of one plan. Gathers what columns are used for, and what may differ between runs."""

    def __init__(self, inputs: Mapping[str, Input], evaluator: Evaluator) -> None:
        self.roles: dict[ColumnRef, set[Role]] = defaultdict(set)
        self.doubts: set[str] = set()
        self._inputs = inputs
        self._evaluator = evaluator
        self._ctes: dict[int, Relation] = {}
        self._outer: list[list[Value]] = []

    def use(self, values: Iterable[Value], role: Role) -> None:
        for value in values:
            self.doubts |= value.doubts
            # DuckDB groups a correlated subquery by what is handed to it. The statement does not.
            if not (value.outer and role == "group"):
                for source in value.sources:
                    self.roles[source].add(role)

    def relation(self, node: Node) -> Relation:
        operator = _OPERATORS.get(node["type"].removeprefix("LOGICAL_"))
        if operator is None:
            raise UnfamiliarPlanError(node["type"])
        rows = operator(self, node)
        if "table_index" in node and node["type"] != "LOGICAL_MATERIALIZED_CTE":
            self._evaluator.by_operator[node["table_index"]] = rows.values
        return rows

    def _child(self, node: Node) -> Relation:
        return self.relation(node["children"][0])

    def _values(
        self, nodes: Iterable[Node], rows: Relation, role: Role | None = None
    ) -> list[Value]:
        values = [self._evaluator.value(node, rows) for node in nodes]
        if role:
            self.use(values, role)
        return values

    def _ordering(self, orders: Iterable[Node], rows: Relation) -> list[Value]:
        return self._values((order["expression"] for order in orders), rows, "order")

    def _get(self, node: Node) -> Relation:
        positions = [index.get("index", -1) for index in node["column_indexes"]]
        if function_name(node) != "seq_scan":
            return self._table_function(node, len(positions))
        table = self._inputs[node["function_data"]["table"]]
        columns = {
            n: Value(Level.COPIED, frozenset([table.columns[n]]))
            for n in {*positions, *table.key}
            if 0 <= n < len(table.columns)
        }
        # Where no column is read, DuckDB scans a placeholder.
        values = [columns.get(n) or Value(Level.UNKNOWN) for n in positions]
        return Relation.of(values, [[columns[n] for n in table.key]] if table.key else [])

    def _table_function(self, node: Node, width: int) -> Relation:
        given = self._child(node).values if node["children"] else []
        arguments = given[: len(node["input_table_types"])]
        made = computed(arguments)
        if function_name(node) == "unnest" and arguments:
            made = one_of(arguments, made.level)
        values = [made.fresh() for _ in range(width)]
        passed = [given[n] for n in node["projected_input"]]
        counts = function_name(node) in ("range", "generate_series") and not given
        return Relation.of(values + passed, [values[:1]] if counts else [])

    def _constants(self, node: Node) -> Relation:
        child = self._child(node)
        rows = [self._values(row, child) for row in node["expressions"]]
        return Relation.of([one_of(column, Level.CONSTANT) for column in zip(*rows, strict=True)])

    def _one_row(self, node: Node) -> Relation:
        return Relation.of([Value()], [[]])

    def _no_rows(self, node: Node) -> Relation:
        return Relation.of([Value() for _ in node["return_types"]], [[]])

    def _projection(self, node: Node) -> Relation:
        rows = self._child(node)
        rows.values = self._values(node["expressions"], rows)
        rows.dependencies.append((rows.row, identities(rows.values)))
        return rows

    def _filter(self, node: Node) -> Relation:
        rows = self._child(node)
        for pair in self._equalities(node["expressions"], rows, "filter"):
            rows.equate(*pair)
        rows.values = _projected(rows.values, node.get("projection_map"))
        return rows

    def _equalities(
        self, conditions: Iterable[Node], rows: Relation, role: Role
    ) -> list[tuple[Value, Value]]:
        """Notes the use of conditions that all hold, and gives the values that they make equal."""
        pairs = []
        for condition in conditions:
            if condition["type"] == "CONJUNCTION_AND":
                pairs += self._equalities(condition["children"], rows, role)
            elif condition["type"] == "COMPARE_EQUAL":
                left, right = self._values(condition["children"], rows, role)
                pairs.append((left, right))
            else:
                self._values([condition], rows, role)
        return pairs

    def _order(self, node: Node) -> Relation:
        rows = self._child(node)
        rows.sorted_by = tuple(self._ordering(node["orders"], rows))
        rows.values = _projected(rows.values, node.get("projections"))
        return rows

    def _limit(self, node: Node) -> Relation:
        rows = self._child(node)
        limit, offset = node["limit_val"], node["offset_val"]
        self._values(
            (n["expression"] for n in (limit, offset) if "expression" in n), rows, "filter"
        )
        count = limit["constant_integer"] if limit["type"] == "CONSTANT_VALUE" else None
        if count != 0:
            _pick(rows, rows.sorted_by, reproducing.LIMIT)
        if count == 1:
            rows.dependencies.append((frozenset(), rows.row))
        return rows

    def _sample(self, node: Node) -> Relation:
        self.doubts.add(reproducing.SAMPLE)
        return self._child(node)

    def _distinct(self, node: Node) -> Relation:
        rows = self._child(node)
        targets = self._values(node["distinct_targets"], rows, "group")
        order = self._ordering(node.get("order_by", {}).get("orders", ()), rows)
        if node["distinct_type"] == "DISTINCT_ON":
            _pick(rows, targets + order, reproducing.DISTINCT_ON)
        return _grouped(rows, rows.values, targets)

    def _aggregate(self, node: Node) -> Relation:
        rows = self._child(node)
        groups = self._values(node["groups"], rows, "group")
        # DuckDB's own aggregates, which evaluate a subquery, have no index for GROUPING().
        written = node["groupings_index"] < 2**32
        results = [self._call(call, rows, groups, written) for call in node["expressions"]]
        levels = [
            combined([groups[n] for n in positions], Level.AGGREGATED)
            for positions in node["grouping_functions"]
        ]
        for index, values in (("group", groups), ("aggregate", results), ("groupings", levels)):
            self._evaluator.by_operator[node[f"{index}_index"]] = values
        if len(node["grouping_sets"]) > 1:
            return Relation.of([value.fresh() for value in groups + results + levels])
        return _grouped(rows, groups + results + levels, groups)

    def _call(self, call: Node, rows: Relation, groups: list[Value], written: bool) -> Value:
        """An aggregate or a window function. Only its arguments flow into it."""
        arguments = self._values(call["children"], rows)
        if not written:
            return called(call, arguments, Level.COMPUTED)
        self._values(_present(call, "filter", "filter_expr"), rows, "filter")
        self._values(_present(call, "start_expr", "end_expr"), rows, "order")
        orders = [*call.get("order_bys", call).get("orders", ()), *call.get("arg_orders", ())]
        placed_by = groups + self._ordering(orders, rows)
        result = called(call, arguments, Level.AGGREGATED)
        doubt = reproducing.order_doubt(function_name(call), call, arguments, placed_by, rows)
        return result.doubted(doubt) if doubt else result

    def _window(self, node: Node) -> Relation:
        rows = self._child(node)
        results = []
        for call in node["expressions"]:
            partitions = self._values(call["partitions"], rows, "group")
            if call["alias"] == "limit_rownum":  # A LIMIT in a correlated subquery.
                _pick(rows, partitions + self._ordering(call["orders"], rows), reproducing.LIMIT)
                result = Value(Level.COMPUTED)
            elif node["children"][0].get("source_ordinality") == "WITH_ORDINALITY":
                result = computed(rows.values)
            else:
                result = self._call(call, rows, partitions, written=True)
            if function_name(call) == "row_number":
                rows.dependencies.append((identities([*partitions, result]), rows.row))
            results.append(result)
        self._evaluator.by_operator[node["window_index"]] = results
        rows.append(results)
        rows.sorted_by = ()
        return rows

    def _unnest(self, node: Node) -> Relation:
        rows = self._child(node)
        elements = self._values(node["expressions"], rows)
        self._evaluator.by_operator[node["unnest_index"]] = elements
        rows.row |= {object()}
        rows.append(elements)
        return rows

    def _join(self, node: Node) -> Relation:
        left = self._child(node)
        handed = self._values(node.get("duplicate_eliminated_columns", ()), left)
        self._outer.append(handed if node["type"] == "LOGICAL_DELIM_JOIN" else self._handed)
        right = self.relation(node["children"][1])
        self._outer.pop()

        kind = node.get("join_type", "INNER")
        both = Relation(left.values + right.values, left.row | right.row, [])
        equal = self._equalities(_present(node, "condition"), both, "join")
        compared: list[Value] = []
        for condition in node.get("conditions", ()):
            if "right" not in condition:
                equal += self._equalities([condition["left"]], both, "join")
                continue
            [one], [other] = (
                self._values([condition["left"]], left),
                self._values([condition["right"]], right),
            )
            same = condition["comparison"] == "COMPARE_NOT_DISTINCT_FROM"
            if same or condition["comparison"] == "COMPARE_EQUAL":
                equal.append((one, other))
            # A correlated subquery is joined back on what it was handed.
            if not (same and other.outer):
                compared += [one, other]

        if kind == "MARK":  # IN, ANY or EXISTS, whose use shows further up.
            right.values = [combined(compared, Level.COMPUTED)]
            self._evaluator.by_operator[node["mark_index"]] = right.values
        else:
            self.use(compared, "join")
        if node["type"] == "LOGICAL_POSITIONAL_JOIN":
            self.doubts.add(reproducing.POSITIONAL)
        if node["type"] == "LOGICAL_ASOF_JOIN":
            _pick(right, compared[1::2], reproducing.ASOF)
            kind = "SINGLE" if kind in ("INNER", "LEFT") else kind
        left.values = _projected(left.values, node.get("left_projection_map"))
        right.values = _projected(right.values, node.get("right_projection_map"))
        return joined(kind, left, right, equal)

    @property
    def _handed(self) -> list[Value]:
        return self._outer[-1] if self._outer else []

    def _handed_values(self, node: Node) -> Relation:
        values = [replace(value.fresh(), outer=True) for value in self._handed]
        return Relation.of(values, [values])

    def _union(self, node: Node) -> Relation:
        return self._stacked(
            [self.relation(child) for child in node["children"]], node["setop_all"]
        )

    def _stacked(self, branches: list[Relation], keeps_repeats: bool) -> Relation:
        columns = zip(*(branch.values for branch in branches), strict=True)
        values = [one_of(column, Level.CONSTANT) for column in columns]
        if keeps_repeats:
            return Relation.of(values)
        self.use(values, "group")
        return Relation.of(values, [values])

    def _subset(self, node: Node) -> Relation:
        """EXCEPT and INTERSECT: the other branches decide only which rows of the first stay."""
        branches = [self.relation(child) for child in node["children"]]
        for branch in branches:
            self.use(branch.values, "filter")
        return branches[0]

    def _with(self, node: Node) -> Relation:
        self._ctes[node["table_index"]] = self._child(node)
        return self.relation(node["children"][1])

    def _cte(self, node: Node) -> Relation:
        return self._ctes[node["cte_index"]].copy()

    def _recursion(self, node: Node) -> Relation:
        rows = Relation.of(self._child(node).values)
        while True:
            self._ctes[node["table_index"]] = rows
            step = self.relation(node["children"][1])
            grown = self._stacked([rows, step], node["union_all"])
            if grown.values == rows.values:
                self._values(node.get("key_targets", ()), grown, "group")
                if any(function_name(n) != "last" for n in node.get("payload_aggregates", ())):
                    raise UnfamiliarPlanError("USING KEY with aggregates")
                return grown
            rows = grown


_OPERATORS: dict[str, Callable[[Flow, Node], Relation]] = {
    "GET": Flow._get,
    "EXPRESSION_GET": Flow._constants,
    "DUMMY_SCAN": Flow._one_row,
    "EMPTY_RESULT": Flow._no_rows,
    "PROJECTION": Flow._projection,
    "FILTER": Flow._filter,
    "ORDER_BY": Flow._order,
    "LIMIT": Flow._limit,
    "SAMPLE": Flow._sample,
    "DISTINCT": Flow._distinct,
    "AGGREGATE_AND_GROUP_BY": Flow._aggregate,
    "WINDOW": Flow._window,
    "UNNEST": Flow._unnest,
    "CROSS_PRODUCT": Flow._join,
    "COMPARISON_JOIN": Flow._join,
    "ANY_JOIN": Flow._join,
    "ASOF_JOIN": Flow._join,
    "POSITIONAL_JOIN": Flow._join,
    "DELIM_JOIN": Flow._join,
    "DELIM_GET": Flow._handed_values,
    "UNION": Flow._union,
    "EXCEPT": Flow._subset,
    "INTERSECT": Flow._subset,
    "MATERIALIZED_CTE": Flow._with,
    "CTE_REF": Flow._cte,
    "RECURSIVE_CTE": Flow._recursion,
}


def _present(node: Node, *keys: str) -> list[Node]:
    return [node[key] for key in keys if key in node]


def _projected(values: list[Value], positions: Sequence[int] | None) -> list[Value]:
    return [values[n] for n in positions] if positions else values


def _grouped(rows: Relation, values: list[Value], groups: list[Value]) -> Relation:
    result = Relation.of(values, [groups])
    result.dependencies += rows.dependencies
    return result


def _pick(rows: Relation, order: Iterable[Value], doubt: str) -> None:
    """Some rows are picked by an order, so whatever differs between rows that tie is in doubt."""
    fixed = rows.fixed_by(order)
    rows.values = [v if v.identity in fixed else v.doubted(doubt) for v in rows.values]
