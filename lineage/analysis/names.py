"""Resolves the names in a statement's tree, for what its plan does not show.

The plan cannot tell a column that is named from one that `*` passed along, leaves out unused CTEs
and EXCLUDE lists, and keeps neither the user's words nor their positions.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from lineage.analysis.model import ColumnRef
from lineage.analysis.reproducing import CLOCK_WORDS, changing_call
from lineage.analysis.scopes import Mention, Scope, Table, Visible
from lineage.analysis.wording import Wording, locations, name_sql, readable
from store.sql.guard import Node, dataset_named
from store.sql.planning import aggregate_names, columns_picked
from store.sql.statement import Statement
from store.sql.text import Token, distinct_names, sql_fold
from store.structure import Column

_JSON_COLUMNS = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")
_STAR_FILTERS = {"~~", "!~~", "~~*", "!~~*", "~~~", "regexp_full_match", "regexp_matches"}


class Names:
    """What one statement names, and where."""

    def __init__(self, statement: Statement, tables: Mapping[str, Sequence[Column]]) -> None:
        self.named: set[ColumnRef] = set()
        self.by_position: set[ColumnRef] = set()
        self.changing: list[str] = []
        self.casts: set[int] = set()
        self.complete = True
        self.mentions: list[Mention] = []
        # Entries of select lists that are a bare input column, and so take its name.
        self.bare_items: list[tuple[Visible, Token]] = []
        self.qualifiers: list[tuple[str, Token]] = []
        self.wording = Wording(statement.parsed.text)
        self._statement = statement
        self._tables = tables
        self._keys = statement.bind(tables)
        self.outputs = self._query(statement.tree, Scope())

    def _query(self, node: Node, around: Scope, *, names_show: bool = True) -> list[Visible]:
        scope = around.inner()
        for cte in node.get("cte_map", {}).get("map", ()):
            columns = self._query(cte["value"]["query_node"], scope)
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
        branches = [self._query(first, scope, names_show=names_show or by_name)]
        if node["type"] == "RECURSIVE_CTE_NODE":
            so_far = self._aliased(branches[0], node.get("aliases", ()))
            scope = replace(scope, ctes={**scope.ctes, sql_fold(node["cte_name"]): so_far})
        branches += [self._query(other, scope, names_show=by_name) for other in others]
        stacks: dict[object, list[Visible]] = {}
        for branch in branches:
            if not by_name:
                self._reach(branch)
            for position, column in enumerate(branch):
                stacks.setdefault(sql_fold(column.name) if by_name else position, []).append(column)
        if node.get("setop_type") in ("EXCEPT", "INTERSECT"):
            return branches[0]
        return [_stacked(stack, by_name) for stack in stacks.values()]

    def _select(self, node: Node, scope: Scope, names_show: bool) -> list[Visible]:
        outputs = []
        for item in node["select_list"]:
            if star := _star_in(item):
                outputs += self._expanded(item, star, scope)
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
        words = self.wording.item(item)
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
        self.bare_items.append((column, words[-1]))
        return result

    def _sort_target(self, target: Node, scope: Scope, outputs: list[Visible]) -> None:
        literal = target.get("literal", {})
        if literal.get("kind") == "INTEGER" or "index" in target:
            self._reach(outputs[: int(target.get("index") or literal["text"])])
            return
        selected = Scope().holding(Table("", outputs))
        path = target.get("column_names", ())
        found = selected.find(path) if len(path) == 1 else None
        self._expression(target, selected if found else scope)

    # What stands after FROM.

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
                    columns = [_input(key, column) for column in self._tables[key]]
                    dataset = None if "alias" in node else key
            case "SUBQUERY":
                columns = self._query(node["subquery"]["node"], scope)
            case "PIVOT":
                columns = self._pivot(node, self._from(node["source"], scope))
            case "SHOW_REF":
                self._name(self._query(node["query"], scope))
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
            shared = [column.name for _, column in right.star if _among(left, column.name)]
        for name in shared:
            after = max(locations(node["right"]), default=0)
            token = self.wording.listed(name, "USING", after) if "using_columns" in node else None
            self._name([*_among(left, name), *_among(right, name)], token)
        merged = set(map(sql_fold, shared))
        star = left.star + [pair for pair in right.star if sql_fold(pair[1].name) not in merged]
        both = Scope(scope.ctes, scope.parent, left.tables + right.tables, star)
        self._expression(
            [value for key, value in node.items() if key not in ("left", "right")], both
        )
        return left if node["join_type"] in ("SEMI", "ANTI") else both

    def _table_function(self, node: Node, scope: Scope) -> list[Visible]:
        self._expression(node["function"].get("arguments"), scope)
        function = sql_fold(node["function"]["function_name"])
        names = list(_JSON_COLUMNS) if function.startswith("json") else [function]
        names += ["ordinality"] * (node["with_ordinality"] == "WITH_ORDINALITY")
        return [Visible(name, readable(self.wording.call(node))) for name in names]

    def _pivot(self, node: Node, source: Scope) -> list[Visible]:
        aggregates, pivots = node.get("aggregates", []), node["pivots"]
        self._expression([aggregates, pivots], source)
        taken = {
            column
            for inner in _nodes([aggregates, pivots])
            for column in self._columns_of(inner, source)
        }
        kept = [column for _, column in source.star if column not in taken]
        if "unpivot_names" in node:
            listed = ", ".join(
                name_sql(column.name) for _, column in source.star if column in taken
            )
            names = [*pivots[0]["unpivot_names"], *node["unpivot_names"]]
            return kept + [Visible(name, f"UNPIVOT ({listed})") for name in names]
        if "groups" in node:
            kept = [column for name in node["groups"] for column in _among(source, name)[:1]]
            for column in kept:
                after = max(locations({"parts": [aggregates, pivots]}), default=0)
                self._name([column], self.wording.listed(column.name, "GROUP", after))
        labels = product(*([_label(entry) for entry in p.get("entries", ())] for p in pivots))
        return kept + [
            Visible(
                "_".join([*label, *([call["alias"]] if "alias" in call else [])]),
                f"{readable(self.wording.item(call)) or 'count(*)'} for {', '.join(label)}",
            )
            for label in labels
            for call in aggregates or [{}]
        ]

    def _columns_of(self, node: Node, scope: Scope) -> list[Visible]:
        if node.get("class") == "STAR":
            return [column for _, column in self._star(node, scope)]
        found = scope.find(node["column_names"]) if "column_names" in node else None
        return [found.column] if found and found.column else []

    def _aliased(self, columns: list[Visible], aliases: Sequence[str]) -> list[Visible]:
        """Columns as the query around them sees them, as in `t(a, b)`."""
        self._reach(columns[: len(aliases)])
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

    # Stars.

    def _expanded(self, item: Node, star: Node, scope: Scope) -> list[Visible]:
        columns = [column for _, column in self._star(star, scope)]
        if item is not star and not star.get("columns"):  # As in `* LIKE 'a%'`.
            columns = self._picked(readable(self.wording.item(item)), star, columns)
        elif item is not star:
            self._expression(item, scope)
            words = readable(self.wording.item(item))
            columns = [replace(column, expression=words, computed=True) for column in columns]
        if "alias" in item:
            pattern = star.get("expr", {}).get("literal", {}).get("text", ".*")
            return [
                replace(column, name=_filled(item["alias"], pattern, column.name), namesake=None)
                for column in columns
            ]
        return [replace(column, item=item) for column in columns]

    def _star(self, star: Node, scope: Scope) -> list[tuple[Table, Visible]]:
        pairs = scope.star
        if "relation_name" in star:
            table = scope.table(star["relation_name"])
            if table is None:  # The fields of a struct.
                self._reference([star["relation_name"]], self.wording.own(star), scope)
                return []
            pairs = [(table, column) for column in table.columns]
            self._qualify(table, self.wording.own(star)[:1])
        for key in [*star.get("exclude_list", ()), *star.get("qualified_exclude_list", ())]:
            gone = self._listed(star, "EXCLUDE", key, pairs)
            pairs = [pair for pair in pairs if pair not in gone]
        changed: dict[tuple[int, Visible], Visible] = {}
        for entry in star.get("replace_list", ()):
            self._expression(entry["value"], scope)
            words = readable(self.wording.item({**entry["value"], "alias": entry["key"]}))
            computed = entry["value"]["class"] != "COLUMN_REF"
            for table, column in self._listed(star, "REPLACE", entry["key"], pairs):
                changed[id(table), column] = replace(column, expression=words, computed=computed)
        for entry in star.get("rename_list", ()):
            for table, column in self._listed(star, "RENAME", entry["key"], pairs):
                changed[id(table), column] = replace(column, name=entry["value"], namesake=None)
        pairs = [(table, changed.get((id(table), column), column)) for table, column in pairs]
        if "expr" not in star:
            return pairs
        picked = self._picked(readable(self.wording.own(star)), star, [pair[1] for pair in pairs])
        spelled = {sql_fold(n["text"]) for n in _nodes(star["expr"]) if n.get("kind") == "STRING"}
        self._name([column for column in picked if sql_fold(column.name) in spelled])
        tables = {column: table for table, column in pairs}
        return [(tables[column], column) for column in picked]

    def _listed(
        self, star: Node, keyword: str, key: Any, pairs: list[tuple[Table, Visible]]
    ) -> list[tuple[Table, Visible]]:
        """The columns that an entry of EXCLUDE, REPLACE or RENAME names."""
        alias, name = ("", key) if isinstance(key, str) else (key.get("table", ""), key["column"])
        found = [
            (table, column)
            for table, column in pairs
            if sql_fold(column.name) == sql_fold(name)
            and sql_fold(alias) in ("", sql_fold(table.alias))
        ]
        token = self.wording.listed(name, keyword, star["query_location"])
        self._name([column for _, column in found], token)
        return found

    def _picked(self, words: str, star: Node, columns: list[Visible]) -> list[Visible]:
        names = [column.name for column in columns]
        picked = columns_picked(words, names, star.get("relation_name", "t"))
        if picked is None:
            self.complete = False
            return columns
        by_name = dict(zip(distinct_names(names), columns, strict=True))
        return [by_name[name] for name in picked if name in by_name]

    # Expressions.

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
                    self._reference(path, self.wording.own(node), scope, node["query_location"])
                return
            case "POSITIONAL_REFERENCE":
                self._reach(column for _, column in scope.star[: node["index"]])
            case "STAR":
                self._star(node, scope)
                return
            case "SUBQUERY":
                outputs = self._query(node["subquery"]["node"], scope, names_show=False)
                if "EXISTS" not in node["subquery_type"]:
                    self._reach(outputs)
                node = {"child": node.get("child")}
            case "LAMBDA" if node["syntax_type"] == "LAMBDA_KEYWORD":
                names = [n["column_names"][0] for n in _nodes(node["lhs"]) if "column_names" in n]
                scope = scope.inner().holding(Table("", [Visible(name) for name in names]))
                node = {"body": node["expr"]}
            case "CAST":
                self.casts.add(node["query_location"])
            case "FUNCTION":
                *receiver, name = node["qualified_name"]["path"]
                count = len(node.get("arguments", ())) + bool(receiver)
                if reason := changing_call(sql_fold(name), count):
                    self.changing.append(reason)
                if receiver:  # As in `name.upper()`.
                    self._reference(receiver, self.wording.own(node), scope)
                if aliases_first and scope.aliases and sql_fold(name) in aggregate_names():
                    aliases_first = False
        for child in node.values():
            if isinstance(child, dict | list):
                self._expression(child, scope, aliases_first=aliases_first)

    def _reference(
        self, path: Sequence[str], words: list[Token], scope: Scope, location: int | None = None
    ) -> None:
        found = scope.find(path)
        if found is None:
            word = sql_fold(path[-1])
            if word == "rowid":
                message = (
                    "Datasets have no rowid. Number rows with row_number() OVER (ORDER BY ...)."
                )
                raise self._statement.parsed.error(message, location)
            if word in CLOCK_WORDS and (reason := changing_call(word, 0)):
                self.changing.append(reason)
            return
        parts = words[::2]
        if found.table and found.part:
            self._qualify(found.table, parts[found.part - 1 : found.part])
        if found.column:
            token = parts[found.part] if found.part < len(parts) else None
            qualifier = found.table.alias if found.table and not found.part else ""
            self._name([found.column], token, qualifier)

    def _name(
        self, columns: list[Visible], token: Token | None = None, qualifier: str = ""
    ) -> None:
        for column in columns:
            self.named |= column.carried
            if column.namesake and token:
                self.mentions.append(Mention(column.namesake, token, qualifier))

    def _qualify(self, table: Table, words: list[Token]) -> None:
        if table.dataset is not None:
            self.qualifiers += [(table.dataset, token) for token in words]

    def _reach(self, columns: Iterable[Visible]) -> None:
        for column in columns:
            self.by_position |= column.carried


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


def _among(scope: Scope, name: str) -> list[Visible]:
    return [column for _, column in scope.star if sql_fold(column.name) == sql_fold(name)]


def _nodes(tree: Any) -> Iterator[Node]:
    """The nodes of an expression, leaving out subqueries and what a star holds."""
    stack = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            stack += reversed(node)
        elif isinstance(node, dict):
            yield node
            if node.get("class") != "STAR":
                stack += [child for key, child in node.items() if key != "subquery"]


def _star_in(item: Node) -> Node | None:
    """The star that makes an entry of a select list stand for several columns."""
    if item["class"] == "STAR":
        return item
    nodes = list(_nodes(item))
    if any(node.get("type") == "OPERATOR_UNPACK" for node in nodes):
        return None
    filters = any(node.get("function_name") in _STAR_FILTERS for node in nodes)
    stars = (node for node in nodes if node.get("class") == "STAR")
    return next((star for star in stars if star["columns"] or filters), None)


def _is_constant(item: Node) -> bool:
    return not any(node.get("class") in ("COLUMN_REF", "SUBQUERY", "STAR") for node in _nodes(item))


def _label(entry: Node) -> str:
    texts = (node["text"] for node in _nodes(entry) if "text" in node)
    return str(entry.get("alias") or "_".join(texts))


def _filled(alias: str, pattern: str, name: str) -> str:
    """The name that `COLUMNS(pattern) AS "x_\\1"` gives to a column."""
    with suppress(re.error, IndexError):
        if match := re.search(pattern, name):
            return re.sub(r"\\(\d)", lambda n: match[int(n[1])] if n[1] != "0" else name, alias)
    return alias
