import pytest

from tests.pages.screens import MARKUP, assert_shown_as_text, cards, links, press, words


@pytest.mark.parametrize("kind", ["source", "metric"])
def test_a_missing_or_unknown_name_is_explained(ws, open_page, kind):
    assert "Choose one from the catalog" in links(open_page(kind))
    assert f"There is no {kind} called 'x'" in open_page(kind, name="x").error[0].value


def test_a_source_lists_its_files_and_what_uses_it(demo, open_page):
    app = open_page("source", name="customers")
    assert {metric.label: metric.value for metric in app.metric} == {"Files": "2", "Tables": "1"}
    assert list(app.dataframe[0].value["Version"]) == [2, 1]
    assert {"customers", "sales", "revenue"} <= set(links(app))
    assert "source:customers" in cards(app)


def test_a_metric_shows_its_value_and_its_graph(demo, open_page):
    app = open_page("metric", name="revenue")
    assert app.metric[0].value == f"€{demo.metric('revenue').value:,}"
    assert "source:orders" in cards(open_page("metric", name="revenue", tab="lineage"))


def test_a_broken_metric_says_why(demo, open_page):
    demo.delete("monthly_sales")
    app = open_page("metric", name="revenue")
    assert "monthly_sales" in app.error[0].value
    assert not app.metric


def test_a_rename_shows_its_impact_and_moves_to_the_new_page(demo, open_page):
    app = press(open_page("source", name="budget"), "Rename")
    assert (
        f"{len(demo.impact('source:budget').items)} items downstream will go on working"
        in words(app)
    )
    app.text_input(key="new-name").set_value("orders")
    app.button(key="confirm-rename").click().run()
    assert "Another source is called 'orders'" in words(app)
    app.text_input(key="new-name").set_value("plans")
    app.button(key="confirm-rename").click().run()
    assert app.title[0].value == demo.lineage("source:plans").name


def test_a_delete_waits_for_consent_and_can_be_taken_back(demo, open_page):
    app = press(open_page("metric", name="revenue"), "Delete")
    assert not demo.catalog(deleted=True).items
    press(app, "Delete this metric")
    assert [item.name for item in demo.catalog(deleted=True).items] == ["revenue"]
    app = open_page("metric", name="revenue")
    assert "Deleted" in words(app)
    assert press(app, "Restore").metric


@pytest.mark.parametrize("kind", ["source", "metric"])
def test_names_stay_text(ws, load, open_page, kind):
    load(MARKUP, "n\n1\n")
    metric = {"kind": "metric", "name": MARKUP, "dataset": MARKUP, "expression": "sum(n)"}
    ws.define(metric | {"description": MARKUP})
    assert_shown_as_text(press(open_page(kind, name=MARKUP), "Rename"))
