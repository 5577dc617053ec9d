"""Builds a statement as the store would, traces rows of it, and builds again from those."""

from dataclasses import replace
from uuid import uuid4

import numpy as np
import polars as pl

from lineage.rewriting import rows_behind
from store.conforming import steady
from store.sql import run, storable
from tests.store.sql.tables import table_files


def only(table, positions):
    mask = np.zeros(sum(table.row_counts), bool)
    mask[list(positions)] = True
    return replace(table, live=np.packbits(mask).tobytes())


def build(sql, tables):
    _, frame = storable(run(sql, tables))
    return pl.DataFrame([steady(values) for values in frame])


class Built:
    def __init__(self, sql, tables, folder):
        self.sql, self.tables = sql, tables
        self.frame = build(sql, tables)
        self.output = table_files(folder / f"{uuid4()}.parquet", self.frame)

    def trace(self, rows, key=()):
        return rows_behind(self.sql, self.tables, only(self.output, rows), key=key)

    def comes_again(self, rows, behind):
        traced = {name: only(table, behind.positions[name]) for name, table in self.tables.items()}
        again = build(self.sql, traced)
        # A PIVOT without a list has columns only for the values that it meets.
        before = self.frame.select(pl.selectors.by_name(again.columns))
        return {before.row(row) for row in rows} <= set(again.rows())
