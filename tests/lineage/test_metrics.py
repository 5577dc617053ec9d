import shutil
import subprocess
import sysconfig
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pytest

from headwater import HeadwaterError


def rows(result):
    return result.frame.rows()


def test_a_join_neither_multiplies_nor_drops_rows(ws, shop):
    by_segment = ws.metric("revenue", by=["customers.segment"])
    assert rows(by_segment) == [("Club", Decimal("7.25")), ("Trade", Decimal("15.50")), (None, 1)]
    assert rows(ws.metric("revenue", by="segment")) == rows(by_segment)
    assert ws.metric("revenue").value == Decimal("23.75")


def test_a_ratio_is_computed_after_aggregation_and_has_no_value_over_zero(ws, shop, metric):
    metric("average", "revenue / n")
    metric("undefined", "revenue / (n - n)")
    assert rows(ws.metric("average", by=["region"])) == [("N", 7.75), ("S", 4.125)]
    assert ws.metric("undefined").value is None


def test_datasets_are_matched_keeping_groups_that_only_one_has(ws, shop):
    assert rows(ws.metrics.query(["revenue", "n", "planned"], by=["month", "region"])) == [
        (date(2026, 9, 1), "N", 10, 1, 12),
        (date(2026, 10, 1), "N", Decimal("5.50"), 1, None),
        (date(2026, 10, 1), "S", Decimal("8.25"), 2, None),
        (date(2026, 10, 1), "W", None, 0, 3),
    ]
    both = ws.metrics.query(["revenue", "planned"], where="month = '2026-09-01'")
    assert rows(both) == [(10, 12)]


@pytest.mark.parametrize("asked", [{"by": ["segment"]}, {"where": "segment = 'Club'"}])
def test_what_one_side_cannot_reach_is_refused_by_name(ws, shop, asked):
    with pytest.raises(HeadwaterError, match="'segment' in budget"):
        ws.metrics.query(["revenue", "planned"], **asked)


def test_two_routes_to_a_column_must_be_told_apart(ws, load, shop, metric):
    load("trips", "id,start,finish\n1,a,b\n")
    points = [{"columns": [c], "dataset": "customers"} for c in ("start", "finish")]
    ws.define({"kind": "dataset", "name": "trips", "points_at": points})
    metric("trip_count", "count(*)", dataset="trips")
    with pytest.raises(HeadwaterError, match=r"start\.segment or finish\.segment"):
        ws.metric("trip_count", by=["segment"])
    assert rows(ws.metric("trip_count", ["start.segment", "finish.segment"])) == [
        ("Trade", "Club", 1)
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"expression": "amount"}, "not an aggregate"),
        ({"expression": "sum(amont)"}, "Did you mean 'amount'"),
        ({"where": "customer IN (SELECT customer FROM customers)"}, "subquery"),
        ({"where": "true) OR (true"}, None),
        ({"where": "random() < 0.5"}, "another answer"),
        ({"date": "region"}, "not dates"),
        ({"dataset": None, "expression": "sum(revenue)"}, "aggregated already"),
    ],
)
def test_a_bad_metric_is_refused(shop, metric, fields, message):
    with pytest.raises(HeadwaterError, match=message):
        metric("bad", **{"expression": "sum(amount)", "dataset": "orders"} | fields)


def test_today_is_the_time_being_viewed(ws, shop, metric):
    metric("due", "count(*)", dataset="orders", where="current_date > DATE '2999-01-01'")
    assert [ws.metric("due", at=at).value for at in (None, "2999-01-02", None)] == [0, 4, 0]
    assert ws.metric("n", where=f"year(now()) = {datetime.now(UTC).year}").value == 4


def test_a_draft_moves_no_number_until_it_is_approved(ws, shop, metric):
    metric("n", "count(*)", approve=False, dataset="orders", where="amount > 6")
    metric("fresh", "count(*)", approve=False, dataset="orders")
    assert (ws.metric("n").value, ws.metric("n", metric_version=2).value) == (4, 2)
    assert (ws.metric("n").draft, ws.metric("fresh").draft) == (False, True)
    assert [c.name for c in ws.activity.concerns().items] == ["fresh", "n"]
    before = ws.snapshot()

    ws.metrics.approve("n")
    versions = ws.metrics.retire("n", "Use fresh.").versions

    assert [(v.status, v.in_force) for v in versions] == [("certified", False), ("retired", True)]
    assert versions[1].sentence == "The number of rows of orders where amount > 6."
    assert (ws.metric("n").value, ws.metric("n", at=before).value) == (2, 4)
    assert ws.lineage("n").retired_reason == "Use fresh."


def test_drafts_cannot_be_approved_into_a_loop(ws, shop, metric):
    metric("n", "revenue * 2", approve=False)
    metric("revenue", "n * 2")
    with pytest.raises(HeadwaterError, match="loop"):
        ws.metrics.approve("n")


def test_an_earlier_data_version_has_the_others_as_they_then_stood(ws, load, shop):
    load("customers", "customer,segment\na,Club\n", mode="upsert")
    load("orders", "id,amount\n1,20.00\n", mode="upsert")
    then = ws.metric("revenue", where="segment = 'Club'", data_version=1)
    assert (then.value, [each.data_version for each in then.read]) == (Decimal("7.25"), [1, 1])
    assert ws.metrics.history("revenue").frame["value"].to_list() == [
        Decimal("23.75"),
        Decimal("33.75"),
    ]


def test_a_rehearsal_never_poisons_the_cache(ws, load, shop):
    load("orders", "id,amount\n1,999.00\n", mode="upsert", dry_run=True)
    load("orders", "id,amount\n1,20.00\n", mode="upsert")
    assert ws.metric("revenue").value == Decimal("33.75")


def test_renames_break_nothing_and_reused_names_capture_nothing(ws, load, shop, metric):
    metric("trade", "sum(amount)", dataset="orders", where="customers.segment = 'Trade'")
    metric("share", "trade / n")
    ws.rename("customers", "my buyers")
    ws.rename("n", "order count")
    ws.datasets.restructure("orders", [{"name": "amount", "new_name": "net"}])
    load("orders", "id,amount\n1,999\n", mode="upsert", accept_structure=True)
    metric("n", "count(*)", dataset="budget")

    trade, share = (ws.definitions.of(name).current for name in ("trade", "share"))
    assert (trade["expression"], trade["where"]) == ("sum(net)", "\"my buyers\".segment = 'Trade'")
    assert share["expression"] == 'trade / "order count"'
    assert ws.metric("share").value == 3.875
    (orders, _) = ws.lineage("trade").reads
    assert (orders.columns, orders.structure_changed) == (["net", "customer"], True)


def test_a_metric_breaks_when_its_column_or_relationship_goes(ws, shop, metric):
    metric("trade", "count(*)", dataset="orders", where="segment = 'Trade'")
    ws.define({"kind": "dataset", "name": "orders"})
    ws.datasets.restructure("orders", [{"name": "amount", "remove": True}])
    assert {c.name for c in ws.activity.concerns().items} == {"trade", "revenue"}
    with pytest.raises(HeadwaterError, match="no longer points at customers"):
        ws.metric("trade")


def test_a_form_gets_its_fields_values_and_preview(ws, shop):
    shared = [field.name for field in ws.metrics.fields(["revenue", "planned"]).fields]
    assert shared == ["day", "week", "month", "quarter", "year", "region"]
    assert ws.metrics.values("revenue", "customers.segment").values == ["Club", "Trade", None]
    before = ws.snapshot()
    preview = ws.metrics.preview({"kind": "metric", "name": "x", "expression": "n + 1"})
    assert (rows(preview), ws.snapshot()) == ([(5,)], before)


def point(ws, dataset, **columns):
    points_at = [{"columns": [column], "dataset": to} for column, to in columns.items()]
    ws.define({"kind": "dataset", "name": dataset, "points_at": points_at})


def test_jaffle_equals_plain_sql(ws, metric, shared_data):
    db = duckdb.connect()
    for table in ("customers", "orders", "payments"):
        path = shared_data / "jaffle" / f"raw_{table}.csv"
        ws.load(table, path, key=["id"])
        db.read_csv(str(path)).to_table(table)
    point(ws, "orders", user_id="customers")
    point(ws, "payments", order_id="orders")
    metric(
        "paid", "sum(amount)", dataset="payments", where="status <> 'returned'", date="order_date"
    )
    metric("placed", "count(*)", dataset="orders", date="order_date")
    metric("per_order", "paid / placed")
    expected = db.sql(
        "SELECT date_trunc('month', order_date)::DATE, last_name, sum((SELECT sum(amount) FROM "
        "payments WHERE order_id = o.id AND status <> 'returned')) / count(*) "
        "FROM orders o JOIN customers c ON c.id = user_id GROUP BY 1, 2 ORDER BY 1, 2"
    )
    assert rows(ws.metric("per_order", by=["month", "last_name"])) == expected.fetchall()


def test_tpch_equals_plain_sql(ws, metric, tmp_path, unavailable):
    if not (generator := shutil.which("tpchgen-cli", path=sysconfig.get_path("scripts"))):
        unavailable("needs tpchgen-cli")
    subprocess.run([generator, "parquet", "-s", "0.002", "--output-dir", tmp_path], check=True)
    db = duckdb.connect()
    for table in ("nation", "customer", "supplier", "orders", "lineitem"):
        key = None if table == "lineitem" else [f"{table[0]}_{table.rstrip('s')}key"]
        key = {"customer": ["c_custkey"], "supplier": ["s_suppkey"]}.get(table, key)
        ws.load(table, tmp_path / f"{table}.parquet", key=key)
        db.read_parquet(str(tmp_path / f"{table}.parquet")).to_table(table)
    point(ws, "customer", c_nationkey="nation")
    point(ws, "supplier", s_nationkey="nation")
    point(ws, "orders", o_custkey="customer")
    point(ws, "lineitem", l_orderkey="orders", l_suppkey="supplier")
    volume = "sum(l_extendedprice * (1 - l_discount))"
    metric("volume", volume, dataset="lineitem", date="l_shipdate")
    expected = db.sql(
        f"SELECT s.n_name, date_trunc('year', l_shipdate)::DATE, {volume} "
        "FROM lineitem, orders, customer, supplier, nation s, nation c "
        "WHERE l_orderkey = o_orderkey "
        "AND o_custkey = c_custkey AND l_suppkey = s_suppkey AND s_nationkey = s.n_nationkey "
        "AND c_nationkey = c.n_nationkey AND c.n_name = 'FRANCE' GROUP BY 1, 2 ORDER BY 1, 2"
    ).fetchall()
    found = ws.metric(
        "volume", ["supplier.nation.n_name", "year"], "customer.nation.n_name = 'FRANCE'"
    )
    assert rows(found) == expected != []
