"""Follows columns up through DuckDB's plan, in which its binder has resolved every name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lineage.analysis.expressions import UnfamiliarPlanError, function_name
from lineage.analysis.joins import join
from lineage.analysis.model import ColumnRef
from lineage.analysis.steps import STEPS
from lineage.analysis.usage import Usage
from lineage.analysis.values import Level, Relation, Value, computed, one_of
from store.sql.guard import Node


@dataclass(frozen=True, slots=True)
class Input:
    """A table of the plan: its columns in order, and the positions of its key."""

    columns: Sequence[ColumnRef]
    key: Sequence[int]


class Flow:
    """One walk of one plan."""

    def __init__(self, inputs: Mapping[str, Input], usage: Usage) -> None:
        self._inputs = inputs
        self._usage = usage
        self._ctes: dict[int, Relation] = {}
        # What the correlated subquery being walked was handed by the query around it.
        self._handed: list[Value] = []

    def relation(self, node: Node) -> Relation:
        match operator := node["type"].removeprefix("LOGICAL_"):
            case "MATERIALIZED_CTE":
                return self._with(node)
            case "CROSS_PRODUCT" | "COMPARISON_JOIN" | "ANY_JOIN" | "ASOF_JOIN" | "POSITIONAL_JOIN":
                return join(
                    node, self._child(node), self.relation(node["children"][1]), self._usage
                )
            case "DELIM_JOIN":
                return self._correlated(node)
            case "GET":
                rows = self._get(node)
            case "DELIM_GET":
                rows = self._handed_values()
            case "CTE_REF":
                rows = self._ctes[node["cte_index"]].copy()
            case "DUMMY_SCAN":
                rows = Relation.of([Value()], [[]])
            case "EMPTY_RESULT":
                rows = Relation.of([Value() for _ in node["return_types"]], [[]])
            case "UNION":
                rows = self._union(node)
            case "EXCEPT" | "INTERSECT":
                rows = self._subset(node)
            case "RECURSIVE_CTE":
                rows = self._recursion(node)
            case _ if operator in STEPS:
                rows = STEPS[operator](node, self._child(node), self._usage)
            case _:
                raise UnfamiliarPlanError(operator)
        if "table_index" in node:
            self._usage.evaluator.by_operator[node["table_index"]] = rows.values
        return rows

    def _child(self, node: Node) -> Relation:
        return self.relation(node["children"][0])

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

    def _correlated(self, node: Node) -> Relation:
        left, around = self._child(node), self._handed
        self._handed = self._usage.values(node["duplicate_eliminated_columns"], left)
        right = self.relation(node["children"][1])
        self._handed = around
        return join(node, left, right, self._usage)

    def _handed_values(self) -> Relation:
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
        self._usage.use(values, "group")
        return Relation.of(values, [values])

    def _subset(self, node: Node) -> Relation:
        """EXCEPT and INTERSECT: the other branches decide only which rows of the first stay."""
        branches = [self.relation(child) for child in node["children"]]
        for branch in branches:
            self._usage.use(branch.values, "filter")
        return branches[0]

    def _with(self, node: Node) -> Relation:
        self._ctes[node["table_index"]] = self._child(node)
        return self.relation(node["children"][1])

    def _recursion(self, node: Node) -> Relation:
        rows = Relation.of(self._child(node).values)
        while True:
            self._ctes[node["table_index"]] = rows
            step = self.relation(node["children"][1])
            grown = self._stacked([rows, step], node["union_all"])
            if grown.values == rows.values:
                self._usage.values(node.get("key_targets", ()), grown, "group")
                if any(function_name(n) != "last" for n in node.get("payload_aggregates", ())):
                    raise UnfamiliarPlanError("USING KEY with aggregates")
                return grown
            rows = grown
