"""Resolves the names in a statement's tree, for what its plan does not show.

The plan cannot tell a column that is named from one that `*` passed along, leaves out unused CTEs
and EXCLUDE lists, and keeps neither the user's words nor their positions.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lineage.analysis.findings import Findings
from lineage.analysis.model import ColumnRef
from lineage.analysis.reproducing import changing_call
from lineage.analysis.scopes import Scope, Table, Visible
from lineage.analysis.stars import Stars, parts_of, star_in
from lineage.analysis.wording import locations, name_sql, readable
from store.sql.guard import Node, dataset_named
from store.sql.statement import Statement
from store.sql.text import distinct_names, sql_fold
from store.sql.vocabulary import aggregate_names
from store.structure import Column

_JSON_COLUMNS = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")


def resolve(statement: Statement, tables: Mapping[str, Sequence[Column]]) -> Findings:
    found = Findings(statement.parsed)
    found.outputs = _Resolver(found, tables, statement.bind(tables)).query(statement.tree, Scope())
    return found


class _Resolver:
    def __init__(
        self, found: Findings, tables: Mapping[str, Sequence[Column]], keys: Mapping[str, str]
    ) -> None:
        self._found = found
        self._inputs = {
            key: [_input(key, column) for column in tables[key]] for key in keys.values()
        }
        self._keys = keys
        self._stars = Stars(found, self._expression)

    def query(self, node: Node, around: Scope, *, names_show: bool = True) -> list[Visible]:
        scope = around.inner()
        for cte in node.get("cte_map", {}).get("map", ()):
            columns = self.query(cte["value"]["query_node"], scope)
            columns = self._aliased(columns, cte["value"].get("aliases", ()))
            scope.ctes = {**scope.ctes, sql_fold(cte["key"]): columns}
        if node["type"] == "SELECT_NODE":
            scope = self._from(node["from_table"], scope)
            outputs = self._select(node, scope, names_show)
        else:
            outputs = self._branches(node, scope, names_show)
            scope = scope.holding(Table("", outputs))
        for modifier in node.get("modifiers", ()):
            orders = [order["expression"] for order in modifier.get("orders", ())]
            for target in [*orders, *modifier.get("distinct_on_targets", ())]:
                self._sort_target(target, scope, outputs)
            self._expression([modifier.get("limit"), modifier.get("offset")], scope)
        return outputs

    def _branches(self, node: Node, scope: Scope, names_show: bool) -> list[Visible]:
        by_name = node.get("setop_type") == "UNION_BY_NAME"
        first, *others = node.get("children") or (node["left"], node["right"])
        branches = [self.query(first, scope, names_show=names_show or by_name)]
        if node["type"] == "RECURSIVE_CTE_NODE":
            so_far = self._aliased(branches[0], node.get("aliases", ()))
            scope = replace(scope, ctes={**scope.ctes, sql_fold(node["cte_name"]): so_far})
        branches += [self.query(other, scope, names_show=by_name) for other in others]
        stacks: dict[object, list[Visible]] = {}
        for branch in branches:
            if not by_name:
                self._found.reach(branch)
            for position, column in enumerate(branch):
                stacks.setdefault(sql_fold(column.name) if by_name else position, []).append(column)
        if node.get("setop_type") in ("EXCEPT", "INTERSECT"):
            return branches[0]
        return [_stacked(stack, by_name) for stack in stacks.values()]

    def _select(self, node: Node, scope: Scope, names_show: bool) -> list[Visible]:
        outputs = []
        for item in node["select_list"]:
            if star := star_in(item):
                outputs += self._stars.expanded(item, star, scope)
                continue
            outputs.append(self._item(item, scope, names_show))
            if "alias" in item:
                scope.aliases[sql_fold(item["alias"])] = outputs[-1]
        groups = node.get("group_expressions", ())
        self._expression([node.get("where_clause"), groups, node.get("qualify")], scope)
        self._expression(node.get("having"), scope, aliases_first=True)
        return outputs

    def _item(self, item: Node, scope: Scope, names_show: bool) -> Visible:
        found = scope.find(item["column_names"]) if item["class"] == "COLUMN_REF" else None
        self._expression(item, scope)
        words = self._found.wording.item(item)
        if found and found.column and found.part == len(item["column_names"]) - 1:
            column = found.column
        elif item["class"] == "POSITIONAL_REFERENCE" and item["index"] <= len(scope.star):
            column = scope.star[item["index"] - 1][1]
        else:
            name = item.get("alias") or item.get("column_names", [readable(words)])[-1]
            computed = item["class"] not in ("COLUMN_REF", "CONSTANT")
            return Visible(name, readable(words), computed and not _is_constant(item), item=item)
        result = Visible(item.get("alias", column.name), column.expression, column.computed)
        if "alias" in item or not words:
            return result
        if not names_show:
            return replace(result, namesake=column.namesake)
        self._found.bare_items.append((column, words[-1]))
        return result

    def _sort_target(self, target: Node, scope: Scope, outputs: list[Visible]) -> None:
        literal = target.get("literal", {})
        if literal.get("kind") == "INTEGER" or "index" in target:
            self._found.reach(outputs[: int(target.get("index") or literal["text"])])
            return
        selected = Scope().holding(Table("", outputs))
        path = target.get("column_names", ())
        found = selected.find(path) if len(path) == 1 else None
        self._expression(target, selected if found else scope)

    def _from(self, node: Node, scope: Scope) -> Scope:
        """A scope beside `scope`, in which the tables of a FROM clause are visible."""
        if node["type"] == "EMPTY":
            return Scope(scope.ctes, scope.parent)
        if node["type"] == "JOIN":
            return self._join(node, scope)
        alias, dataset = node.get("alias", ""), None
        match node["type"]:
            case "BASE_TABLE":
                alias = alias or node["table_name"]
                if dataset_named(node, frozenset(scope.ctes)) is None:
                    columns = scope.ctes[sql_fold(node["table_name"])]
                else:
                    key = self._keys[sql_fold(node["table_name"])]
                    columns = self._inputs[key]
                    dataset = None if "alias" in node else key
            case "SUBQUERY":
                columns = self.query(node["subquery"]["node"], scope)
            case "PIVOT":
                columns = self._stars.pivot(node, self._from(node["source"], scope))
            case "SHOW_REF":
                self._found.name(self.query(node["query"], scope))
                columns = []
            case "EXPRESSION_LIST":
                self._expression(node["values"], scope)
                columns = [
                    Visible(f"col{n}", "VALUES (...)") for n in range(len(node["values"][0]))
                ]
            case _:
                columns = self._table_function(node, scope)
                alias = alias or node["function"]["function_name"]
        columns = self._aliased(columns, node.get("column_name_alias", ()))
        return scope.holding(Table(alias, columns, dataset))

    def _join(self, node: Node, scope: Scope) -> Scope:
        left = self._from(node["left"], scope)
        right = self._from(node["right"], left.inner())
        shared = list(node.get("using_columns", ()))
        if node["ref_type"] == "NATURAL":
            shared = [column.name for _, column in right.star if left.starred(column.name)]
        merged = left.merged | right.merged
        for name in shared:
            after = max(locations(node["right"]), default=0)
            token = (
                self._found.wording.listed(name, "USING", after)
                if "using_columns" in node
                else None
            )
            self._found.name([*left.starred(name), *right.starred(name)], token)
            for one, other in zip(left.starred(name), right.starred(name), strict=False):
                either = f"coalesce({one.expression}, {other.expression})"
                if words := {"RIGHT": other.expression, "FULL": either}.get(node["join_type"]):
                    merged[one] = replace(one, expression=words)
        once = set(map(sql_fold, shared))
        star = left.star + [pair for pair in right.star if sql_fold(pair[1].name) not in once]
        both = Scope(scope.ctes, scope.parent, left.tables + right.tables, star, merged)
        self._expression(
            [value for key, value in node.items() if key not in ("left", "right")], both
        )
        return left if node["join_type"] in ("SEMI", "ANTI") else both

    def _table_function(self, node: Node, scope: Scope) -> list[Visible]:
        self._expression(node["function"].get("arguments"), scope)
        function = sql_fold(node["function"]["function_name"])
        names = list(_JSON_COLUMNS) if function.startswith("json") else [function]
        names += ["ordinality"] * (node["with_ordinality"] == "WITH_ORDINALITY")
        return [Visible(name, readable(self._found.wording.call(node, function))) for name in names]

    def _aliased(self, columns: list[Visible], aliases: Sequence[str]) -> list[Visible]:
        """Columns as the query around them sees them, as in `t(a, b)`."""
        self._found.reach(columns[: len(aliases)])
        renamed = [
            Visible(alias, column.expression, column.computed)
            for alias, column in zip(aliases, columns, strict=False)
        ]
        columns = renamed + columns[len(renamed) :]
        names = distinct_names(column.name for column in columns)
        return [
            column if column.name == name else replace(column, name=name, namesake=None)
            for name, column in zip(names, columns, strict=True)
        ]

    def _expression(self, node: Any, scope: Scope, *, aliases_first: bool = False) -> None:
        if isinstance(node, list):
            for item in node:
                self._expression(item, scope, aliases_first=aliases_first)
        if not isinstance(node, dict):
            return
        match node.get("class"):
            case "COLUMN_REF":
                path = node["column_names"]
                if not (aliases_first and len(path) == 1 and sql_fold(path[0]) in scope.aliases):
                    self._found.reference(
                        path, self._found.wording.own(node), scope, node["query_location"]
                    )
                return
            case "POSITIONAL_REFERENCE":
                self._found.reach(column for _, column in scope.star[: node["index"]])
            case "STAR":
                self._stars.star(node, scope)
                return
            case "SUBQUERY":
                outputs = self.query(node["subquery"]["node"], scope, names_show=False)
                if "EXISTS" not in node["subquery_type"]:
                    self._found.reach(outputs)
                node = {"child": node.get("child")}
            case "LAMBDA" if node["syntax_type"] == "LAMBDA_KEYWORD":
                names = [n["column_names"][0] for n in parts_of(node["lhs"]) if "column_names" in n]
                scope = scope.inner().holding(Table("", [Visible(name) for name in names]))
                node = {"body": node["expr"]}
            case "CAST":
                self._found.casts.add(node["query_location"])
            case "FUNCTION":
                *receiver, name = node["qualified_name"]["path"]
                count = len(node.get("arguments", ())) + bool(receiver)
                if reason := changing_call(sql_fold(name), count):
                    self._found.changing.append(reason)
                if receiver:  # As in `name.upper()`.
                    self._found.reference(receiver, self._found.wording.own(node), scope)
                if aliases_first and scope.aliases and sql_fold(name) in aggregate_names():
                    aliases_first = False
        for child in node.values():
            if isinstance(child, dict | list):
                self._expression(child, scope, aliases_first=aliases_first)


def _input(table: str, column: Column) -> Visible:
    ref = ColumnRef(table=table, column=column.id)
    words = f"{name_sql(table)}.{name_sql(column.name)}"
    return Visible(column.name, words, carried=frozenset([ref]), namesake=ref)


def _stacked(columns: list[Visible], by_name: bool) -> Visible:
    """One column of a UNION. Its name comes from the first branch, or by name from all."""
    return replace(
        columns[0],
        expression=" UNION ".join(dict.fromkeys(column.expression for column in columns))[:2000],
        computed=any(column.computed for column in columns),
        carried=frozenset().union(*(c.carried for c in (columns if by_name else columns[:1]))),
    )


def _is_constant(item: Node) -> bool:
    return not any(
        node.get("class") in ("COLUMN_REF", "SUBQUERY", "STAR") for node in parts_of(item)
    )
