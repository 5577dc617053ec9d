"""What a statement is handed: the only data that it can see."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from store.structure import Column


@dataclass(frozen=True, slots=True)
class TableFiles:
    """One version of one dataset, as Parquet files whose columns are named by column id.

    The files are read as one sequence of rows. `live` has a bit for each (first row in the first
    byte's highest bit), set where the row belongs to the version; None means that all do. With no
    files the table is empty, which is enough to check a statement against.
    """

    columns: tuple[Column, ...]
    files: tuple[Path, ...] = ()
    row_counts: tuple[int, ...] = ()
    live: bytes | None = None
    # Adds a last BIGINT column of this name: each row's position in the sequence, from 0.
    position_column: str | None = None
