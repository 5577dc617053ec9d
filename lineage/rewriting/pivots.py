"""Back through PIVOT and UNPIVOT."""

from __future__ import annotations

from collections.abc import Mapping

from lineage.rewriting import trees
from lineage.rewriting.scopes import Scope, Wanted
from lineage.rewriting.writing import Heading, UntraceableError, Writer
from store.sql import TableFiles, literal, quote, run
from store.sql.guard import Node
from store.sql.text import sql_fold

_STAND_IN = {"kind": "STRING", "text": "?"}


def fill_lists(writer: Writer, tree: Node, files: Mapping[str, TableFiles]) -> None:
    """Gives each PIVOT that takes its columns from the data the list that DuckDB finds for it."""
    for pivot in (node for node in trees.nodes(tree) if node.get("type") == "PIVOT"):
        fill_lists(writer, pivot["source"], files)
        for on in pivot.get("pivots", ()):
            written = [entry.get("star_expr", {}).get("literal") for entry in on["entries"]]
            if written != [_STAND_IN]:
                continue
            ctes = {"map": [{"key": name, "value": cte} for name, cte in writer.ctes.items()]}
            values = writer.sql(
                trees.select(pivot["source"], *on["pivot_expressions"]) | {"cte_map": ctes}
            )
            found = run(
                f"SELECT DISTINCT v::VARCHAR FROM ({values}) t(v) WHERE v IS NOT NULL ORDER BY 1",
                files,
            )
            listed = writer.query(f"SELECT {', '.join(map(literal, found.to_series()))}")
            on["entries"] = [{"star_expr": value} for value in listed["select_list"]]


def follow_pivot(scope: Scope, pivot: Node, wanted: Wanted) -> None:
    pivot = trees.without(pivot, "column_name_alias")
    if trees.of_class(list(trees.without(pivot, "source").values()), "SUBQUERY"):
        raise UntraceableError("a subquery inside a pivot")
    source = trees.select(pivot["source"])
    heading = scope.heading(scope.writer.sql(source))
    follow = _unpivoted if "unpivot_names" in pivot else _grouped
    scope.queries.append((source, follow(scope, pivot, heading, wanted)))


def _group_columns(pivot: Node, source: Heading) -> list[int]:
    """The source's columns that a PIVOT groups by, which its result starts with."""
    names = [sql_fold(name) for name in source.names]
    if "groups" in pivot:
        return [names.index(sql_fold(name)) for name in pivot["groups"]]
    on = [each["pivot_expressions"] for each in pivot.get("pivots", ())]
    used = {parts[-1] for parts in trees.references([pivot.get("aggregates", []), on])}
    return [index for index, name in enumerate(names) if name not in used]


def _grouped(scope: Scope, pivot: Node, source: Heading, wanted: Wanted) -> Wanted:
    output = scope.writer.output
    rows, _ = scope.in_full(trees.select(pivot), wanted)
    groups = _group_columns(pivot, source)
    items = ", ".join(f"{output(place)} AS {output(index)}" for place, index in enumerate(groups))
    step = scope.step(f"SELECT DISTINCT {items or 'true'} FROM {rows.step}")
    return Wanted(step, {index: source.types[index] for index in groups}, bool(groups))


def _unpivoted(scope: Scope, pivot: Node, source: Heading, wanted: Wanted) -> Wanted:
    """Each row of the source takes a copy of itself through the UNPIVOT."""
    writer = scope.writer
    result = scope.heading(writer.sql(trees.select(pivot)))
    [on] = pivot["pivots"]
    kept = result.names[: -len(pivot["unpivot_names"]) - 1]
    if trees.of_class(on, "STAR"):
        turned = [name for name in source.names if name not in kept]
        on = on | {"entries": [{"star_expr": trees.column(name)} for name in turned]}
    copy, outputs = writer.name(), writer.outputs(range(len(result.names)))
    fields = ", ".join(f"{writer.output(i)} := {quote(n)}" for i, n in enumerate(source.names))
    whole = writer.sql(trees.select(pivot["source"]))
    copied = writer.query(f"SELECT struct_pack({fields}) AS {copy}, * FROM ({whole})")
    sql = writer.sql(trees.select(pivot | {"source": trees.subquery(copied), "pivots": [on]}))
    rows = scope.step(f"FROM ({sql}) {writer.name()}({copy}, {', '.join(outputs)})")
    found = scope.matching(rows, result.types, wanted, [copy], pivot)
    step = scope.step(f"SELECT DISTINCT {copy}.* FROM {found}")
    return Wanted(step, dict(enumerate(source.types)), certain=True)
