import re
from dataclasses import replace

import pytest

from lineage.analysis import Analysis, analyse
from store.errors import SqlError
from store.sql import run, tables_named
from store.structure import Column, ColumnType
from tests.lineage.analysis.shop import CORPUS, SHAPES, result


def dotted(pairs):
    return {f"{table}.{column}" for table, column in pairs}


def listed(text):
    return set(re.split(r" (?=\w+\.)", text)) - {""}


@pytest.mark.parametrize("case", CORPUS["cases"], ids=lambda case: case["id"])
def test_the_corpus_is_right_in_kind_sources_and_uses(shop, case):
    analysis = shop.analyse(case["sql"])

    assert analysis.complete
    assert sorted(name.lower() for name in tables_named(case["sql"])) == sorted(case["reads"])
    assert [c.name for c in analysis.columns] == run(case["sql"], shop.files).columns
    for origin in analysis.columns:
        label = case["columns"][origin.name]
        assert origin.kind in label["kind"]
        sources = set(map(shop.dotted, origin.sources))
        assert sources - dotted(label["optional"]) == dotted(label["sources"])
    assert set(map(shop.dotted, analysis.uses)) == dotted(case["uses"])


@pytest.mark.parametrize("name", SHAPES)
def test_other_shapes_have_their_labelled_origins(shop, name):
    sql, labels = SHAPES[name]
    analysis = shop.analyse(sql)

    assert analysis.complete
    assert [c.name for c in analysis.columns] == run(sql, shop.files).columns
    for output, label in (label.split(": ") for label in labels if not label.startswith("idle")):
        kind, _, sources = label.partition(" ")
        origin = analysis.origin(output)
        assert (origin.kind, set(map(shop.dotted, origin.sources))) == (kind, listed(sources))


@pytest.mark.parametrize("name", SHAPES)
def test_the_columns_used_are_those_whose_removal_shows(shop, name):
    sql, labels = SHAPES[name]
    expected = {c for label in labels if label.startswith("idle: ") for c in listed(label[6:])}
    before = result(sql, shop.files)
    for table in tables_named(sql):
        files = shop.files[table]
        for column in files.columns:
            fewer = replace(files, columns=tuple(c for c in files.columns if c != column))
            try:
                shows = result(sql, shop.files | {table: fewer}) != before
            except SqlError:
                shows = True
            if shows:
                expected.add(f"{table}.{column.name}")

    assert set(map(shop.dotted, shop.analyse(sql).uses)) == expected


def test_each_use_says_what_it_is_for(shop):
    analysis = shop.analyse(
        """
        SELECT country, sum(amount) AS total
        FROM (SELECT * EXCLUDE (discount) FROM orders) o(id) JOIN customers USING (customer_id)
        WHERE status = 'shipped' GROUP BY country, segment ORDER BY min(order_date)
        """
    )

    assert {shop.dotted(use): use.roles for use in analysis.uses} == {
        "orders.order_id": ("position",),
        "orders.customer_id": ("join",),
        "orders.order_date": ("order",),
        "orders.status": ("filter",),
        "orders.amount": ("output",),
        "orders.discount": ("named",),
        "customers.customer_id": ("join",),
        "customers.country": ("output", "group"),
        "customers.segment": ("group",),
    }


def test_a_correlated_subquery_filters_and_does_not_group(shop):
    analysis = shop.analyse(
        "SELECT (SELECT count(*) FROM orders WHERE customer_id = c.referred_by) FROM customers c"
    )

    assert {use.roles for use in analysis.uses} == {("filter",)}


@pytest.mark.parametrize(
    ("sql", "expression"),
    [
        ("SELECT amount AS x FROM orders", "orders.amount"),
        ('SELECT "group" FROM shipments', 'shipments."group"'),
        ("FROM (SELECT (amount  /* net */ -\n 1) * 2 x FROM orders)", "(amount - 1) * 2"),
        ("SELECT DISTINCT ON (status) NOT amount > 1 FROM orders", "NOT amount > 1"),
        ("SELECT amount IS DISTINCT FROM 1 AS x FROM orders", "amount IS DISTINCT FROM 1"),
        ("SELECT x: INTERVAL 1 DAY + ship_date FROM orders", "INTERVAL 1 DAY + ship_date"),
        (
            "SELECT customer_id FROM orders FULL JOIN customers USING (customer_id)",
            "coalesce(orders.customer_id, customers.customer_id)",
        ),
    ],
)
def test_an_expression_is_shown_in_the_users_words(shop, sql, expression):
    assert shop.analyse(sql).columns[0].expression == expression


def test_a_field_that_was_lost_track_of_is_unknown(shop):
    analysis = shop.analyse(
        "SELECT list_transform([{'a': name, 'b': email}], lambda s: {'a': s.b, 'b': s.a})[1].a "
        "AS x, country FROM customers"
    )

    assert [column.kind for column in analysis.columns] == ["unknown", "copy"]
    assert not analysis.complete


@pytest.mark.parametrize(
    "sql",
    [
        "PIVOT orders ON status USING sum(amount) GROUP BY channel",
        "SELECT shipped FROM (PIVOT orders ON status USING sum(amount) GROUP BY channel)",
    ],
)
def test_columns_that_come_from_the_data_are_unknown(shop, sql):
    analysis = shop.analyse(sql)

    assert not analysis.complete
    assert analysis.origin("shipped").kind == "unknown"
    assert {column.name for column in analysis.columns} <= set(run(sql, shop.files).columns)


def test_a_statement_without_a_familiar_plan_is_unknown(shop):
    analysis = shop.analyse("DESCRIBE orders")

    assert {column.kind for column in analysis.columns} == {"unknown"}
    assert not analysis.complete


@pytest.mark.parametrize(
    ("sql", "message", "place"),
    [
        ("SELECT 1,\n amont FROM orders", 'Did you mean: "amount"', (2, 2)),
        ("FROM ordrs", "Did you mean 'orders'", (1, 6)),
        ("SELECT rowid FROM orders", "no rowid", (1, 8)),
        ("PIVOT orders ON status USING sum(amont)", "amont", (1, 34)),
        ("FROM read_csv('orders.csv')", "not allowed", (1, 6)),
    ],
)
def test_a_wrong_statement_is_refused_with_its_position(shop, sql, message, place):
    with pytest.raises(SqlError, match=message) as refusal:
        shop.analyse(sql)

    assert (refusal.value.line, refusal.value.column) == place


def test_sources_hold_the_key_given_and_the_columns_id():
    analysis = analyse("SELECT A FROM ärzte", {"Ärzte": [Column(id="c7", name="a")]})

    assert [(ref.table, ref.column) for ref in analysis.columns[0].sources] == [("Ärzte", "c7")]
    assert Analysis.model_validate_json(analysis.model_dump_json()) == analysis


def test_a_long_chain_of_self_joins_is_analysed():
    steps = [
        f"s{n + 1} AS (SELECT a.id, a.x + b.x AS x FROM s{n} a JOIN s{n} b USING (id))"
        for n in range(60)
    ]
    columns = [Column(id=name, name=name, type=ColumnType(name="integer")) for name in ("id", "x")]

    analysis = analyse(f"WITH {', '.join(steps)} FROM s60", {"s0": columns}, {"s0": ["id"]})

    assert [column.kind for column in analysis.columns] == ["copy", "computed"]
    assert analysis.suggested_key == ("id",)
