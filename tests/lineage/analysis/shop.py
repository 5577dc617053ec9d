"""The corpus's invented shop, and statements over it with their model-labelled origins."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lineage.analysis import ColumnRef, analyse
from store.sql import run
from tests.store.sql.tables import table_files

HERE = Path(__file__).parent
CORPUS = json.loads((HERE / "corpus.json").read_text(encoding="utf-8"))


def read_statements(name):
    """A file's statements, each after a `-- name` line, with their `--> ` lines of labels."""
    statements = {}
    for block in (HERE / name).read_text(encoding="utf-8").split("\n\n")[1:]:
        title, *lines = block.strip().splitlines()
        labels = [line.removeprefix("--> ") for line in lines if line.startswith("--> ")]
        statements[title.removeprefix("-- ")] = (
            "\n".join(line for line in lines if not line.startswith("--> ")),
            labels,
        )
    return statements


SHAPES = read_statements("shapes.sql")
STATEMENTS = {case["id"]: case["sql"] for case in CORPUS["cases"]} | {
    name: sql for name, (sql, _) in SHAPES.items()
}


@dataclass
class Shop:
    files: dict
    keys: dict

    @classmethod
    def written_to(cls, folder):
        files, keys = {}, {}
        for name, table in CORPUS["tables"].items():
            frame = pl.read_csv(io.StringIO(table["csv"]), try_parse_dates=True)
            files[name] = table_files(folder / f"{name}.parquet", frame)
            keys[name] = [c.id for c in files[name].columns if c.name in table["key"]]
        return cls(files, keys)

    @property
    def columns(self):
        return {name: table.columns for name, table in self.files.items()}

    def analyse(self, sql):
        return analyse(sql, self.columns, self.keys)

    def ref(self, dotted):
        table, name = dotted.split(".", 1)
        [column] = [c for c in self.files[table].columns if c.name == name]
        return ColumnRef(table=table, column=column.id)

    def dotted(self, ref):
        [column] = [c for c in self.files[ref.table].columns if c.id == ref.column]
        return f"{ref.table}.{column.name}"


def result(sql, files):
    """Names and rows, whatever their order and the last digits of floats."""
    frame = run(sql, files)
    rows = [[round(v, 6) if isinstance(v, float) else v for v in row] for row in frame.rows()]
    return frame.columns, sorted(map(repr, rows))
