"""What stands after FROM, and the extra columns that say which of its rows a row came from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from lineage.rewriting import trees
from lineage.rewriting.scopes import Scope
from lineage.rewriting.writing import Heading, UntraceableError, numbered
from store.sql import quote
from store.sql.guard import Node
from store.sql.text import sql_fold

_READ_ROWS = ("BASE_TABLE", "SUBQUERY", "PIVOT")
# Positions are passed up through this many queries. Each is written out where it is read, so
# CTEs that each read the one before twice would double with every level.
_PASSING_DEPTH = 4


@dataclass(frozen=True, slots=True)
class Source:
    """One table, subquery or function after FROM."""

    node: Node
    alias: str
    heading: Heading
    # The node with added columns, which are null where an outer join found no row: the positions
    # in these datasets or, if the rows must be known by their values, a `mark` that is true.
    extended: Node | None = None
    positions: Mapping[str, str] = field(default_factory=dict)
    mark: str | None = None

    @property
    def reads_rows(self) -> bool:
        return self.node["type"] in _READ_ROWS

    def column(self, index: int) -> str:
        return f"{quote(self.alias)}.{quote(self.heading.names[index])}"


class Carried:
    """Expressions over the rows of a FROM, to be taken along through the rest of the SELECT."""

    def __init__(self, scope: Scope) -> None:
        self._writer = scope.writer
        self.names: dict[str, str] = {}

    def add(self, sql: str) -> str:
        return self.names.setdefault(sql, self._writer.name())


def joined(node: Node) -> Iterator[Node]:
    """The joins and the sources whose columns a SELECT can see."""
    yield node
    if node["type"] == "JOIN":
        yield from joined(node["left"])
        if node["join_type"] not in ("SEMI", "ANTI"):
            yield from joined(node["right"])


def find_sources(scope: Scope, block: Node, depth: int = 0) -> list[Source]:
    writer = scope.writer
    leaves = [n for n in joined(block["from_table"]) if n["type"] not in ("JOIN", "EMPTY")]
    for leaf in leaves:
        leaf.setdefault("alias", trees.called(leaf.get("function", {})) or writer.name())
    can_mark = not _sees_added_columns(block, {sql_fold(leaf["alias"]) for leaf in leaves})
    sources = []
    for leaf in leaves:
        star = trees.STAR | {"relation_name": leaf["alias"]}
        alone = leaf["type"] == "BASE_TABLE"
        heading = scope.heading(
            writer.sql(trees.select(leaf if alone else block["from_table"], star))
        )
        source = Source(leaf, leaf["alias"], heading)
        can_extend = can_mark and source.reads_rows and writer.datasets_under(leaf)
        sources.append(_extended(scope, source, depth) if can_extend else source)
    return sources


def marked(block: Node, sources: list[Source]) -> Node:
    """The SELECT with each source's added columns, hidden from its stars."""
    extended = {id(source.node): source.extended for source in sources}

    def rewritten(node: Node) -> Node:
        if node["type"] == "JOIN":
            return node | {side: rewritten(node[side]) for side in ("left", "right")}
        return extended.get(id(node)) or node

    def hiding(star: Node) -> Node:
        owner = sql_fold(star.get("relation_name", ""))
        covered = [source for source in sources if owner in ("", sql_fold(source.alias))]
        added = [name for source in covered for name in (*source.positions, source.mark) if name]
        return star | {"exclude_list": [*star.get("exclude_list", ()), *added]}

    items = [hiding(item) if item["class"] == "STAR" else item for item in block["select_list"]]
    return block | {"from_table": rewritten(block["from_table"]), "select_list": items}


def columns_read(block: Node, source: Source) -> list[int]:
    """The columns that matter: rows that agree in these fare alike in the SELECT."""
    joins = [node for node in trees.own_nodes(block) if node.get("type") == "JOIN"]
    owners = {sql_fold(star.get("relation_name", "")) for star in trees.of_class(block, "STAR")}
    takes_all = (
        not source.mark
        or owners & {"", sql_fold(source.alias)}
        or any(join["ref_type"] in ("NATURAL", "POSITIONAL") for join in joins)
    )
    named = {part for parts in trees.references(block) for part in parts} | owners
    named |= {sql_fold(name) for join in joins for name in join.get("using_columns", ())}
    return [
        i for i, name in enumerate(source.heading.names) if takes_all or sql_fold(name) in named
    ]


def _extended(scope: Scope, source: Source, depth: int) -> Source:
    writer, node, added = scope.writer, source.node, scope.writer.name()
    if (name := node.get("table_name", "")) in writer.datasets:
        query = writer.query(
            f"SELECT * RENAME ({writer.position} AS {added}) FROM {numbered(name)}"
        )
        source = replace(source, positions={added: writer.datasets[name]})
    elif depth < _PASSING_DEPTH and (passing := _passing_positions(scope, node, depth + 1)):
        query, positions = passing
        source = replace(source, positions=positions)
    else:
        bare = writer.sql(trees.select(trees.without(node, "column_name_alias")))
        query = writer.query(f"SELECT *, true AS {added} FROM ({bare})")
        source = replace(source, mark=added)
    names = {"alias": source.alias, "column_name_alias": source.heading.names}
    return replace(source, extended=trees.subquery(query) | names)


def _passing_positions(scope: Scope, node: Node, depth: int) -> tuple[Node, dict[str, str]] | None:
    """A source that only filters and joins datasets, with their positions as its last columns.

    That is several times faster than finding its rows again by their values.
    """
    cte = scope.writer.ctes.get(node.get("table_name", ""), {})
    query = cte.get("query_node") or node.get("subquery", {}).get("node")
    if scope.parent or not query or not trees.is_plain(query) or query["cte_map"]:
        return None
    kinds = {join.get("join_type") for join in joined(query["from_table"])}
    if "SEMI" in kinds or trees.of_class(query, "SUBQUERY"):
        return None
    try:
        sources = find_sources(scope, query, depth)
    except UntraceableError:
        return None
    if any(not each.positions and scope.writer.datasets_under(each.node) for each in sources):
        return None
    inner = {name: dataset for each in sources for name, dataset in each.positions.items()}
    query = marked(query, sources)
    return query | {"select_list": [*query["select_list"], *map(trees.column, inner)]}, inner


def _sees_added_columns(block: Node, aliases: set[str]) -> bool:
    """Whether it takes columns by pattern, by number or as a whole row."""
    clauses = trees.without(block, "modifiers")
    plain = {id(item) for item in block["select_list"] if not item.get("columns")}
    return (
        any(id(star) not in plain for star in trees.of_class(clauses, "STAR"))
        or bool(trees.of_class(clauses, "POSITIONAL_REFERENCE"))
        or any(len(parts) == 1 and parts[0] in aliases for parts in trees.references(block))
    )
