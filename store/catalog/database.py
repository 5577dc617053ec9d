"""The SQLite file: opening it, bringing it to the present format, and its transactions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Executable, Row, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError

from store.catalog.schema import FORMAT
from store.errors import HeadwaterError

_WAIT_SECONDS = 120


class ConflictError(Exception):
    """Someone else's change landed first. Work the change out again, from the new state."""


class Database:
    def __init__(self, path: Path) -> None:
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            isolation_level="AUTOCOMMIT",
            connect_args={"timeout": _WAIT_SECONDS},
            max_overflow=-1,
            skip_autocommit_rollback=True,
        )
        # In WAL mode anything less can lose an acknowledged commit when the power fails.
        event.listen(self._engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=FULL"))
        if self._format() != FORMAT:
            with FileLock(path.with_suffix(".lock")):
                self._migrate()

    def read(self, statement: Executable, **parameters: object) -> Sequence[Row[Any]]:
        with self._connect() as connection:
            return connection.execute(statement, parameters).all()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The one write transaction at a time. It commits only if the block ends well."""
        with self._connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            driver = connection.connection
            try:
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                driver.rollback()
                raise

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DatabaseError as error:
            raise HeadwaterError(f"The workspace's catalog failed: {error.orig}.") from error

    def _format(self) -> str | None:
        with self._connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            found: str = connection.execute(text("SELECT * FROM alembic_version")).scalar_one()
        if int(found) > int(FORMAT):
            raise HeadwaterError(
                f"This workspace has format {found}, and this Headwater reads up to format "
                f"{FORMAT}. Upgrade Headwater to open it."
            )
        return found

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        self.read(text("PRAGMA journal_mode=WAL"))
        with self.writing() as connection:
            config = Config(attributes={"connection": connection})
            scripts = Path(__file__).with_name("migrations")
            config.set_main_option("script_location", str(scripts).replace("%", "%%"))
            command.upgrade(config, "head")
