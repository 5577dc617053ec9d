"""Format 1: snapshots, records and entries."""

from alembic import op
from sqlalchemy import Boolean, Column, Integer, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "snapshots",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("body", Text, nullable=False),
        Column("sha256", Text, nullable=False),
        Column("at", Text, nullable=False, index=True),
        Column("settled", Boolean, nullable=False),
    )
    op.create_table(
        "records",
        Column("kind", Text, primary_key=True),
        Column("item", Text, primary_key=True),
        Column("version", Integer, primary_key=True, autoincrement=False),
        Column("snapshot", Integer, nullable=False, index=True),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "entries",
        Column("kind", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("body", Text, nullable=False),
    )
