"""What stands for several columns at once: `*`, COLUMNS(...), PIVOT and UNPIVOT."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from lineage.analysis.findings import Findings
from lineage.analysis.scopes import Scope, Table, Visible
from lineage.analysis.wording import locations, name_sql, readable
from store.sql.guard import Node
from store.sql.planning import columns_picked
from store.sql.text import distinct_names, sql_fold

_STAR_FILTERS = {"~~", "!~~", "~~*", "!~~*", "~~~", "regexp_full_match", "regexp_matches"}


class Stars:
    """`visit` resolves the names in an expression."""

    def __init__(self, found: Findings, visit: Callable[[Any, Scope], None]) -> None:
        self._found = found
        self._visit = visit

    def expanded(self, item: Node, star: Node, scope: Scope) -> list[Visible]:
        columns = [column for _, column in self.star(star, scope)]
        if item is not star and not star.get("columns"):  # As in `* LIKE 'a%'`.
            columns = self._picked(readable(self._found.wording.item(item)), star, columns)
        elif item is not star:
            self._visit(item, scope)
            words = readable(self._found.wording.item(item))
            columns = [replace(column, expression=words, computed=True) for column in columns]
        if "alias" in item:
            pattern = star.get("expr", {}).get("literal", {}).get("text", ".*")
            return [
                replace(column, name=_filled(item["alias"], pattern, column.name), namesake=None)
                for column in columns
            ]
        return [replace(column, item=item) for column in columns]

    def star(self, star: Node, scope: Scope) -> list[tuple[Table, Visible]]:
        pairs = [(table, scope.merged.get(column, column)) for table, column in scope.star]
        if "relation_name" in star:
            table = scope.table(star["relation_name"])
            if table is None:  # The fields of a struct.
                self._found.reference([star["relation_name"]], self._found.wording.own(star), scope)
                return []
            pairs = [(table, column) for column in table.columns]
            self._found.qualify(table, self._found.wording.own(star)[:1])
        for key in [*star.get("exclude_list", ()), *star.get("qualified_exclude_list", ())]:
            gone = self._listed(star, "EXCLUDE", key, pairs)
            pairs = [pair for pair in pairs if pair not in gone]
        changed: dict[tuple[int, Visible], Visible] = {}
        for entry in star.get("replace_list", ()):
            self._visit(entry["value"], scope)
            words = readable(self._found.wording.item({**entry["value"], "alias": entry["key"]}))
            computed = entry["value"]["class"] != "COLUMN_REF"
            for table, column in self._listed(star, "REPLACE", entry["key"], pairs):
                changed[id(table), column] = replace(column, expression=words, computed=computed)
        for entry in star.get("rename_list", ()):
            for table, column in self._listed(star, "RENAME", entry["key"], pairs):
                changed[id(table), column] = replace(column, name=entry["value"], namesake=None)
        pairs = [(table, changed.get((id(table), column), column)) for table, column in pairs]
        if "expr" not in star:
            return pairs
        words = readable(self._found.wording.call(star, "columns"))
        picked = self._picked(words, star, [column for _, column in pairs])
        spelled = {sql_fold(node.get("text", "")) for node in parts_of(star["expr"])}
        self._found.name([column for column in picked if sql_fold(column.name) in spelled])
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
        token = self._found.wording.listed(name, keyword, star["query_location"])
        self._found.name([column for _, column in found], token)
        return found

    def _picked(self, words: str, star: Node, columns: list[Visible]) -> list[Visible]:
        names = [column.name for column in columns]
        picked = columns_picked(words, names, star.get("relation_name", "t"))
        if picked is None:
            self._found.complete = False
            return columns
        by_name = dict(zip(distinct_names(names), columns, strict=True))
        return [by_name[name] for name in picked if name in by_name]

    def pivot(self, node: Node, source: Scope) -> list[Visible]:
        aggregates, pivots = node.get("aggregates", []), node["pivots"]
        self._visit([aggregates, pivots], source)
        taken = {
            column
            for inner in parts_of([aggregates, pivots])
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
            kept = [column for name in node["groups"] for column in source.starred(name)[:1]]
            for column in kept:
                after = max(locations({"parts": [aggregates, pivots]}), default=0)
                self._found.name([column], self._found.wording.listed(column.name, "GROUP", after))
        labels = product(*([_label(entry) for entry in p.get("entries", ())] for p in pivots))
        return kept + [
            Visible(
                "_".join([*label, *([call["alias"]] if "alias" in call else [])]),
                f"{readable(self._found.wording.item(call)) or 'count(*)'} for {', '.join(label)}",
            )
            for label in labels
            for call in aggregates or [{}]
        ]

    def _columns_of(self, node: Node, scope: Scope) -> list[Visible]:
        if node.get("class") == "STAR":
            return [column for _, column in self.star(node, scope)]
        found = scope.find(node["column_names"]) if "column_names" in node else None
        return [found.column] if found and found.column else []


def parts_of(tree: Any) -> Iterator[Node]:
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


def star_in(item: Node) -> Node | None:
    """The star that makes an entry of a select list stand for several columns."""
    if item["class"] == "STAR":
        return item
    nodes = list(parts_of(item))
    if any(node.get("type") == "OPERATOR_UNPACK" for node in nodes):
        return None
    filters = any(node.get("function_name") in _STAR_FILTERS for node in nodes)
    stars = (node for node in nodes if node.get("class") == "STAR")
    return next((star for star in stars if star["columns"] or filters), None)


def _label(entry: Node) -> str:
    texts = (node["text"] for node in parts_of(entry) if "text" in node)
    return str(entry.get("alias") or "_".join(texts))


def _filled(alias: str, pattern: str, name: str) -> str:
    """The name that `COLUMNS(pattern) AS "x_\\1"` gives to a column."""
    with suppress(re.error, IndexError):
        if match := re.search(pattern, name):
            return re.sub(r"\\(\d)", lambda n: match[int(n[1])] if n[1] != "0" else name, alias)
    return alias
