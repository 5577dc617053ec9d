"""Views, models and reports, and what the catalog and impact say of them."""

import threading
from decimal import Decimal

import pytest
import yaml

from headwater import HeadwaterError, Workspace

DEFINITIONS = """
- {kind: model, name: sales, dataset: orders, metrics: [revenue, n, planned], attributes: [region]}
- {kind: view, name: by_region, model: sales, metrics: [revenue, planned], by: [region]}
- {kind: view, name: by_segment, metrics: [revenue], by: [customers.segment]}
- {kind: report, name: detail, cells: [{view: by_segment}]}
- {kind: report, name: notes, cells: [{text: Hello}]}
- {kind: report, name: monthly, folder: Public, cells: [{text: October}, {filter: region},
   {view: by_region}, {report: detail}, {link: detail}, {link: notes}]}
"""
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture(autouse=True)
def usages(ws, shop):
    for definition in yaml.safe_load(DEFINITIONS):
        ws.define(definition)


def affected(ws, name, column=None):
    return {i.name: [cell.number for cell in i.cells] for i in ws.impact(name, column).items}


def test_a_view_uses_the_version_in_force_and_is_behind_until_saved_again(ws, metric):
    metric("revenue", "sum(amount) * 2", dataset="orders")

    view, (used,) = ws.views.answer("by_segment"), ws.lineage("by_segment").metrics
    assert (view.behind, view.frame["revenue"].sum()) == (True, Decimal("47.50"))
    assert (used.metric_version, used.saved_with, used.behind) == (2, 1, True)
    graph = ws.graph("by_segment", downstream=0)
    assert [link.source for link in graph.links if link.behind] == [used.id]
    assert {c.name for c in ws.reports.render("monthly").concerns} == {"by_region", "by_segment"}

    ws.define(ws.definitions.of("by_segment").current)
    assert not ws.views.answer("by_segment").behind


def test_a_view_follows_its_metric_to_another_dataset(ws, build, metric):
    build(
        "large",
        "FROM orders WHERE amount > 6",
        points_at=[{"columns": "customer", "dataset": "customers"}],
    )
    metric("revenue", "sum(amount)", dataset="large")
    assert ws.views.answer("by_segment").frame.rows() == [("Club", Decimal("7.25")), ("Trade", 10)]


def test_a_rename_on_one_side_leaves_a_view_and_a_filter_editable(ws):
    ws.datasets.restructure("orders", [{"name": "region", "new_name": "area"}])
    for name in ("by_region", "monthly"):
        ws.define(ws.definitions.of(name).current)
    cell = ws.reports.render("monthly", {"area": "W"}).cells[2]
    assert cell.view.frame.rows() == [("W", None, 3)]


def test_a_view_of_a_model_uses_only_its_fields(ws):
    view = {"kind": "view", "name": "v", "model": "sales", "metrics": ["n"]}
    assert ws.views.preview(view | {"by": ["month"]}).frame["n"].to_list() == [1, 3]
    with pytest.raises(HeadwaterError, match="no attribute 'segment'"):
        ws.define(view | {"by": ["segment"]})
    used = {f.name: [r.name for r in f.reports] for f in ws.lineage("sales").fields}
    assert used == {"revenue": ["monthly"], "n": [], "planned": ["monthly"], "region": ["monthly"]}


def test_a_name_of_the_wrong_kind_is_told_what_it_is(ws):
    with pytest.raises(HeadwaterError, match="is a view, not a metric"):
        ws.metric("by_region")


def test_a_filter_reaches_embedded_reports_and_travels_with_a_link(ws):
    report = ws.reports.render("monthly", {"region": "N"})
    _, _, chart, embedded, link, _ = report.cells
    assert chart.view.frame.rows() == [("N", Decimal("15.50"), 12)]
    drilled = ws.reports.render(link.report.name, link.carries).cells[0]
    for cell in (embedded.cells[0], drilled):
        assert cell.view.frame.rows() == [("Trade", Decimal("15.50"))]
    assert "budget version 1, customers version 1, orders version 1" in report.footer
    assert ws.reports.choices("monthly", "region").values == ["N", "S", "W"]


def test_a_filters_value_stays_text_and_one_out_of_reach_is_never_ignored(ws):
    assert ws.reports.render("monthly", {"region": "N') OR ('1'='1"}).cells[2].view.total == 0
    report = ws.reports.render("monthly", {"segment": [None], "day": {"least": "2026-10-01"}})
    assert "'segment' in budget" in report.cells[2].error
    assert report.cells[3].cells[0].view.frame.rows() == [(None, 1)]


def test_one_broken_cell_leaves_the_others_and_the_past(ws):
    before = ws.snapshot()
    ws.delete("planned")
    cells = ws.reports.render("monthly").cells
    assert [cell.number for cell in cells if cell.error] == [3]
    assert "'planned' was deleted" in cells[2].error
    assert ws.reports.render("monthly", at=before).cells[2].view.total == 3
    assert ws.lineage("monthly").status == ws.lineage("by_region").status == "broken"


def test_a_filter_keeps_its_choices_when_one_charts_dataset_is_deleted(ws):
    ws.delete("budget")
    assert ws.reports.choices("monthly", "region").values == ["N", "S"]


def test_reports_may_link_in_a_loop_but_not_embed_in_one(ws):
    with pytest.raises(HeadwaterError, match="loop"):
        ws.define({"kind": "report", "name": "detail", "cells": [{"report": "monthly"}]})
    ws.define({"kind": "report", "name": "notes", "cells": [{"link": "monthly"}]})
    assert affected(ws, "monthly") == {"notes": [1]}


def test_a_link_follows_a_move_and_shows_the_previous_path_until_saved(ws):
    def caption():
        return next(node.caption for node in ws.graph("monthly").nodes if node.name == "memo")

    ws.rename("notes", "memo")
    assert ws.reports.move("memo", "personal").folder == "Personal"
    assert ws.reports.render("monthly").cells[5].report.name == "memo"
    assert caption() == "was Public/notes"
    ws.define(ws.definitions.of("monthly").current)
    assert caption() == "Personal · uses no data"


def test_impact_reaches_the_single_chart_and_filter(ws):
    assert affected(ws, "orders", "region") == {"sales": [], "by_region": [], "monthly": [2, 3]}
    assert affected(ws, "customers", "segment") == {"by_segment": [], "detail": [1], "monthly": [4]}
    assert affected(ws, "n") == {"sales": []}
    assert affected(ws, "sales") == {"by_region": [], "monthly": [3]}
    assert ws.lineage("source:orders").models == ["sales"]
    assert [item.name for item in ws.catalog().items if item.unused] == ["n"]


def test_a_report_travels_as_yaml_with_its_views_images_and_links(ws, tmp_path):
    cells = [{"image": ws.reports.add_image(PNG).image}, {"link": "monthly"}]
    ws.define({"kind": "report", "name": "notes", "cells": cells})
    text = ws.reports.to_yaml("monthly").text
    for name in ("monthly", "notes", "by_region"):
        ws.delete(name)

    ws.reports.from_yaml(text)

    assert [cell.error for cell in ws.reports.render("monthly").cells] == [None] * 6
    assert ws.reports.image(ws.reports.render("notes").cells[0].image) == PNG
    with pytest.raises(HeadwaterError, match="would change monthly"):
        ws.reports.from_yaml(text.replace("October", "May"))
    empty = Workspace.open(tmp_path / "other")
    with pytest.raises(HeadwaterError, match="no metric called"):
        empty.reports.from_yaml(text)
    assert empty.snapshot() == 0


def test_an_image_is_never_a_url_or_a_script(ws):
    with pytest.raises(HeadwaterError, match="image"):
        ws.define({"kind": "report", "name": "r", "cells": [{"image": "pictures/logo.png"}]})
    with pytest.raises(HeadwaterError, match="PNG"):
        ws.reports.add_image(b"<svg/>")


def test_lineage_is_rebuilt_one_run_at_a_time_and_impact_says_so(ws, monkeypatch):
    go, before = threading.Event(), ws.snapshot()
    monkeypatch.setattr("lineage.reanalysis.problem_of", lambda *_: go.wait(10))
    run = ws.activity.rebuild_lineage()
    try:
        assert run.running and ws.impact("orders").unassessed == run.total > 0
        with pytest.raises(HeadwaterError, match="already"):
            ws.activity.rebuild_lineage()
    finally:
        go.set()
    next(thread for thread in threading.enumerate() if thread.name == "rebuild-lineage").join()
    assert (ws.activity.lineage_rebuild().done, ws.snapshot()) == (run.total, before)
    assert ws.impact("orders").unassessed == 0
