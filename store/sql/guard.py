"""The first guard: an allow-list over the tree that DuckDB's own parser made of a statement."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from store.sql.messages import Source
from store.sql.text import quote, sql_fold

Node = dict[str, Any]

ONLY_QUERIES = "Only a query that reads datasets is allowed here. Start with SELECT, WITH or FROM."

_CLAUSES = {
    *("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"),
    *("BASE_TABLE", "SUBQUERY", "JOIN", "TABLE_FUNCTION", "EXPRESSION_LIST", "EMPTY"),
    *("PIVOT", "SHOW_REF"),
    *("ORDER_MODIFIER", "DISTINCT_MODIFIER", "LIMIT_MODIFIER", "LIMIT_PERCENT_MODIFIER"),
    *("ORDER_DEFAULT", "ASCENDING", "DESCENDING"),
}
_EXPRESSIONS = {
    *("BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION"),
    *("CONSTANT", "FUNCTION", "LAMBDA", "OPERATOR", "POSITIONAL_REFERENCE", "STAR", "SUBQUERY"),
    *("TYPE", "WINDOW"),
}
TABLE_FUNCTIONS = ("range", "generate_series", "unnest", "repeat", "json_each", "json_tree")
# The built-in functions that do more than compute on their arguments. No others can be loaded.
_ENGINE_FUNCTIONS = re.compile(
    r"__internal_.*|pg_(?!typeof$|size_pretty$).*|has_.*_privilege|inet_.*|.*_description"
    r"|current_(catalog|connection_id|database|query|query_id|schemas?|setting|transaction_id)"
    r"|json_(de)?serialize_.*|currval|nextval|setval|setseed|txid_current|getvariable"
    r"|format_type|get_block_size|in_search_path|index_key|parse_duckdb_log_message"
    r"|sleep_ms|stats|vector_type|write_log"
)


def walk(tree: Node | list[Any]) -> Iterator[tuple[Node, frozenset[str]]]:
    """Every node from the top down, with the folded names of the CTEs that it can see."""
    stack: list[tuple[Any, frozenset[str]]] = [(tree, frozenset())]
    while stack:
        node, ctes = stack.pop()
        if isinstance(node, list):
            stack += [(item, ctes) for item in reversed(node) if isinstance(item, dict | list)]
            continue
        yield node, ctes
        below = []
        for cte in node.get("cte_map", {}).get("map", ()):
            below.append((cte["value"], ctes))
            ctes |= {sql_fold(cte["key"])}
        for key, child in node.items():
            if key == "right" and node["type"] == "RECURSIVE_CTE_NODE":
                below.append((child, ctes | {sql_fold(node["cte_name"])}))
            elif key != "cte_map" and isinstance(child, dict | list):
                below.append((child, ctes))
        stack += reversed(below)


def dataset_named(node: Node, ctes: frozenset[str]) -> str | None:
    """The dataset that a node reads, if it is a table's name and no CTE has taken that name."""
    if node.get("type") != "BASE_TABLE":
        return None
    *schema, name = node["qualified_name"]["path"]
    is_cte = sql_fold(name) in ctes and [sql_fold(part) for part in schema] in ([], ["recurring"])
    return None if is_cte else str(name)


def check(tree: Node, source: Source) -> list[str]:
    """Refuses all but a query over datasets, and gives their names as written, in order."""
    named = []
    for node, ctes in walk(tree):
        name = dataset_named(node, ctes)
        if problem := _problem(node) if name is None else _dataset_problem(node):
            raise source.error(problem, node.get("query_location"))
        if name is not None:
            named.append((node.get("query_location", 0), name))
    return list(dict.fromkeys(name for _, name in sorted(named)))


def _dataset_problem(node: Node) -> str | None:
    path = node["qualified_name"]["path"]
    if [sql_fold(part) for part in path[:-1]] not in ([], ["main"]):
        name = ".".join(path)
        return (
            f"Only datasets can be read, and {name} is not the name of one. "
            f"If a dataset's name has a dot in it, write it in double quotes: {quote(name)}."
        )
    if "at_clause" in node:
        return "AT is not available in SQL. Choose the version or the time beside the statement."
    return None


def _problem(node: Node) -> str | None:
    if "class" in node:
        return _expression_problem(node)
    kind = node.get("type")
    if isinstance(kind, str) and kind not in _CLAUSES:
        return ONLY_QUERIES
    if kind == "SHOW_REF" and "query" not in node:
        return "SHOW is not available. To see a dataset's columns, write DESCRIBE and its name."
    if kind == "TABLE_FUNCTION":
        name = sql_fold(node["function"].get("function_name", ""))
        if name not in TABLE_FUNCTIONS:
            return (
                f"{name}() is not allowed: a statement reads only datasets, never files, the "
                f"network or the engine. After FROM, name a dataset or one of "
                f"{', '.join(TABLE_FUNCTIONS)}."
            )
    return None


def _expression_problem(node: Node) -> str | None:
    if node["class"] == "PARAMETER":
        return "A statement cannot have parameters such as ? or $1. Write the value in its place."
    if node["class"] not in _EXPRESSIONS:
        return f"{node['class']} cannot be used in a query."
    name = sql_fold(node.get("function_name", ""))
    if _ENGINE_FUNCTIONS.fullmatch(name):
        return f"{name}() is not allowed: only functions that compute on their arguments are."
    return None
