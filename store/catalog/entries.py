"""What stands outside the clock and may change, such as members and settings."""

from __future__ import annotations

from typing import ClassVar, TypeVar

from sqlalchemy import Connection, bindparam, delete, insert, select

from store.catalog.database import ConflictError, Database
from store.catalog.schema import entries
from store.structure import Frozen

_OF_KIND = select(entries.c.body).where(entries.c.kind == bindparam("kind"))
_ONE = _OF_KIND.where(entries.c.key == bindparam("key"))


class Entry(Frozen):
    entry_kind: ClassVar[str]

    id: str


E = TypeVar("E", bound=Entry)


class Entries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, kind: type[E], id_: str) -> E | None:
        rows = self._database.read(_ONE, kind=kind.entry_kind, key=id_)
        return kind.model_validate_json(rows[0].body) if rows else None

    def every(self, kind: type[E]) -> list[E]:
        rows = self._database.read(_OF_KIND, kind=kind.entry_kind)
        return [kind.model_validate_json(row.body) for row in rows]

    def put(self, entry: Entry, expected: Entry | None = None) -> None:
        with self._database.writing() as connection:
            self.write(connection, entry, expected)

    def write(self, connection: Connection, entry: Entry, expected: Entry | None) -> None:
        """Stores an entry. With `expected`, only if nobody has changed it since that was read."""
        if expected is not None and self.get(type(entry), entry.id) != expected:
            raise ConflictError
        kind = entry.entry_kind
        connection.execute(delete(entries).where(entries.c.kind == kind, entries.c.key == entry.id))
        connection.execute(
            insert(entries).values(kind=kind, key=entry.id, body=entry.model_dump_json())
        )
