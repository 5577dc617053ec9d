"""What a statement's text names, and where."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lineage.analysis.model import ColumnRef
from lineage.analysis.reproducing import CLOCK_WORDS, changing_call
from lineage.analysis.scopes import Scope, Table, Visible
from lineage.analysis.wording import Wording
from store.sql.messages import Source
from store.sql.text import Token, sql_fold


@dataclass(frozen=True, slots=True)
class Mention:
    """A place where the text spells an input column's own name."""

    column: ColumnRef
    token: Token
    # Its table, where that is left out but could be written in front.
    table: Table | None = None


class Findings:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.wording = Wording(source.text)
        self.outputs: list[Visible] = []
        self.named: set[ColumnRef] = set()
        self.by_position: set[ColumnRef] = set()
        self.mentions: list[Mention] = []
        # Entries of select lists that are a bare column, and so take its name.
        self.bare_items: list[tuple[Visible, Token]] = []
        # Where a dataset's name stands in front of a column's.
        self.qualifiers: list[tuple[str, Token]] = []
        # Positions of the casts that the user wrote.
        self.casts: set[int] = set()
        # Reasons for which the result changes from run to run.
        self.changing: list[str] = []
        self.complete = True

    def reference(
        self, path: Sequence[str], words: list[Token], scope: Scope, location: int | None = None
    ) -> None:
        found = scope.find(path)
        if found is None:
            word = sql_fold(path[-1])
            if word == "rowid":
                message = (
                    "Datasets have no rowid. Number rows with row_number() OVER (ORDER BY ...)."
                )
                raise self._source.error(message, location)
            if word in CLOCK_WORDS and (reason := changing_call(word, 0)):
                self.changing.append(reason)
            return
        parts = words[::2]
        if found.table and found.part:
            self.qualify(found.table, parts[found.part - 1 : found.part])
        if found.column:
            token = parts[found.part] if found.part < len(parts) else None
            self.name([found.column], token, None if found.part else found.table)

    def name(
        self, columns: list[Visible], token: Token | None = None, table: Table | None = None
    ) -> None:
        for column in columns:
            self.named |= column.carried
            if column.namesake and token:
                self.mentions.append(Mention(column.namesake, token, table))

    def qualify(self, table: Table, words: list[Token]) -> None:
        if table.dataset is not None:
            self.qualifiers += [(table.dataset, token) for token in words]

    def reach(self, columns: Iterable[Visible]) -> None:
        for column in columns:
            self.by_position |= column.carried
