"""The names that are visible at one place in a statement."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lineage.analysis.model import ColumnRef
from store.sql.guard import Node
from store.sql.text import sql_fold


@dataclass(frozen=True, slots=True, eq=False)
class Visible:
    """A column of a table, a CTE or a subquery."""

    name: str
    # What defines it, in the user's words.
    expression: str = ""
    computed: bool = False
    # Input columns that got here through stars alone, so that naming this one names them.
    carried: frozenset[ColumnRef] = frozenset()
    # The input column whose name it still bears, and so would lose in a rename.
    namesake: ColumnRef | None = None
    # The entry of a select list that made it.
    item: Node | None = None


@dataclass(slots=True)
class Table:
    """An entry after FROM. `dataset` is set where it goes by a dataset's own name."""

    alias: str
    columns: list[Visible]
    dataset: str | None = None
    _by_name: dict[str, Visible] = field(init=False)

    def __post_init__(self) -> None:
        self._by_name = {sql_fold(column.name): column for column in reversed(self.columns)}

    def column(self, name: str) -> Visible | None:
        return self._by_name.get(sql_fold(name))


@dataclass(frozen=True, slots=True)
class Found:
    """What a dotted name means. `part` is the position of the column's name in it."""

    column: Visible | None
    table: Table | None = None
    part: int = 0


@dataclass(slots=True)
class Scope:
    ctes: Mapping[str, list[Visible]] = field(default_factory=dict)
    parent: Scope | None = None
    tables: list[Table] = field(default_factory=list)
    # What `*` gives: a column of USING comes once.
    star: list[tuple[Table, Visible]] = field(default_factory=list)
    # The columns of USING, which after a RIGHT or FULL JOIN are not simply the left side's.
    merged: dict[Visible, Visible] = field(default_factory=dict)
    aliases: dict[str, Visible] = field(default_factory=dict)

    def inner(self) -> Scope:
        return Scope(self.ctes, self)

    def holding(self, table: Table) -> Scope:
        return Scope(self.ctes, self.parent, [table], [(table, column) for column in table.columns])

    def table(self, alias: str) -> Table | None:
        return next((t for t in self.tables if sql_fold(t.alias) == sql_fold(alias)), None)

    def starred(self, name: str) -> list[Visible]:
        return [column for _, column in self.star if sql_fold(column.name) == sql_fold(name)]

    def find(self, path: Sequence[str]) -> Found | None:
        """In DuckDB's order: a table's column, any column, a whole row, an alias, then outside."""
        for part in range(1, min(len(path), 3 if sql_fold(path[0]) == "main" else 2)):
            for table in self.tables:
                if sql_fold(table.alias) == sql_fold(path[part - 1]) and table.column(path[part]):
                    return Found(table.column(path[part]), table, part)
        for table in self.tables:
            if column := table.column(path[0]):
                return Found(self.merged.get(column, column), table)
        if len(path) == 1 and (row := self.table(path[0])):
            return Found(None, row, 1)
        if column := self.aliases.get(sql_fold(path[0])):
            return Found(column)
        return self.parent.find(path) if self.parent else None
