import random
from dataclasses import replace

import pytest

from lineage.analysis import ColumnRef, with_names
from store.sql import tables_named
from tests.lineage.analysis.shop import STATEMENTS, result


def renamed(shop, sql, datasets, columns):
    """The new text, once it has given the old result under the new names."""
    text = with_names(sql, shop.columns, datasets, columns)
    files = {
        datasets.get(name, name): replace(
            table,
            columns=tuple(
                c.model_copy(
                    update={"name": columns.get(ColumnRef(table=name, column=c.id), c.name)}
                )
                for c in table.columns
            ),
        )
        for name, table in shop.files.items()
    }
    assert result(text, files) == result(sql, shop.files), text
    return text


@pytest.mark.parametrize(
    ("sql", "changes", "expected"),
    [
        (
            "select  Orders.amount -- orders\nfrom orders ;",
            {"orders": "Sales 2024"},
            'select  "Sales 2024".amount -- orders\nfrom "Sales 2024" ;',
        ),
        (
            "SELECT amount, 'é amount' AS a FROM orders o WHERE o.amount > 1 ORDER BY amount",
            {"orders.amount": "total"},
            "SELECT total AS amount, 'é amount' AS a FROM orders o WHERE o.total > 1 "
            "ORDER BY amount",
        ),
        (
            "SELECT sum(amount) FROM orders",
            {"orders.amount": "order"},
            'SELECT sum("order") AS "sum(amount)" FROM orders',
        ),
        (
            "WITH o AS (SELECT * FROM orders) SELECT * EXCLUDE (status) FROM o",
            {"orders.amount": "total", "orders.status": "state"},
            "WITH o AS (SELECT * FROM orders) "
            "SELECT * EXCLUDE (state) RENAME (total AS amount) FROM o",
        ),
        (
            "WITH orders AS (SELECT amount FROM orders) SELECT orders.amount FROM orders",
            {"orders": "sales", "orders.amount": "total"},
            "WITH orders AS (SELECT total AS amount FROM sales) SELECT orders.amount FROM orders",
        ),
        (
            "WITH sales AS (SELECT 1 AS n) SELECT amount, n FROM orders, sales s",
            {"orders": "sales"},
            "WITH sales AS (SELECT 1 AS n) SELECT amount, n FROM main.sales, sales s",
        ),
        (
            "SELECT orders.amount FROM orders, customers c",
            {"orders": "c"},
            "SELECT orders.amount FROM c AS orders, customers c",
        ),
        (
            "SELECT count(*) AS n FROM orders o, customers c WHERE amount > 99",
            {"orders.amount": "name"},
            "SELECT count(*) AS n FROM orders o, customers c WHERE o.name > 99",
        ),
        (
            "SELECT amount FROM orders JOIN customers USING (customer_id)",
            {"orders.customer_id": "who", "customers.customer_id": "who"},
            "SELECT amount FROM orders JOIN customers USING (who)",
        ),
        (
            "SELECT amount FROM orders JOIN customers USING (customer_id)",
            {"orders.customer_id": "who", "orders.amount": "total"},
            "SELECT total AS amount FROM (SELECT * RENAME (who AS customer_id) FROM orders) "
            "AS orders JOIN customers USING (customer_id)",
        ),
        (
            "WITH idle AS (SELECT cost FROM products) SELECT name FROM customers",
            {"products.cost": "outlay", "products.name": "title"},
            "WITH idle AS (SELECT outlay AS cost FROM products) SELECT name FROM customers",
        ),
        (
            "PIVOT orders ON status USING sum(amount) GROUP BY channel",
            {"orders": "sales", "orders.status": "state", "orders.amount": "total"},
            "PIVOT sales ON state USING sum(total) GROUP BY channel",
        ),
        ("SELECT status FROM orders", {"orders.amount": "x"}, "SELECT status FROM orders"),
    ],
)
def test_names_change_where_they_stand(shop, sql, changes, expected):
    datasets = {old: new for old, new in changes.items() if "." not in old}
    columns = {shop.ref(old): new for old, new in changes.items() if "." in old}

    assert renamed(shop, sql, datasets, columns) == expected


UNUSUAL = {
    "table": "TABLE orders",
    "describe": "DESCRIBE orders",
    "open-pivot": "SELECT shipped FROM (PIVOT orders ON status USING count(*) GROUP BY channel)",
    "open-pivot-named-by-text": "PIVOT orders ON status USING max(amount), min(amount)",
}


@pytest.mark.parametrize("name", STATEMENTS | UNUSUAL)
def test_any_renaming_keeps_the_result(shop, name):
    sql = (STATEMENTS | UNUSUAL)[name]
    chance = random.Random(name)
    tables = [table.lower() for table in tables_named(sql)]
    refs = {
        table: [ColumnRef(table=table, column=c.id) for c in shop.columns[table]]
        for table in tables
    }
    fresh = {ref: f"New {n}" for table in tables for n, ref in enumerate(refs[table])}
    renamed(shop, sql, {table: f"{table}2" for table in tables}, fresh)

    # Names that the statement already uses for something else, and swaps.
    words = sorted({word.lower() for word in sql.split() if word.isidentifier()})
    clashing = {}
    for table in tables:
        own = [column.name for column in shop.columns[table]]
        others = [word for word in words if word not in map(str.lower, own)]
        one, two, three = chance.sample(range(len(own)), 3)
        for position, new in ((one, own[two]), (two, own[one]), (three, chance.choice(others))):
            clashing[refs[table][position]] = new
    free = [word for word in words if word not in shop.files]
    renamed(shop, sql, dict(zip(tables, chance.sample(free, len(free)), strict=False)), clashing)
