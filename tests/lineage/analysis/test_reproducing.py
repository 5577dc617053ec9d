import pytest

from store.sql import run
from tests.lineage.analysis.shop import STATEMENTS


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT now()", "clock"),
        ("FROM orders WHERE order_date < current_date", "clock"),
        ("SELECT age(order_date) FROM orders", "clock"),
        ("FROM range(DATE '2024-01-01', today(), INTERVAL 1 DAY)", "clock"),
        ("SELECT uuid() FROM orders", "random"),
        ("FROM orders ORDER BY random()", "random"),
        ("FROM orders USING SAMPLE 3", "sample"),
        ("FROM orders LIMIT 3", "LIMIT"),
        ("FROM orders ORDER BY amount OFFSET 3", "LIMIT"),
        ("SELECT sum(amount) FROM (FROM orders ORDER BY status LIMIT 3)", "LIMIT"),
        ("FROM orders JOIN order_items USING (order_id) ORDER BY order_id LIMIT 3", "LIMIT"),
        ("FROM (FROM orders UNION ALL FROM orders o) ORDER BY order_id LIMIT 3", "LIMIT"),
        (
            "SELECT (SELECT amount FROM orders WHERE customer_id = c.customer_id LIMIT 1) "
            "FROM customers c",
            "LIMIT",
        ),
        ("SELECT DISTINCT ON (status) amount FROM orders", "DISTINCT ON"),
        ("FROM orders QUALIFY row_number() OVER (PARTITION BY status) = 1", "row_number"),
        ("SELECT sum(amount) OVER (ORDER BY status ROWS 1 PRECEDING) FROM orders", "sum"),
        ("SELECT status, first(amount) FROM orders GROUP BY 1", "first"),
        ("SELECT string_agg(status) FROM orders", "string_agg"),
        ("SELECT arg_max(status, amount) FROM orders", "arg_max"),
        ("SELECT first({'a': amount, 'b': status}).a FROM orders", "first"),
        ("FROM orders POSITIONAL JOIN products", "POSITIONAL"),
    ],
)
def test_what_may_differ_between_runs_is_named(shop, sql, reason):
    [given] = shop.analyse(sql).unreproducible

    assert reason in given


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT age(ship_date, order_date), 'now()' AS today FROM orders",
        "FROM orders ORDER BY amount, order_id LIMIT 3",
        "SELECT amount FROM orders ORDER BY amount LIMIT 3",
        "FROM orders ORDER BY ALL LIMIT 3",
        "FROM orders WHERE order_id = 101 LIMIT 1",
        "WITH o AS (FROM orders ORDER BY order_id) FROM o LIMIT 3",
        "FROM orders LEFT JOIN customers USING (customer_id) ORDER BY order_id LIMIT 3",
        "SELECT status, sum(amount) AS s FROM orders GROUP BY 1 ORDER BY s, status LIMIT 2",
        "SELECT count(*) FROM (FROM orders LIMIT 3)",
        "FROM customers WHERE EXISTS (FROM orders)",
        "SELECT (SELECT amount FROM orders WHERE order_id = 101)",
        "SELECT rank() OVER (ORDER BY amount), sum(amount) OVER (ORDER BY status) FROM orders",
        "SELECT row_number() OVER (PARTITION BY order_id ORDER BY line_no), * FROM order_items",
        "SELECT string_agg(status ORDER BY status), list(amount ORDER BY order_id) FROM orders",
        "SELECT string_agg(DISTINCT status, ', ' ORDER BY status) FROM orders",
        "SELECT customer_id, any_value(name) FROM customers GROUP BY 1",
        "FROM unnest([3, 1]) WITH ORDINALITY",
    ],
)
def test_a_total_order_or_no_choice_at_all_is_reproducible(shop, sql):
    assert shop.analyse(sql).unreproducible == ()


@pytest.mark.parametrize(
    ("sql", "key"),
    [
        ("SELECT amount, order_id AS id FROM orders WHERE amount > 1", ("id",)),
        ("SELECT amount FROM orders", ()),
        ("SELECT sum(amount) FROM orders", ()),
        ("SELECT status, channel, count(*) FROM orders GROUP BY ALL", ("status", "channel")),
        ("SELECT status, count(*) FROM orders GROUP BY ROLLUP (status)", ()),
        ("SELECT DISTINCT status, channel FROM orders", ("status", "channel")),
        ("FROM customers JOIN orders USING (customer_id)", ("order_id",)),
        ("FROM orders LEFT JOIN customers USING (customer_id)", ("order_id",)),
        ("FROM customers LEFT JOIN orders USING (customer_id)", ("customer_id", "order_id")),
        ("FROM orders o, order_items i WHERE o.order_id = i.order_id", ("order_id", "line_no")),
        ("SELECT order_id FROM orders UNION ALL SELECT order_id FROM orders", ()),
        ("SELECT product_id, unnest(string_split(tags, '|')) FROM products", ()),
        (
            "SELECT status, amount FROM orders "
            "QUALIFY row_number() OVER (PARTITION BY status ORDER BY order_id) = 1",
            ("status",),
        ),
    ],
)
def test_a_key_is_suggested_where_the_statement_implies_one(shop, sql, key):
    assert shop.analyse(sql).suggested_key == key


def test_every_suggested_key_tells_the_rows_apart(shop):
    keys = {sql: key for sql in STATEMENTS.values() if (key := shop.analyse(sql).suggested_key)}

    assert len(keys) > 40
    for sql, key in keys.items():
        assert not run(sql, shop.files).select(key).is_duplicated().any(), sql
