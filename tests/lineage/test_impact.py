import json

import pytest

from headwater import Incoming, Workspace


def affected(ws, name, column=None):
    return {item.name: item for item in ws.impact(name, column).items}


@pytest.fixture
def chain(ws, build, orders):
    build(
        "paid",
        "SELECT id, customer AS buyer, amount * 2 AS doubled FROM orders WHERE status = 'paid'",
    )
    build("buyers", "SELECT buyer FROM paid")
    build("total", "SELECT sum(doubled) AS total FROM paid")
    ws.define({"kind": "metric", "name": "n", "dataset": "buyers", "expression": "count(*)"})


def test_a_column_reaches_only_what_its_values_flow_into(ws, chain):
    found = affected(ws, "orders", "amount")
    assert set(found) == {"paid", "total"}
    assert found["paid"].columns == ["doubled"]


def test_a_column_that_only_filters_reaches_everything_after_it(ws, chain):
    found = affected(ws, "orders", "status")
    assert set(found) == {"paid", "buyers", "total", "n"}
    assert found["paid"].reason == "Uses orders.status to filter."


def test_a_column_that_is_only_named_affects_only_the_statement_that_names_it(ws, build, orders):
    build("rest", "SELECT * EXCLUDE (status) FROM orders")
    build("after", "FROM rest")
    assert set(affected(ws, "orders", "status")) == {"rest"}


def test_a_source_reaches_everything_loaded_from_it(ws, chain):
    assert set(affected(ws, "source:orders")) == {"orders", "paid", "buyers", "total", "n"}


def test_what_cannot_be_analysed_is_possibly_affected(ws, build, orders):
    build("wide", "PIVOT orders ON status USING sum(amount) GROUP BY customer")
    assert set(affected(ws, "orders", "amount")) == {"wide"}
    assert not affected(ws, "orders", "id")["wide"].certain


def test_a_columns_chain_stops_at_the_loaded_dataset(ws, chain):
    steps = ws.column_chain("total", "total").steps
    assert [(step.dataset, step.name, step.kind, step.loaded) for step in steps] == [
        ("total", "total", "aggregated", False),
        ("paid", "doubled", "computed", False),
        ("orders", "amount", "copy", True),
    ]


def test_a_declared_link_counts_in_impact_and_never_rebuilds(ws, load, orders):
    load("forecast", "month,amount\n1,5\n")
    ws.define({"kind": "dataset", "name": "forecast", "derived_from": ["orders"]})

    result = load("orders", "id,amount\n1,99.00\n", mode="upsert")

    assert (result.rebuilt, ws.lineage("forecast").status) == ([], "ok")
    assert set(affected(ws, "orders", "amount")) == set(affected(ws, "orders")) == {"forecast"}
    assert [link.style for link in ws.graph("orders", 0).links] == ["declared"]
    assert [each.name for each in ws.delete("orders").items] == ["forecast"]


def test_each_load_of_either_side_counts_the_rows_that_point_at_nothing(ws, load, orders):
    load("customers", "customer,region\na,North\nb,South\n", key=["customer"])
    points_at = [{"columns": ["customer"], "dataset": "customers"}]
    ws.define({"kind": "dataset", "name": "orders", "points_at": points_at})

    own = load("orders", "id,customer\n4,c\n5,\n", mode="upsert")
    theirs = load("customers", "customer,region\na,North\n", mode="replace")

    assert own.notes == ["1 row of orders points at nothing in customers."]
    assert theirs.notes == ["2 rows of orders point at nothing in customers."]
    (pointed,) = ws.lineage("orders").points_at
    assert (pointed.dataset, pointed.data_version, pointed.dangling) == ("customers", 2, 2)
    assert sorted(ws.datasets.strays("orders").frame["id"]) == [3, 4]
    assert set(affected(ws, "customers", "customer")) == {"orders"}
    assert affected(ws, "customers", "region") == {}


def test_the_corpus_is_right_through_the_workspace(tmp_path, shared_data):
    corpus = json.loads((shared_data / "sql" / "corpus.json").read_text())
    ws = Workspace.open(tmp_path)
    for name, table in corpus["tables"].items():
        ws.load(name, Incoming(name, table["csv"].encode()), key=table["key"])
    users = {}
    for case in corpus["cases"]:
        ws.define({"kind": "dataset", "name": case["id"], "sql": case["sql"]})
        for use in case["uses"]:
            users.setdefault(tuple(use), set()).add(case["id"])
        for column in ws.column_origins(case["id"]).columns:
            label = case["columns"][column.name]
            sources = {(source.dataset, source.column) for source in column.sources}
            assert column.kind in label["kind"], (case["id"], column)
            assert sources - set(map(tuple, label["optional"])) == set(map(tuple, label["sources"]))

    for table in corpus["tables"]:
        for column in ws.schema(table).columns:
            assert set(affected(ws, table, column.name)) == users.get((table, column.name), set())


def test_renaming_a_column_lists_its_users_as_unharmed(ws, chain):
    impact = ws.datasets.restructure_impact("orders", [{"name": "amount", "new_name": "net"}])
    assert [(item.name, "goes on working" in item.reason) for item in impact.items] == [
        ("paid", True)
    ]
