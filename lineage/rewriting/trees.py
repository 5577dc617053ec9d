"""Reading and building the trees that DuckDB's parser makes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from store.sql.guard import Node, walk
from store.sql.text import sql_fold
from store.sql.vocabulary import aggregate_names

STAR: Node = {"class": "STAR", "type": "STAR", "columns": False}

_AGGREGATE_MACROS = {
    *("geomean", "geometric_mean", "wavg", "weighted_avg"),
    *("json_group_array", "json_group_object", "json_group_structure", "variant_group_array"),
}


def nodes(tree: Node | list[Any]) -> Iterator[Node]:
    return (node for node, _ in walk(tree))


def own_nodes(tree: Any) -> Iterator[Node]:
    """The nodes of one query, without those of the queries inside it."""
    if isinstance(tree, list):
        for item in tree:
            yield from own_nodes(item)
    elif isinstance(tree, dict):
        yield tree
        if tree.get("type") != "PIVOT":
            yield from own_nodes([v for k, v in tree.items() if k not in ("subquery", "cte_map")])


def of_class(tree: Any, class_: str) -> list[Node]:
    return [node for node in own_nodes(tree) if node.get("class") == class_]


def references(tree: Node | list[Any]) -> list[list[str]]:
    """The folded parts of every column's name, at any depth."""
    return [
        [sql_fold(part) for part in node["column_names"]]
        for node in nodes(tree)
        if node.get("class") == "COLUMN_REF"
    ]


def called(node: Node) -> str:
    return sql_fold(node.get("function_name", ""))


def aggregates(tree: Any) -> bool:
    names = {called(node) for node in of_class(tree, "FUNCTION")}
    return bool(names & _AGGREGATE_MACROS or names & aggregate_names())


def groups(block: Node) -> bool:
    """Whether a SELECT makes one row of several."""
    by_all: bool = block["aggregate_handling"] == "FORCE_AGGREGATES"
    return bool(block.get("group_sets") or "having" in block) or aggregates(block) or by_all


def modifier(query: Node, kind: str) -> Node:
    return next((m for m in query.get("modifiers", ()) if m["type"] == f"{kind}_MODIFIER"), {})


def picks(query: Node) -> bool:
    """Whether it has a DISTINCT or a LIMIT."""
    return any(each["type"] != "ORDER_MODIFIER" for each in query.get("modifiers", ()))


def is_plain(query: Node) -> bool:
    """Whether it is a SELECT that treats each row of its FROM apart from the others."""
    return query["type"] == "SELECT_NODE" and not (
        groups(query) or picks(query) or of_class(query, "WINDOW")
    )


def without(node: Node, *keys: str) -> Node:
    return {key: value for key, value in node.items() if key not in keys}


def column(*parts: str) -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": list(parts)}


def table(name: str) -> Node:
    return {"type": "BASE_TABLE", "table_name": name, "qualified_name": {"path": [name]}}


def subquery(query: Node) -> Node:
    return {"type": "SUBQUERY", "subquery": {"node": query}}


def select(source: Node, *items: Node) -> Node:
    """`SELECT items FROM source`, or `SELECT *` with no items."""
    return {
        "type": "SELECT_NODE",
        "cte_map": {},
        "select_list": list(items or [STAR]),
        "from_table": source,
        "aggregate_handling": "STANDARD_HANDLING",
    }
