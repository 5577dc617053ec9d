import pytest

from tests.pages.screens import MARKUP, assert_shown_as_text, cards, id_of, links, press, words


def test_an_empty_workspace_leads_to_upload(ws, open_page):
    assert "Upload a file" in links(open_page("lineage"))


def test_the_whole_workspace_is_drawn_as_the_page_opens(demo, open_page):
    drawn = cards(open_page("lineage"))
    assert set(drawn) == {f"{item.kind}:{item.name}" for item in demo.catalog().items}


def test_the_depth_comes_from_the_url_and_goes_back_to_it(demo, open_page):
    app = open_page("lineage", name="monthly_sales", upstream=1, downstream=0)
    assert set(cards(app)) == {"dataset:monthly_sales", "dataset:sales", "dataset:budget"}
    app.button_group(key="url-upstream").set_value("2").run()
    assert app.query_params["upstream"] == "2"
    assert "dataset:orders" in cards(app)
    assert "source:orders" not in cards(app)


def test_buttons_do_what_clicks_in_the_picture_do(demo, open_page):
    app = open_page("lineage", name="customer_value", upstream=0, downstream=0)
    press(app, "Show 1 more upstream")
    press(app, "Show 4 columns")
    assert set(cards(app)) == {"dataset:customer_value", "dataset:sales"}
    assert "lifetime_value" in cards(app)["dataset:customer_value"]["columns"]


def test_a_column_shows_its_origin_chain_and_its_impact(demo, open_page):
    app = open_page("lineage", node=id_of(demo, "sales"), node_column="cost")
    assert {"orders.quantity", "products.cost", "monthly_sales"} <= set(links(app))
    assert "customer_value" not in links(app)
    assert [code.value for code in app.code] == ["o.quantity * p.cost"]


def test_choosing_a_search_result_starts_from_it(demo, open_page):
    app = open_page("lineage", lookup="budget", upstream=0)
    app.button(key=f"hit-{id_of(demo, 'budget')}-").click().run()
    assert "Open this dataset" in links(app)
    assert app.text_input(key="url-lookup").value == ""


def test_the_table_has_the_graphs_links(demo, open_page):
    table = open_page("lineage", name="sales", table="yes").table[0].value
    inputs = table[table["Item"] == "sales"]["Depends on"]
    assert set(inputs) == {"orders", "customers", "products"}


def test_a_long_table_is_whole_and_a_long_impact_leaves_nothing_out(ws, load, open_page):
    load("hub", "n\n1\n")
    for number in range(110):
        ws.define({"kind": "dataset", "name": f"reader_{number}", "derived_from": ["hub"]})
    app = open_page("lineage", table="yes", node=id_of(ws, "hub"), node_column="n")
    table, rest = (each.value for each in app.dataframe)
    linked = [label for label in links(app) if label.startswith("reader")]
    assert table["Item"].str.startswith("reader").sum() == len({*linked, *rest["Item"]}) == 110


def test_the_past_is_drawn_under_its_old_names_and_links_to_todays(ws, load, open_page):
    load("orders", "id\n1\n")
    ws.define({"kind": "dataset", "name": "paid", "sql": "SELECT id FROM orders"})
    then = ws.snapshot()
    ws.rename("orders", "till")
    load("orders", "other\n1\n")
    app = open_page("lineage", name="till", at=then)
    assert cards(app)["dataset:orders"]["since"] == "changed"
    assert "renamed the dataset orders to till" in words(app)

    app = open_page("lineage", at=then, node=id_of(ws, "paid"), node_column="id")
    assert links(app)["orders.id"] == "name=till"


def test_an_item_that_did_not_exist_yet_says_so(demo, open_page):
    app = open_page("lineage", name="sales", at=1)
    assert "sales did not exist yet" in words(app)
    assert set(cards(app)) == {"source:products", "dataset:products"}


@pytest.mark.parametrize(
    "query",
    [
        {"upstream": "-1", "downstream": "x", "name": "sales"},
        {"upstream": "77", "name": "sales", "at": "9" * 5000},
        {"at": "0", "node": "nothing", "opened": "nothing", "more_upstream": "nothing"},
        {"at": "99999", "node": "nothing", "node_column": "nothing"},
        {"source": "a", "target": "b", "show": "x"},
        {"show": "catalog", "kind": "x", "lane": "", "named": "("},
    ],
)
def test_nonsense_in_the_url_still_draws_a_graph(demo, open_page, query):
    app = open_page("lineage", **query)
    assert not app.error
    assert "dataset:sales" in cards(app)


def test_a_misspelt_name_is_answered_with_the_nearest(demo, open_page):
    app = open_page("lineage", name="salez")
    assert "sales" in app.error[0].value
    assert "dataset:sales" in cards(app)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({"kind": "source", "named": "ORD"}, ["orders"]),
        ({"lane": "gold"}, ["customer_value", "monthly_sales"]),
        ({"flag": "failed"}, []),
    ],
)
def test_the_catalog_is_filtered(demo, open_page, query, names):
    app = open_page("lineage", show="catalog", **query)
    assert list(app.dataframe[0].value["Name"]) == names


def test_a_failed_build_is_flagged_with_its_error_and_can_be_tried_again(ws, load, open_page):
    load("raw", "n\n1\nx\n")
    ws.define({"kind": "dataset", "name": "clean", "sql": "SELECT n::INT FROM raw WHERE n <> 'x'"})
    load("raw", "n\n1\nx\nwrong\n")
    app = open_page("lineage", show="catalog", flag="failed", name="clean")
    assert list(app.dataframe[0].value["Name"]) == ["clean"]
    assert "wrong" in app.error[0].value
    assert "Could not rebuild clean" in press(app, "Refresh").toast[0].value


def test_a_deleted_item_is_marked_where_it_is_used_and_can_be_restored(demo, open_page):
    demo.delete("customer_value")
    app = open_page("lineage", name="active_customers", show="catalog")
    assert cards(app)["dataset:customer_value"]["status"] == "deleted"
    assert "customer_value (Deleted)" in links(app)
    assert cards(press(app, "Restore"))["dataset:customer_value"]["status"] == "ok"


def test_names_stay_text(ws, load, open_page):
    load(MARKUP, f"{MARKUP}\n1\n")
    ws.define({"kind": "dataset", "name": "copy", "sql": f'SELECT * FROM "{MARKUP}"'})
    node, copy = id_of(ws, MARKUP), id_of(ws, "copy")
    for query in (
        {"name": MARKUP},
        {"lookup": "<b>"},
        {"at": 1},
        {"source": node, "target": copy},
        {"node": node, "node_column": MARKUP},
    ):
        assert_shown_as_text(open_page("lineage", **query))
