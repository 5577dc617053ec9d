"""Lineage in a workspace of 2,000 datasets and 40,000 columns: `python -m benchmarks.lineage`."""

from __future__ import annotations

import argparse
import random
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.timing import print_table, timed, typical
from headwater import Incoming, Workspace

COLUMNS = [f"n{n}" for n in range(19)]
_serial = count()


def small_file() -> Incoming:
    """Twenty columns, different each time."""
    rows = (",".join([str(row), *[str(next(_serial))] * len(COLUMNS)]) for row in range(20))
    return Incoming("small.csv", "\n".join([",".join(["id", *COLUMNS]), *rows, ""]).encode())


def fill(ws: Workspace, datasets: int) -> None:
    """A tenth are loaded. Each of the others joins two before it, and the first feeds them all."""
    rng, loaded = random.Random(0), datasets // 10
    for n in range(loaded):
        ws.load(f"d{n}", small_file(), key=["id"])
    for n in range(loaded, datasets):
        left = rng.choice([0, *range(loaded, n)])
        outputs = (f"a.{c} + b.{c} AS {c}" if rng.random() < 0.3 else f"a.{c}" for c in COLUMNS)
        joined = f"d{left} a JOIN d{rng.randrange(loaded)} b USING (id)"
        sql = f"SELECT id, {', '.join(outputs)} FROM {joined}"
        lane = "silver" if n < datasets * 0.7 else "gold"
        ws.define({"kind": "dataset", "name": f"d{n}", "sql": sql, "key": ["id"], "lane": lane})


def figures(folder: Path, datasets: int) -> Iterator[tuple[str, float, float]]:
    if not Workspace.open(folder).snapshot():
        fill(Workspace.open(folder), datasets)
    calls = {
        "`impact` of a dataset that reaches nine in ten": lambda ws: ws.impact("d0"),
        "`impact` of a column that reaches nine in ten": lambda ws: ws.impact("d0", "n3"),
        "`impact` of a typical column": lambda ws: ws.impact("d17", "n3"),
        "`graph` of everything": lambda ws: ws.graph(),
        "`graph` around a typical dataset": lambda ws: ws.graph("d17"),
        "`catalog`": lambda ws: ws.catalog(),
    }
    for label, call in calls.items():
        ws = Workspace.open(folder)
        first = timed(call, ws)
        yield label, typical(lambda: call(ws)), first  # noqa: B023
    for label, where in (("this workspace", folder), ("an empty one", folder / "empty")):
        yield f"a load that nothing depends on, in {label}", *loads(where, "alone")
    chain = Workspace.open(folder / "chain")
    chain.load("link0", small_file(), key=["id"])
    for n in range(50):
        sql = f"SELECT * REPLACE (n0 + 1 AS n0) FROM link{n}"
        chain.define({"kind": "dataset", "name": f"link{n + 1}", "sql": sql, "key": ["id"]})
    yield "a load and a chain of 50 builds", *loads(folder / "chain", "link0")


def loads(folder: Path, dataset: str) -> tuple[float, float]:
    Workspace.open(folder).load(dataset, small_file(), key=["id"])
    ws = Workspace.open(folder)
    first = timed(ws.load, dataset, small_file())
    return typical(lambda: ws.load(dataset, small_file()), 5), first


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=2_000)
    parser.add_argument("--keep", type=Path, help="a folder to fill once and use again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = figures(arguments.keep or Path(scratch), arguments.datasets)
        print_table(["", "seconds", "first call after opening"], rows)
