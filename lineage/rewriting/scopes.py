"""The tracing statement as it grows: its steps, and the rows that are still to be followed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from lineage.rewriting.writing import Heading, Writer
from store.sql.guard import Node

UNKNOWN = "A part of the SQL cannot be followed row by row, so all the rows it reads are included."
NOT_REPRODUCED = "Running the SQL again gave other rows, so all the rows it reads are included."


@dataclass(frozen=True, slots=True)
class Wanted:
    """Some rows of a query, known by their values: those that agree with a row of a step."""

    step: str
    # The output columns that the step has, by index, with their types. With none, a single row
    # in the step stands for every row of the query.
    types: Mapping[int, str] = field(default_factory=dict)
    # Each of them was seen in the query's result, so missing one is a cause for doubt.
    certain: bool = False


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why the answer is only a superset, and the datasets that must then be taken whole."""

    reason: str
    datasets: frozenset[str] = frozenset()


@dataclass(eq=False)
class Scope:
    """Steps that run once, or (in a correlated subquery) once for each row of `outer`."""

    writer: Writer
    parent: Scope | None = None
    outer: str = ""
    # The names that enclosing queries give a meaning to.
    exposed: frozenset[str] = frozenset()
    steps: dict[str, str] = field(default_factory=dict)
    # Still to follow: rows of queries, rows of CTEs, and scopes inside this one.
    queries: list[tuple[Node, Wanted]] = field(default_factory=list)
    ctes: dict[str, list[Wanted]] = field(default_factory=dict)
    inner: list[Scope] = field(default_factory=list)
    # Queries for a dataset's positions, or for any row at all if a doubt holds.
    findings: list[tuple[str | Doubt, str]] = field(default_factory=list)

    def step(self, sql: str, *, once: bool = False) -> str:
        """Names a query. With `once`, all its readers see the same run of it."""
        name = self.writer.name()
        self.steps[name] = f"{'MATERIALIZED ' if once else ''}({sql})"
        return name

    def everything(self) -> Wanted:
        return Wanted(self.step("SELECT true"))

    def doubt(self, reason: str, rows: str = "SELECT true", whole: Node | None = None) -> None:
        """If there are any `rows`, the answer is a superset, with all that `whole` reads."""
        datasets = self.writer.datasets_under(whole) if whole else frozenset()
        self.findings.append((Doubt(reason, datasets), f"SELECT 0 WHERE EXISTS ({rows})"))

    def complete(self, sql: str) -> str:
        """A query with the steps that it needs."""
        return _with(self.steps, sql, self.writer.prefix)

    def lifted(self, sql: str) -> str:
        """A query of this scope as one of its parent's: its rows for all the outer rows."""
        if not self.outer:
            return self.complete(sql)
        name = self.writer.name()
        return f"SELECT {name}.* FROM {self.outer}, LATERAL ({self.complete(sql)}) {name}"

    def heading(self, sql: str) -> Heading:
        if self.parent:
            return self.parent.heading(self.lifted(sql))
        steps = self.writer.stand_ins | self.steps
        return self.writer.heading(_with(steps, sql, self.writer.prefix))

    def agreement(self, wanted: Wanted, types: Sequence[str]) -> str:
        """The condition that a row `r`, with columns of these types, is the wanted row `w`."""
        tests = []
        for index, type_ in wanted.types.items():
            name = self.writer.output(index)
            own = f"r.{name}" if types[index] == type_ else f"TRY_CAST(r.{name} AS {type_})"
            pair = [own, f"w.{name}"]
            tests.append(
                " IS NOT DISTINCT FROM ".join(map(_steady, pair) if type_ == "DOUBLE" else pair)
            )
        return " AND ".join(tests) or "true"

    def matching(
        self, rows: str, types: Sequence[str], wanted: Wanted, keep: Iterable[str], query: Node
    ) -> str:
        """A step with the columns `keep` of the wanted ones among `rows`, which `query` gave."""
        kept = "".join(f", r.{name}" for name in keep)
        agree, found = self.agreement(wanted, types), self.writer.name()
        if not wanted.certain or self.parent:
            return self.step(
                f"SELECT true {found}{kept} FROM {rows} r SEMI JOIN {wanted.step} w ON {agree}"
            )
        pairs = self.step(
            f"SELECT {found}{kept} FROM {wanted.step} w "
            f"LEFT JOIN (SELECT *, true {found} FROM {rows}) r ON {agree}",
            once=True,
        )
        self.doubt(NOT_REPRODUCED, f"FROM {pairs} WHERE {found} IS NULL", query)
        return self.step(f"FROM {pairs} WHERE {found}")

    def result(self, sql: str) -> tuple[str, Heading]:
        """A step with a query's rows, its columns named by their index."""
        heading = self.heading(sql)
        names = self.writer.outputs(range(len(heading.names)))
        return self.step(f"FROM ({sql}) {self.writer.name()}({', '.join(names)})"), heading

    def in_full(self, query: Node, wanted: Wanted) -> tuple[Wanted, Heading]:
        """The same rows, known by all their columns in the query's own types."""
        rows, heading = self.result(self.writer.sql(query))
        names = self.writer.outputs(range(len(heading.names)))
        found = self.matching(rows, heading.types, wanted, names, query)
        step = self.step(f"SELECT DISTINCT {', '.join(names)} FROM {found}")
        return Wanted(step, dict(enumerate(heading.types))), heading


def same(names: Iterable[str]) -> str:
    """The condition that the rows `r` and `w` have the same values in these columns."""
    return " AND ".join(f"r.{name} IS NOT DISTINCT FROM w.{name}" for name in names) or "true"


def _steady(value: str) -> str:
    """A float at the 12 significant digits that the store keeps."""
    scale = f"pow(10, 11 - floor(log10(abs({value}))))"
    return (
        f"(CASE WHEN abs({value}) BETWEEN 1e-290 AND 1e300 "
        f"THEN round({value} * {scale}) / {scale} ELSE {value} END)"
    )


def _with(steps: dict[str, str], sql: str, prefix: str) -> str:
    name = re.compile(rf"{prefix}\w+")
    needed, used = set(name.findall(sql)), []
    for step in reversed(steps):
        if step in needed:
            needed.update(name.findall(steps[step]))
            used.append(f"{step} AS {steps[step]}")
    return f"WITH {', '.join(reversed(used))} SELECT * FROM ({sql})" if used else sql
