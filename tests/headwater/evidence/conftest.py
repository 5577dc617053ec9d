import shutil
import subprocess

import pytest

from headwater.evidence.signing import KEY_FILE, new_key

ORDERS = """id,day,region,amount
1,2026-09-01,North,1000.10
2,2026-09-15,South,20.25
3,2026-10-02,North,5.00
"""


@pytest.fixture(scope="session")
def key():
    return new_key("books")


@pytest.fixture
def report(ws):
    """Saves the report `close`. A cell with `metrics` stands for a view of its own."""

    def define(*cells, name="close", **fields):
        saved = []
        for number, cell in enumerate(cells, 1):
            if "metrics" in cell:
                view = {k: v for k, v in cell.items() if k != "width"}
                ws.define({"kind": "view", "name": f"{name}_{number}", **view})
                cell = {"view": f"{name}_{number}", "width": cell.get("width", "full")}
            saved.append(cell)
        ws.define({"kind": "report", "name": name, "cells": saved, **fields})

    return define


@pytest.fixture
def metric(ws):
    def define(name, expression, dataset="paid", **fields):
        spec = {"kind": "metric", "name": name, "dataset": dataset, "expression": expression}
        ws.define(spec | fields, approve=True)

    return define


@pytest.fixture
def books(ws, tmp_path, key, metric, report):
    """Ada's orders, a dataset built on them, its revenue, and the report `close`."""
    (tmp_path / "workspace" / KEY_FILE).write_bytes(key)
    (tmp_path / "orders.csv").write_text(ORDERS)
    ws.add_member("ada@example.com", "Ada Example")
    ws.acting_as("ada@example.com").load("orders", tmp_path / "orders.csv", key=["id"])
    ws.define({"kind": "dataset", "name": "paid", "sql": "SELECT * FROM orders WHERE amount <> 0"})
    metric("revenue", "sum(amount)", date="day", format="money", unit="€")
    report({"metrics": ["revenue"]}, {"metrics": ["revenue"], "by": ["region"]}, title="The close")
    return ws


@pytest.fixture
def pdf(tmp_path):
    return tmp_path / "close.pdf"


@pytest.fixture
def poppler(unavailable, tmp_path):
    def run(*words):
        if not shutil.which(words[0]):
            unavailable(f"needs {words[0]}")
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout

    return run


@pytest.fixture
def text_of(poppler):
    return lambda pdf: " ".join(poppler("pdftotext", "-layout", pdf, "-").split())
