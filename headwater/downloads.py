"""Any table as a file in which users' text stays text."""

from __future__ import annotations

import io

import polars as pl

from store.export import write_table


def as_file(frame: pl.DataFrame, extension: str) -> bytes:
    """`extension` is ".csv", ".xlsx" or ".parquet"."""
    buffer = io.BytesIO()
    write_table(frame, buffer, extension)
    return buffer.getvalue()
