"""The lineage, SQL and column origins on a dataset's page."""

import pytest

from tests.pages.screens import MARKUP, assert_shown_as_text, links, press, words


@pytest.fixture
def shop(ws, load):
    load("customers", "id,name\n1,Ada\n", key=["id"])
    load("orders", "order_id,customer,amount\n1,1,10\n2,9,20\n", key=["order_id"])
    paid = {"kind": "dataset", "name": "paid", "description": "Kept", "key": ["order_id"]}
    ws.define(paid | {"sql": "SELECT order_id, amount FROM orders"})
    ws.define({"kind": "dataset", "name": "large", "sql": "SELECT amount * 2 AS twice FROM paid"})
    ws.define({"kind": "metric", "name": "total", "dataset": "paid", "expression": "sum(amount)"})
    return ws


def editor(app):
    return next(area for area in app.text_area if area.label == "SQL")


def edit(app, sql):
    editor(app).set_value(sql).run()
    return app


def test_an_edit_shows_its_effects_and_changes_nothing_until_saved(shop, open_page):
    sql = "SELECT order_id, amount + 1 AS amount FROM orders"
    app = edit(open_page("dataset", name="paid", tab="SQL"), sql)
    assert "large" in links(app)
    assert app.dataframe[0].value.to_numpy().tolist() == [["total", "30", "32"]]
    assert shop.metric("total").value == 30

    press(app, "Save and rebuild")
    assert shop.metric("total").value == 32
    assert shop.lineage("paid").description == "Kept"
    assert f"+{sql}" in app.code[-1].value
    assert "Save and rebuild" not in words(app)


def test_a_removed_column_names_what_uses_it(shop, open_page):
    app = edit(open_page("dataset", name="paid", tab="SQL"), "SELECT order_id FROM orders")
    assert "amount is used by 2 items" in words(app)
    assert "large would fail to build" in words(app)


def test_sql_that_reads_the_clock_is_not_reproducible(shop, open_page):
    app = edit(open_page("dataset", name="large", tab="SQL"), "SELECT current_date AS d FROM paid")
    assert "Not reproducible" in words(app)


def test_a_loop_is_refused_by_name(shop, open_page):
    app = edit(open_page("dataset", name="paid", tab="SQL"), "SELECT * FROM large")
    assert "paid → large → paid" in words(app)
    assert "Save and rebuild" not in words(app)


def test_a_click_on_save_does_not_save_an_edit_that_was_never_previewed(shop, open_page):
    app = edit(open_page("dataset", name="large", tab="SQL"), "SELECT 1 AS twice")
    editor(app).set_value("SELECT 2 AS twice")
    press(app, "Save and rebuild")
    assert len(shop.definitions.of("large").versions) == 1


def test_someone_elses_save_is_followed_unless_it_would_lose_an_edit(shop, open_page):
    app = open_page("dataset", name="large", tab="SQL")
    shop.define({"kind": "dataset", "name": "large", "sql": "SELECT 1 AS theirs"})
    assert editor(app.run()).value == "SELECT 1 AS theirs"
    edit(app, "SELECT 2 AS mine")
    shop.define({"kind": "dataset", "name": "large", "sql": "SELECT 3 AS theirs"})
    assert editor(app.run()).value == "SELECT 2 AS mine"
    assert "has changed since you began this edit" in words(app)
    assert editor(press(app, "Discard changes")).value == "SELECT 3 AS theirs"


@pytest.mark.parametrize(("side", "derived"), [(0, "customers"), (1, "orders")])
def test_a_dataset_is_linked_and_unlinked_from_either_side(shop, open_page, side, derived):
    def declared():
        return [item for item in shop.lineage(derived).derived_from if item.style == "declared"]

    app = press(open_page("dataset", name="customers", tab="Lineage"), "Link a dataset")
    app.selectbox(key="other").select("orders")
    way = app.radio(key="way")
    way.set_value(way.options[side]).run()
    press(app, "Link")
    assert len(declared()) == 1
    press(app, "Unlink")
    assert not declared()


def test_a_relationship_shows_the_rows_that_point_at_nothing(shop, open_page):
    app = press(open_page("dataset", name="orders", tab="Lineage"), "Point at a dataset")
    app.selectbox(key="other").select("customers").run()
    next(box for box in app.selectbox if "holds" in box.label).select("customer").run()
    press(app, "Save the relationship")
    assert "1 row points at nothing" in words(app)
    assert list(app.dataframe[0].value["customer"]) == [9]
    press(app, "Remove")
    assert not shop.lineage("orders").points_at


def test_column_origins_lead_up_to_the_loaded_dataset(shop, open_page):
    app = open_page("dataset", name="large", tab="Structure")
    origins = next(table.value for table in app.dataframe if "Origin" in table.value)
    assert origins.to_numpy().tolist() == [["twice", "Computed", "paid.amount", "amount * 2"]]
    assert "orders.amount" in links(app)
    app = open_page("dataset", name="orders", tab="Structure", origin="amount")
    assert {"paid", "large", "total"} <= set(links(app))


@pytest.mark.parametrize("tab", ["Lineage", "Structure", "SQL"])
def test_names_stay_text(ws, load, open_page, tab):
    load(MARKUP, f"{MARKUP}\n1\n", key=[MARKUP])
    pointer = {"columns": [MARKUP], "dataset": MARKUP}
    sql = f'SELECT * FROM "{MARKUP}"'
    ws.define({"kind": "dataset", "name": f"{MARKUP} 2", "sql": sql, "points_at": [pointer]})
    assert_shown_as_text(open_page("dataset", name=f"{MARKUP} 2", tab=tab))
