"""What can be said of a statement from its tree alone."""

from __future__ import annotations

from collections.abc import Iterator

from lineage.analysis.reproducing import CLOCK_WORDS, SAMPLE, changing_call
from lineage.rewriting import trees
from store.sql.guard import Node
from store.sql.text import sql_fold

_CHANGES = "The SQL can give other rows each time, so all the rows it reads are included."
_RANKS = ("row_number", "rank", "dense_rank")


def why_it_changes(tree: Node) -> Iterator[str]:
    """Why a second run cannot show what the first one did."""
    for node in trees.nodes(tree):
        parts = node.get("column_names", ())
        word = sql_fold(parts[0]) if len(parts) == 1 else ""
        name = word if word in CLOCK_WORDS else trees.called(node)
        reason = changing_call(name, len(node.get("arguments", ())))
        if reason := SAMPLE if "sample" in node else reason:
            yield f"{_CHANGES} {reason}"


def merges(tree: Node) -> bool:
    return any(map(_merges, _making_rows(tree)))


def joins(tree: Node) -> bool:
    """Whether a row of the result may be made of rows of several inputs, side by side."""
    return any(
        node["type"] == "JOIN" and node["join_type"] not in ("SEMI", "ANTI")
        for node in _making_rows(tree)
    )


def deduplicates(tree: Node) -> bool:
    queries = list(_making_rows(tree))
    blocks = [query for query in queries if query["type"] == "SELECT_NODE"]
    ranks = {
        sql_fold(item.get("alias", ""))
        for block in blocks
        for item in block["select_list"]
        if trees.called(item) in _RANKS
    }
    return any(
        trees.modifier(query, "DISTINCT")
        or query.get("setop_all") is False
        or _keeps_the_first([query.get("qualify"), query.get("where_clause")], ranks)
        for query in queries
    )


def may_pick_otherwise(tree: Node) -> bool:
    """Whether a tie could put other rows behind a key than the first run did."""
    outermost = {id(node) for node in trees.own_nodes(tree)}
    return any(
        _joins_by_order(node) or (_picks_by_order(node) and id(node) not in outermost)
        for node in trees.nodes(tree)
    )


def may_not_rebuild(tree: Node) -> bool:
    """Whether the traced rows alone might give other rows than they did among the rest.

    A step that depends on which rows are absent can make new rows of a partial input. Those do
    no harm unless a second such step counts them.
    """
    return sum(map(_dependence_on_absent_rows, trees.nodes(tree))) > 1


def _dependence_on_absent_rows(node: Node) -> int:
    if node.get("ref_type") == "POSITIONAL" or node.get("type") == "RECURSIVE_CTE_NODE":
        return 2
    return int(
        _merges(node)
        or _picks_by_order(node)
        or _joins_by_order(node)
        or node.get("class") == "SUBQUERY"
        or node.get("setop_type") == "EXCEPT"
        or node.get("join_type", "INNER") not in ("INNER", "SEMI")
    )


def _picks_by_order(node: Node) -> bool:
    limits = node.get("type") == "LIMIT_MODIFIER"
    return limits or node.get("class") == "WINDOW" or "distinct_on_targets" in node


def _joins_by_order(node: Node) -> bool:
    return node.get("ref_type", "REGULAR") not in ("REGULAR", "NATURAL", "CROSS")


def _merges(node: Node) -> bool:
    if node.get("type") == "PIVOT":
        return "unpivot_names" not in node
    return node.get("type") == "SELECT_NODE" and trees.groups(node)


def _making_rows(tree: Node) -> Iterator[Node]:
    """The queries whose rows become the result's, unlike those that an expression consults."""
    entries = [e for node in trees.nodes(tree) for e in node.get("cte_map", {}).get("map", ())]
    ctes: dict[str, list[Node]] = {}
    for entry in entries:
        ctes.setdefault(sql_fold(entry["key"]), []).append(entry["value"]["query_node"])
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        yield node
        only_tested = node.get("join_type") in ("SEMI", "ANTI")
        parts = ("left",) if only_tested else ("from_table", "source", "left", "right")
        waiting += [node[part] for part in parts if part in node]
        waiting += node.get("children", [])[: 1 if node.get("setop_type") == "EXCEPT" else None]
        if "subquery" in node:
            waiting.append(node["subquery"]["node"])
        waiting += ctes.pop(sql_fold(node.get("table_name", "")), [])


def _keeps_the_first(conditions: list[Node | None], ranks: set[str]) -> bool:
    for test in trees.of_class(conditions, "COMPARISON"):
        sides = [test["left"], test["right"]]
        ranked = any(
            trees.called(side) in _RANKS or sql_fold(side.get("column_names", ["."])[-1]) in ranks
            for side in sides
        )
        bounds = {(test["type"], side.get("literal", {}).get("text")) for side in sides}
        first = {
            ("COMPARE_EQUAL", "1"),
            ("COMPARE_LESSTHANOREQUALTO", "1"),
            ("COMPARE_LESSTHAN", "2"),
        }
        if ranked and bounds & first:
            return True
    return False
