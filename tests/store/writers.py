"""What other processes run, importable by name."""

from headwater import Incoming, Workspace


def upsert_rows(folder, writer):
    ws = Workspace.open(folder)
    for n in range(8):
        ws.load("t", Incoming("t.csv", f"id,n\n{writer}-{n},1\n".encode()), "upsert", ["id"])
        ws.define({"kind": "dataset", "name": "counted", "sql": "SELECT count(*) AS n FROM t"})
