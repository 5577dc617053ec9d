"""Identity is an id: renames, reused names, deleting and restoring."""

import pytest

from headwater import HeadwaterError, NotFoundError

HEADER = "id,customer,amount,status\n"


def test_a_rename_breaks_nothing_and_a_reused_name_captures_nothing(ws, load, build, orders):
    build("total", "SELECT count(*) AS n FROM orders")

    assert [item.name for item in ws.rename("orders", "sales").items] == ["total"]
    load("orders", HEADER + "9,z,1.00,paid\n")
    load("sales", HEADER + "4,z,1.00,paid\n", mode="append")

    assert ws.query("FROM total").frame.item() == 4
    assert "FROM sales" in ws.definitions.of("total").current["sql"]
    assert ws.lineage("source:sales").datasets == ["sales"]


def test_todays_name_reaches_the_past(ws, orders):
    ws.rename("orders", "sales")
    for name in ("orders", "sales"):
        assert ws.query(f"SELECT count(*) FROM {name}", at=orders.snapshot).frame.item() == 3


def test_saved_sql_follows_a_renamed_column_and_not_its_old_name(ws, load, build, orders):
    build("amounts", "SELECT id, amount FROM orders", key=["id"])

    ws.datasets.restructure("orders", [{"name": "amount", "new_name": "net"}])
    text = "id,customer,net,status,amount\n1,a,11.00,paid,999\n"
    result = load("orders", text, mode="upsert", accept_structure=True)

    assert result.failed_builds == []
    assert ws.query("SELECT amount FROM amounts WHERE id = 1").frame.item() == 11
    source = ws.column_origins("amounts").columns[1].sources[0]
    assert (source.dataset, source.column) == ("orders", "net")
    before = ws.lineage("amounts").data_version
    assert ws.define(ws.definitions.of("amounts").current).created
    assert ws.lineage("amounts").data_version == before


def test_a_new_column_reaches_star_but_never_takes_over_a_name(ws, load, build, orders):
    load("customers", "customer,region\na,North\nb,South\n", key=["customer"])
    build("everything", "SELECT * FROM orders")
    build("regional", "SELECT id, region FROM orders JOIN customers USING (customer)")

    result = load("orders", "id,region\n1,Moon\n", mode="upsert", accept_structure=True)

    assert result.failed_builds == []
    assert "region" in ws.query("FROM everything").frame.columns
    assert ws.query("SELECT region FROM regional WHERE id = 1").frame.item() == "North"


def test_builds_recover_when_a_dropped_column_comes_back(ws, load, build, orders):
    build("statuses", "SELECT DISTINCT status FROM orders")
    without = load("orders", "id,customer,amount\n1,a,1\n2,a,1\n3,b,1\n", accept_structure=True)
    back = load("orders", HEADER + "1,a,1,x\n2,a,1,x\n3,b,1,x\n", accept_structure=True)
    assert ([f.dataset for f in without.failed_builds], back.failed_builds) == (["statuses"], [])


def test_deleting_what_a_build_reads_is_refused_naming_the_readers(ws, build, orders):
    build("one", "FROM orders")
    build("two", "FROM orders")
    for dry_run in (True, False):
        with pytest.raises(HeadwaterError, match="one, two"):
            ws.delete("orders", dry_run=dry_run)


def test_a_deleted_item_shows_where_it_is_used_and_can_be_restored(ws, orders):
    ws.define({"kind": "metric", "name": "n", "dataset": "orders", "expression": "count(*)"})

    assert [item.name for item in ws.delete("orders", dry_run=True).items] == ["n"]
    assert ws.metric("n").value == 3
    ws.delete("orders")

    assert {node.name: node.status for node in ws.graph().nodes} == {
        "orders": "deleted",
        "n": "broken",
    }
    assert [item.name for item in ws.catalog().items] == ["n"]
    for refused in (lambda: ws.metric("n"), lambda: ws.query("FROM orders")):
        with pytest.raises(NotFoundError, match="deleted"):
            refused()

    ws.restore("orders")
    assert ws.metric("n").value == 3
    assert len(ws.graph().nodes) == 3


def test_a_restored_dataset_catches_up(ws, load, build, orders):
    build("total", "SELECT count(*) AS n FROM orders")
    ws.delete("total")
    assert load("orders", HEADER + "4,z,1.00,paid\n", mode="append").rebuilt == []
    ws.restore("total")
    assert ws.query("FROM total").frame.item() == 4


def test_a_name_that_two_kinds_share_must_be_qualified(ws, orders):
    ws.define({"kind": "metric", "name": "orders", "dataset": "orders", "expression": "count(*)"})
    with pytest.raises(HeadwaterError, match="dataset:orders or metric:orders"):
        ws.lineage("orders")
    assert [ws.lineage(f"{kind}:orders").kind for kind in ("source", "metric")] == [
        "source",
        "metric",
    ]


def test_a_misspelt_name_is_answered_with_the_nearest(ws, orders):
    with pytest.raises(NotFoundError, match="Did you mean 'orders'"):
        ws.query("FROM ordres")


def test_a_taken_name_is_refused(ws, load, orders):
    load("other", "a\n1\n")
    with pytest.raises(HeadwaterError, match="Another dataset is called 'orders'"):
        ws.rename("other", "ORDERS")


def test_a_dataset_defined_before_its_first_load_starts_empty(ws, load):
    ws.define({"kind": "dataset", "name": "bare"})
    ws.define({"kind": "dataset", "name": "ledger", "key": ["id"], "mode": "upsert"})
    assert [ws.query(f"SELECT count(*) FROM {n}").frame.item() for n in ("bare", "ledger")] == [
        0,
        0,
    ]

    load("ledger", "amount,id\n5,1\n")
    load("ledger", "amount,id\n6,2\n")

    assert ws.query("FROM ledger ORDER BY id").frame.rows() == [(5, 1), (6, 2)]
    assert ws.schema("ledger").key == ["id"]


def test_a_mistake_in_a_definition_names_the_field(ws):
    with pytest.raises(HeadwaterError, match="lanes: no such field"):
        ws.define({"kind": "dataset", "name": "a", "lanes": "gold"})
