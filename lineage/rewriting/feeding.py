"""From the wanted rows of a FROM to the rows of each source and subquery that fed them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from lineage.rewriting import trees
from lineage.rewriting.correlation import Correlation, correlate
from lineage.rewriting.scopes import UNKNOWN, Scope, Wanted
from lineage.rewriting.sources import Carried, Source, columns_read, joined
from lineage.rewriting.writing import UntraceableError
from store.sql.guard import Node
from store.sql.text import sql_fold

_BLANK = "An empty row cannot be told from a row that an outer join did not find."
_COMPARED = "A subquery is compared with a total or a window, so all its rows are included."


class Feeds:
    """Says which columns a SELECT must carry, and then follows them."""

    def __init__(self, scope: Scope, block: Node, sources: list[Source]) -> None:
        self._scope, self._block, self._sources = scope, block, sources
        self.carried = Carried(scope)
        self._followers: list[Callable[[str], None]] = []
        self._constant: list[Node] = []
        for index, source in enumerate(sources):
            if source.reads_rows:
                self._add_source(source, sources[:index])
        for query, compared in self._subqueries():
            if scope.writer.datasets_under(query):
                try:
                    self._add_subquery(query, compared)
                except UntraceableError:
                    scope.doubt(UNKNOWN, whole=query)

    def follow(self, rows: str, results: str) -> None:
        """`rows` has the carried columns. A total of no rows is in `results` alone."""
        for follower in self._followers:
            follower(rows)
        for query in self._constant:
            any_row = self._scope.step(f"SELECT true WHERE EXISTS (FROM {results})")
            self._scope.queries.append((query, Wanted(any_row)))

    def _add_source(self, source: Source, before: list[Source]) -> None:
        scope, node = self._scope, source.node
        for position, dataset in source.positions.items():
            self._followers.append(partial(self._by_position, dataset, self.carried.add(position)))
        if not source.positions and scope.writer.datasets_under(node):
            mark = source.mark and self.carried.add(source.mark)
            query = node["subquery"]["node"] if node["type"] == "SUBQUERY" else node
            correlation = Correlation({})
            if before and node["type"] == "SUBQUERY":
                correlation = correlate(scope, query, before, self.carried)
            read = columns_read(self._block, source)
            values = {index: self.carried.add(source.column(index)) for index in read}
            self._followers.append(
                partial(self._by_value, source, query, correlation, values, mark)
            )

    def _by_position(self, dataset: str, position: str, rows: str) -> None:
        found = f"SELECT {position} FROM {rows} WHERE {position} IS NOT NULL"
        self._scope.findings.append((dataset, found))

    def _by_value(
        self,
        source: Source,
        query: Node,
        correlation: Correlation,
        values: dict[int, str],
        mark: str | None,
        rows: str,
    ) -> None:
        scope, rows = correlation.enter(self._scope, rows)
        items = [f"{name} AS {scope.writer.output(index)}" for index, name in values.items()]
        step = scope.step(
            f"SELECT DISTINCT {', '.join(items) or 'true'} FROM {rows} WHERE {mark or 'true'}"
        )
        certain = bool(mark) or all(
            node.get("join_type", "INNER") in ("INNER", "SEMI", "ANTI")
            and node.get("ref_type") != "POSITIONAL"
            for node in joined(self._block["from_table"])
        )
        if not certain:
            whole = scope.writer.sql(trees.select(source.node))
            blank = "WHERE COLUMNS(*) IS NULL"
            scope.doubt(_BLANK, f"FROM {step} {blank} AND EXISTS (FROM ({whole}) {blank})")
        types = {index: source.heading.types[index] for index in values}
        scope.queries.append((query, Wanted(step, types, certain)))

    def _subqueries(self) -> Iterator[tuple[Node, list[Node]]]:
        """Each subquery, with what IN looks for in it. A semi join is one in other words."""
        for node in trees.of_class(self._block, "SUBQUERY"):
            is_in = node["subquery_type"] == "ANY" and node["comparison_type"] == "COMPARE_EQUAL"
            yield node["subquery"]["node"], [node["child"]] if is_in else []
        for join in joined(self._block["from_table"]):
            if join.get("join_type") != "SEMI":
                continue
            if join["ref_type"] not in ("REGULAR", "NATURAL"):
                self._scope.doubt(UNKNOWN, whole=join["right"])
            elif "condition" in join:
                yield trees.select(join["right"]) | {"where_clause": join["condition"]}, []
            else:
                columns = [trees.column(name) for name in self._shared(join)]
                yield trees.select(join["right"], *columns), columns

    def _shared(self, join: Node) -> list[str]:
        if "using_columns" in join:
            return list(join["using_columns"])
        left, right = (
            self._scope.heading(self._scope.writer.sql(trees.select(join[side]))).names
            for side in ("left", "right")
        )
        return [name for name in left if sql_fold(name) in map(sql_fold, right)]

    def _add_subquery(self, query: Node, compared: list[Node]) -> None:
        scope = self._scope
        correlation = correlate(scope, query, self._sources, self.carried)
        if trees.aggregates(compared) or trees.of_class(compared, "WINDOW"):
            scope.doubt(_COMPARED)
            compared = []
        if len(compared) == 1 and trees.called(compared[0]) == "row":
            compared = [argument["expression"] for argument in compared[0]["arguments"]]
        sought = [self.carried.add(scope.writer.expression_sql(each)) for each in compared]
        if not sought and not correlation.columns:
            self._constant.append(query)
        elif self._runs_for_subtotals(query):
            raise UntraceableError("a subquery that sees nulls where the grouped rows have values")
        else:
            self._followers.append(partial(self._consulted, query, correlation, sought))

    def _runs_for_subtotals(self, query: Node) -> bool:
        after_grouping = trees.without(self._block, "from_table", "where_clause")
        return len(self._block.get("group_sets", ())) > 1 and any(
            node["subquery"]["node"] is query for node in trees.of_class(after_grouping, "SUBQUERY")
        )

    def _consulted(
        self, query: Node, correlation: Correlation, sought: list[str], rows: str
    ) -> None:
        scope, outer = correlation.enter(self._scope, rows)
        wanted = _found_by_in(scope, query, sought, outer) if sought else scope.everything()
        scope.queries.append((query, wanted))


def _found_by_in(scope: Scope, query: Node, sought: list[str], outer: str) -> Wanted:
    """The rows that IN found or, where it gave null, the rows that left it undecided."""
    rows, heading = scope.result(scope.writer.sql(query))
    names = scope.writer.outputs(range(len(heading.names)))
    own, others = ", ".join(names), ", ".join(sought)
    undecided = scope.step(f"FROM {outer} WHERE (({others}) IN (FROM {rows})) IS NULL")
    step = scope.step(
        f"SELECT DISTINCT {own} FROM {rows} WHERE ({own}) IN (SELECT {others} FROM {outer}) "
        f"OR ({_any_null(names)} AND EXISTS (FROM {undecided})) "
        f"OR EXISTS (FROM {undecided} WHERE {_any_null(sought)})"
    )
    return Wanted(step, dict(enumerate(heading.types)), certain=True)


def _any_null(names: list[str]) -> str:
    return f"({' OR '.join(f'{name} IS NULL' for name in names)})"
