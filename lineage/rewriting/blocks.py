"""Back through one SELECT: from wanted rows of its result to the rows of its FROM."""

from __future__ import annotations

from lineage.rewriting import trees
from lineage.rewriting.feeding import Feeds
from lineage.rewriting.picking import Picking
from lineage.rewriting.scopes import Scope, Wanted, same
from lineage.rewriting.sources import find_sources, marked
from lineage.rewriting.windows import reach
from lineage.rewriting.writing import UntraceableError
from store.sql.guard import Node


def follow_select(scope: Scope, block: Node, wanted: Wanted) -> None:
    writer = scope.writer
    if not trees.picks(block):
        block = trees.without(block, "modifiers")
    sources = find_sources(scope, block)
    feeds = Feeds(scope, block, sources)
    heading = scope.heading(writer.sql(block))
    added: dict[str, Node] = {}

    def add(expression: Node) -> str:
        name = next((name for name, known in added.items() if known == expression), writer.name())
        added[name] = expression
        return name

    grouped = trees.groups(block)
    values = list(feeds.carried.names) or ["NULL"]
    names = list(feeds.carried.names.values()) or [writer.name()]
    if grouped:
        # A row is in one group, so these lists are together no longer than the input.
        fields = ", ".join(f"{name} := {sql}" for name, sql in zip(names, values, strict=True))
        values = [f"list(struct_pack({fields}))"]
    carried = [writer.name()] if grouped else names
    added |= zip(carried, writer.query(f"SELECT {', '.join(values)}")["select_list"], strict=True)
    windows = trees.of_class(block, "WINDOW")
    if windows and _drops_rows(block):
        raise UntraceableError("a window beside unnest")
    reaches = [reach(scope, window, add) for window in windows]
    qualifies = add(block["qualify"]) if "qualify" in block else "true"
    picking = Picking(scope, block, heading, add) if trees.picks(block) else None

    staged = bool(windows or picking)
    rows = _probe(scope, marked(block, sources), len(heading.names), added, once=staged)
    if staged:
        shown = scope.step(f"FROM {rows} WHERE {qualifies}")
        if picking:
            found, known_by = picking.wanted_among(shown, wanted)
        else:
            known_by = writer.outputs(wanted.types)
            found = scope.matching(shown, heading.types, wanted, known_by, block)
        flags = [writer.name()]
        is_found = f"{qualifies} AND EXISTS (FROM {found} w WHERE {same(known_by)})"
        rows = scope.step(f"SELECT *, {is_found} AS {flags[0]} FROM {rows} r")
        for each in (each for index, each in enumerate(reaches) if each not in reaches[:index]):
            rows, read = each.widen(scope, rows, flags[0])
            flags.append(read)
        results = scope.step(f"SELECT {', '.join(carried)} FROM {rows} WHERE {' OR '.join(flags)}")
    else:
        results = scope.matching(rows, heading.types, wanted, carried, block)
    members = f"SELECT unnest({carried[0]}, max_depth := 2) FROM {results}"
    feeds.follow(scope.step(members) if grouped else results, results)


def _probe(scope: Scope, block: Node, width: int, added: dict[str, Node], *, once: bool) -> str:
    """A step with the SELECT's rows before QUALIFY, DISTINCT and LIMIT, and the added columns."""
    writer = scope.writer
    items = [*block["select_list"], *(node | {"alias": name} for name, node in added.items())]
    sql = writer.sql(trees.without(block, "modifiers", "qualify") | {"select_list": items})
    if scope.heading(sql).names[width:] != list(added):
        raise UntraceableError("an added column changed the result")
    outputs = ", ".join(writer.outputs(range(width)))
    return scope.step(f"FROM ({sql}) {writer.name()}({outputs})", once=once)


def _drops_rows(block: Node) -> bool:
    """An empty list takes its row away, after the windows have read it."""
    calls = map(trees.called, trees.of_class(block["select_list"], "FUNCTION"))
    return bool({"unnest", "unlist", "generate_subscripts", "regexp_split_to_table"} & set(calls))
