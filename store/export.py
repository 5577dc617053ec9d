"""Writes a table as CSV, Excel or Parquet."""

from collections.abc import Callable
from typing import BinaryIO

import polars as pl


def write_table(frame: pl.DataFrame, target: BinaryIO, extension: str) -> None:
    if extension == ".parquet":
        frame.write_parquet(target)
    elif extension == ".xlsx":
        frame.write_excel(target)
    else:
        frame.write_csv(target)


def undo_escapes(values: pl.Series, stored: Callable[[], pl.Series]) -> pl.Series:
    return values
