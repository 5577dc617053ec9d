"""Follows wanted rows through queries of every kind, until only datasets' rows are left."""

from __future__ import annotations

from dataclasses import replace

from lineage.rewriting import trees
from lineage.rewriting.blocks import follow_select
from lineage.rewriting.pivots import follow_pivot
from lineage.rewriting.scopes import UNKNOWN, Scope, Wanted
from lineage.rewriting.writing import UntraceableError, numbered
from store.sql.guard import Node
from store.sql.text import sql_fold


def settle(scope: Scope) -> None:
    """Follows all that waits in a scope. What is wanted of CTEs outside it is left there."""
    while True:
        if scope.queries:
            query, wanted = scope.queries.pop()
            if scope.writer.datasets_under(query):
                try:
                    _follow(scope, query, wanted)
                except UntraceableError:
                    scope.doubt(UNKNOWN, whole=query)
        elif scope.inner:
            _leave(scope, scope.inner.pop())
        elif own := [name for name in scope.steps if name in scope.ctes]:
            # The last first, so that a CTE is followed once for all that read it.
            body = scope.writer.ctes[own[-1]]["query_node"]
            scope.queries += [(body, each) for each in _merged(scope, scope.ctes.pop(own[-1]))]
        else:
            return


def _leave(scope: Scope, inner: Scope) -> None:
    settle(inner)
    scope.findings += [(target, inner.lifted(sql)) for target, sql in inner.findings]
    for name, wanted in inner.ctes.items():
        for each in wanted:
            step = scope.step(f"SELECT DISTINCT * FROM ({inner.lifted(f'FROM {each.step}')})")
            scope.ctes.setdefault(name, []).append(replace(each, step=step))


def _merged(scope: Scope, wanted: list[Wanted]) -> list[Wanted]:
    alike: dict[tuple[object, ...], list[Wanted]] = {}
    for each in wanted:
        alike.setdefault((each.certain, *each.types.items()), []).append(each)
    return [
        replace(group[0], step=scope.step(" UNION ".join(f"FROM {each.step}" for each in group)))
        for group in alike.values()
    ]


def _follow(scope: Scope, query: Node, wanted: Wanted) -> None:
    for entry in query.get("cte_map", {}).get("map", ()):
        alone = trees.select(trees.table(entry["key"])) | {"cte_map": {"map": [entry]}}
        scope.steps[entry["key"]] = f"({scope.writer.sql(alone)})"
    query = query | {"cte_map": {}} if "cte_map" in query else query
    match query["type"]:
        case "SELECT_NODE":
            follow_select(scope, query, wanted)
        case "SET_OPERATION_NODE" if trees.picks(query):
            whole = trees.subquery(trees.without(query, "modifiers"))
            follow_select(scope, trees.select(whole) | {"modifiers": query["modifiers"]}, wanted)
        case "SET_OPERATION_NODE":
            _follow_set_operation(scope, query, wanted)
        case "RECURSIVE_CTE_NODE":
            _follow_recursion(scope, query, wanted)
        case "PIVOT":
            follow_pivot(scope, query, wanted)
        case "BASE_TABLE":
            _follow_table(scope, query, wanted)
        case other:
            raise UntraceableError(other)


def _follow_table(scope: Scope, node: Node, wanted: Wanted) -> None:
    writer, name = scope.writer, node["table_name"]
    if name in writer.ctes:
        scope.ctes.setdefault(name, []).append(wanted)
        return
    rows, heading = scope.result(f"FROM {numbered(name)}")
    position = writer.output(len(heading.names) - 1)
    found = scope.matching(rows, heading.types, wanted, [position], node)
    scope.findings.append((writer.datasets[name], f"SELECT {position} FROM {found}"))


def _follow_set_operation(scope: Scope, query: Node, wanted: Wanted) -> None:
    if any(node.get("class") == "COLLATE" for node in trees.nodes(scope.writer.tree)):
        raise UntraceableError("rows may be equal under a collation")
    wanted, heading = scope.in_full(query, wanted)
    children = query["children"]
    if query["setop_type"] == "EXCEPT" and not query["setop_all"]:
        children = children[:1]
    for child in children:
        by_name = query["setop_type"] == "UNION_BY_NAME"
        scope.queries.append(
            (child, _by_name(scope, child, heading.names, wanted) if by_name else wanted)
        )


def _by_name(scope: Scope, child: Node, names: list[str], wanted: Wanted) -> Wanted:
    output = scope.writer.output
    places = {sql_fold(name): place for place, name in enumerate(names)}
    own = [places[sql_fold(name)] for name in scope.heading(scope.writer.sql(child)).names]
    items = ", ".join(f"{output(place)} AS {output(index)}" for index, place in enumerate(own))
    absent = [f"{output(place)} IS NULL" for place in wanted.types if place not in own]
    step = scope.step(
        f"SELECT {items} FROM (FROM {wanted.step} WHERE {' AND '.join(absent) or 'true'})"
    )
    return Wanted(step, {index: wanted.types[place] for index, place in enumerate(own)})


def _follow_recursion(scope: Scope, query: Node, wanted: Wanted) -> None:
    """Finds the wanted rows' ancestors, and then what each of those was joined with."""
    name, turn = query["cte_name"], query["right"]
    reads = [node.get("table_name") for node in trees.own_nodes(turn)].count(name)
    if "key_targets" in query or reads != 1 or not trees.is_plain(turn):
        raise UntraceableError("a recursion whose rows depend on the others of their turn")
    itself = trees.table(name)
    wanted, _ = scope.in_full(trees.select(itself), wanted)
    ancestors = replace(wanted, step=scope.writer.name())
    # The turn is followed within the recursion, where only its demands on itself count.
    back = Scope(scope.writer, scope, exposed=scope.exposed)
    columns = [f"NULL::{type_} {scope.writer.output(i)}" for i, type_ in wanted.types.items()]
    back.steps[ancestors.step] = f"(SELECT {', '.join(columns)})"
    back.queries.append((turn, ancestors))
    settle(back)
    if len(back.ctes.get(name, ())) != 1:
        raise UntraceableError("a recursion that cannot be followed")
    parents, _ = back.in_full(trees.select(itself), back.ctes[name][0])
    del back.steps[ancestors.step]
    earlier = back.complete(f"FROM {parents.step}")
    step = scope.step(
        f"WITH RECURSIVE {ancestors.step} AS (FROM {wanted.step} UNION ({earlier})) "
        f"FROM {ancestors.step}"
    )
    forth = Scope(scope.writer, scope, exposed=scope.exposed)
    forth.queries += [(part, replace(wanted, step=step)) for part in (query["left"], turn)]
    settle(forth)
    forth.ctes.pop(name, None)
    _leave(scope, forth)
