"""Subqueries that read the row around them, and so are followed once for each such row."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lineage.rewriting import trees
from lineage.rewriting.scopes import Scope, same
from lineage.rewriting.sources import Carried, Source
from lineage.rewriting.writing import UntraceableError
from store.sql import quote
from store.sql.guard import Node
from store.sql.text import sql_fold

# A column as a subquery names it: `amount`, or `o` and `amount`.
Reference = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Correlation:
    """The carried column behind each name that a subquery takes from outside."""

    columns: Mapping[Reference, str]

    def enter(self, scope: Scope, rows: str) -> tuple[Scope, str]:
        """The scope to follow the subquery in, and there, the outer `rows` that it runs for."""
        if not self.columns:
            return scope, rows
        copies = {name: scope.writer.name() for name in self.columns.values()}
        own = ", ".join(f"{name} AS {copy}" for name, copy in copies.items())
        outer = scope.step(f"SELECT DISTINCT {_exposing(self.columns)}, {own} FROM {rows}")
        exposed = scope.exposed | {reference[0] for reference in self.columns}
        inner = Scope(scope.writer, scope, outer, exposed)
        scope.inner.append(inner)
        back = ", ".join(f"{copy} AS {name}" for name, copy in copies.items())
        return inner, inner.step(f"FROM {rows} r SEMI JOIN (SELECT {back}) w ON {same(copies)}")


def correlate(
    scope: Scope, query: Node, sources: Sequence[Source], carried: Carried
) -> Correlation:
    """Finds what a subquery reads of these sources, by trying which names it can do without."""
    sql = scope.writer.sql(query)
    needed = {reference: found for reference, *found in _candidates(query, sources)}

    def binds(references: Sequence[Reference]) -> bool:
        blanks = _exposing({each: f"NULL::{needed[each][1]}" for each in references}) or "true"
        try:
            scope.heading(f"SELECT 1 FROM (SELECT {blanks}), LATERAL ({sql})")
        except UntraceableError:
            return False
        return True

    # These would not be missed: a whole row would quietly lose a field, and a name would mean a
    # column of a query further out.
    bare = {parts[0] for parts in trees.references(query) if len(parts) == 1}
    kept = [each for each in needed if each[0] in scope.exposed or (each[1:] and each[0] in bare)]
    if not binds(kept):
        optional, kept = [each for each in needed if each not in kept], list(needed)
        if not binds(kept):
            raise UntraceableError("a subquery that reads more than its sources' columns")
        for reference in optional:
            if binds(fewer := [each for each in kept if each != reference]):
                kept = fewer
    return Correlation({reference: carried.add(needed[reference][0]) for reference in kept})


def _candidates(query: Node, sources: Sequence[Source]) -> Iterator[tuple[Reference, str, str]]:
    """Each name that may mean an outer column, with that column's SQL and type."""
    columns = [
        (sql_fold(source.alias), sql_fold(name), source.column(i), source.heading.types[i])
        for source in sources
        for i, name in enumerate(source.heading.names)
    ]
    for head, *rest in trees.references(query):
        qualified = [c for c in columns if c[0] == head and rest[:1] in ([], [c[1]])]
        bare = [c for c in columns if c[1] == head]
        if bare and not (qualified and rest):
            yield (head,), bare[0][2] if len(bare) == 1 else quote(head), bare[0][3]
        else:
            yield from (((alias, name), sql, type_) for alias, name, sql, type_ in qualified)


def _exposing(values: Mapping[Reference, str]) -> str:
    """A select list that gives the references their meaning: a table's alias becomes a struct."""
    items, fields = [], dict[str, list[str]]()
    for (head, *rest), value in values.items():
        if rest:
            fields.setdefault(head, []).append(f"{quote(rest[0])} := {value}")
        else:
            items.append(f"{value} AS {quote(head)}")
    items += [f"struct_pack({', '.join(each)}) AS {quote(head)}" for head, each in fields.items()]
    return ", ".join(items)
