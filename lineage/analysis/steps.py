"""The operators that take one input: what each does to its columns, keys and order."""

from __future__ import annotations

from collections.abc import Callable

from lineage.analysis import reproducing
from lineage.analysis.expressions import called, function_name
from lineage.analysis.usage import Usage, present, projected
from lineage.analysis.values import Level, Relation, Value, combined, computed, identities, one_of
from store.sql.guard import Node


def _projection(node: Node, rows: Relation, usage: Usage) -> Relation:
    rows.values = usage.values(node["expressions"], rows)
    rows.dependencies.append((rows.row, identities(rows.values)))
    return rows


def _filter(node: Node, rows: Relation, usage: Usage) -> Relation:
    for pair in usage.equalities(node["expressions"], rows, "filter"):
        rows.equate(*pair)
    rows.values = projected(rows.values, node.get("projection_map"))
    return rows


def _order(node: Node, rows: Relation, usage: Usage) -> Relation:
    rows.sorted_by = tuple(usage.ordering(node["orders"], rows))
    rows.values = projected(rows.values, node.get("projections"))
    return rows


def _limit(node: Node, rows: Relation, usage: Usage) -> Relation:
    limit, offset = node["limit_val"], node["offset_val"]
    usage.values((n["expression"] for n in (limit, offset) if "expression" in n), rows, "filter")
    count = limit["constant_integer"] if limit["type"] == "CONSTANT_VALUE" else None
    if count != 0:
        rows.pick(rows.sorted_by, reproducing.LIMIT)
    if count == 1:
        rows.dependencies.append((frozenset(), rows.row))
    return rows


def _distinct(node: Node, rows: Relation, usage: Usage) -> Relation:
    targets = usage.values(node["distinct_targets"], rows, "group")
    order = usage.ordering(node.get("order_by", {}).get("orders", ()), rows)
    if node["distinct_type"] == "DISTINCT_ON":
        rows.pick(targets + order, reproducing.DISTINCT_ON)
    return _grouped(rows, rows.values, targets)


def _aggregate(node: Node, rows: Relation, usage: Usage) -> Relation:
    groups = usage.values(node["groups"], rows, "group")
    # DuckDB's own aggregates, which evaluate a subquery, have no index for GROUPING().
    written = node["groupings_index"] < 2**32
    results = [_call(usage, call, rows, groups, written) for call in node["expressions"]]
    levels = [
        combined([groups[n] for n in positions], Level.AGGREGATED)
        for positions in node["grouping_functions"]
    ]
    for index, values in (("group", groups), ("aggregate", results), ("groupings", levels)):
        usage.evaluator.by_operator[node[f"{index}_index"]] = values
    if len(node["grouping_sets"]) > 1:
        return Relation.of([value.fresh() for value in groups + results + levels])
    return _grouped(rows, groups + results + levels, groups)


def _call(usage: Usage, call: Node, rows: Relation, groups: list[Value], written: bool) -> Value:
    """An aggregate or a window function. Only its arguments flow into it."""
    arguments = usage.values(call["children"], rows)
    if not written:
        return called(call, arguments, Level.COMPUTED)
    usage.values(present(call, "filter", "filter_expr"), rows, "filter")
    usage.values(present(call, "start_expr", "end_expr"), rows, "order")
    orders = [*call.get("order_bys", call).get("orders", ()), *call.get("arg_orders", ())]
    placed_by = groups + usage.ordering(orders, rows)
    result = called(call, arguments, Level.AGGREGATED)
    doubt = reproducing.order_doubt(function_name(call), call, arguments, placed_by, rows)
    return result.doubted(doubt) if doubt else result


def _window(node: Node, rows: Relation, usage: Usage) -> Relation:
    results = []
    for call in node["expressions"]:
        partitions = usage.values(call["partitions"], rows, "group")
        if call["alias"] == "limit_rownum":  # A LIMIT in a correlated subquery.
            rows.pick(partitions + usage.ordering(call["orders"], rows), reproducing.LIMIT)
            result = Value(Level.COMPUTED)
        elif node["children"][0].get("source_ordinality") == "WITH_ORDINALITY":
            result = computed(rows.values)
        else:
            result = _call(usage, call, rows, partitions, written=True)
        if function_name(call) == "row_number":
            rows.dependencies.append((identities([*partitions, result]), rows.row))
        results.append(result)
    usage.evaluator.by_operator[node["window_index"]] = results
    rows.append(results)
    rows.sorted_by = ()
    return rows


def _unnest(node: Node, rows: Relation, usage: Usage) -> Relation:
    elements = usage.values(node["expressions"], rows)
    usage.evaluator.by_operator[node["unnest_index"]] = elements
    rows.row |= {object()}
    rows.append(elements)
    return rows


def _sample(node: Node, rows: Relation, usage: Usage) -> Relation:
    usage.doubts.add(reproducing.SAMPLE)
    return rows


def _values_list(node: Node, rows: Relation, usage: Usage) -> Relation:
    listed = [usage.values(row, rows) for row in node["expressions"]]
    return Relation.of([one_of(column, Level.CONSTANT) for column in zip(*listed, strict=True)])


def _grouped(rows: Relation, values: list[Value], groups: list[Value]) -> Relation:
    result = Relation.of(values, [groups])
    result.dependencies += rows.dependencies
    return result


STEPS: dict[str, Callable[[Node, Relation, Usage], Relation]] = {
    "PROJECTION": _projection,
    "FILTER": _filter,
    "ORDER_BY": _order,
    "LIMIT": _limit,
    "SAMPLE": _sample,
    "DISTINCT": _distinct,
    "AGGREGATE_AND_GROUP_BY": _aggregate,
    "WINDOW": _window,
    "UNNEST": _unnest,
    "EXPRESSION_GET": _values_list,
}
