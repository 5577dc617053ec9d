"""Filters and names that could quietly select the wrong rows."""

import pytest

from headwater import HeadwaterError

LINES = """id,qty,price,at,now
1,1,1.10,2026-09-30 23:30:00,
2,2,1.11,2026-09-30 00:00:00,2
3,4,1.12,2026-10-01 01:00:00,
"""


@pytest.fixture
def define(ws, load):
    def define(kind, name, **fields):
        ws.define({"kind": kind, "name": name, **fields}, approve=True)

    load("lines", LINES, key=["id"])
    define("metric", "units", dataset="lines", expression="sum(qty)", date="at")
    define("view", "total", metrics=["units"])
    return define


def test_a_column_comes_before_the_clock_of_its_name(ws, define):
    define("metric", "priced", dataset="lines", expression="count(now)")
    assert ws.metric("priced").value == 1
    assert ws.metric("units", where="day < today", at="2099-01-01").value == 7


@pytest.mark.parametrize(
    "where",
    [
        "month = '2026-09-30'",
        "DATE '2026-09-30' <= month",
        "month NOT IN ('2026-10-01', '2026-09-30')",
        "quarter BETWEEN '2026-09-01' AND '2026-12-31'",
        "week = '2026-09-30'",
        "month = '2026-09'",
        "year = 2026",
    ],
)
def test_a_period_is_compared_only_with_a_first_day(ws, define, where):
    with pytest.raises(HeadwaterError, match="first day"):
        ws.metric("units", where=where)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("month BETWEEN '2026-09-01' AND '2026-09-30'", 3),
        ("month <= '2026-09-30'", 3),
        ("'2026-09-30' < month", 4),
        ("quarter = DATE '2026-07-01'", 3),
        ("week = '2026-09-28'", 7),
        ("month(month) = 9", 3),
    ],
)
def test_a_period_takes_any_day_where_that_is_not_ambiguous(ws, define, where, expected):
    assert ws.metric("units", where=where).value == expected


@pytest.mark.parametrize(
    ("field", "chosen", "expected"),
    [
        ("qty", {"least": 1.4}, 6),
        ("qty", {"most": 1.6}, 1),
        ("qty", [1.6, 4], 4),
        ("price", {"least": "1.104"}, 6),
        ("at", "2026-09-30", 3),
        ("at", ["2026-09-30T00:00:00", "2026-10-01", None], 6),
        ("month", "2026-09-30", 3),
        ("month", {"least": "2026-09-15", "most": "2026-09-30"}, 3),
    ],
)
def test_a_reports_filter_selects_what_was_chosen(ws, define, field, chosen, expected):
    define("report", "close", cells=[{"filter": field}, {"view": "total"}])
    view = ws.reports.render("close", filters={field: chosen}).cells[1].view
    assert view.frame.item() == expected
    assert ws.metric("units", where=view.where).value == expected


def test_a_blank_default_filters_nothing(ws, define):
    define("report", "close", cells=[{"filter": "qty", "default": None}, {"view": "total"}])
    assert ws.reports.render("close").cells[1].view.frame.item() == 7


def test_a_broken_metric_says_so_and_still_answers_for_earlier_versions(ws, define, load):
    load("lines", "id,price\n1,1.10\n", mode="replace", accept_structure=True)
    with pytest.raises(HeadwaterError, match="no column 'qty'"):
        ws.metric("units")
    assert "no column 'qty'" in ws.lineage("units").summary
    assert ws.metric("units", by="month", data_version=1).frame["value"].to_list() == [3, 4]


def test_a_deleted_metric_keeps_its_name_in_sentences(ws, define):
    define("metric", "twice", expression="units * 2")
    define("report", "close", cells=[{"view": "total"}])
    ws.delete("units")
    assert ws.lineage("twice").sentence == "Calculated as units times 2."
    assert "reads no dataset." in ws.lineage("close").summary


def test_a_number_says_when_a_failed_build_has_left_it_out_of_date(ws, define, load):
    define("dataset", "small", sql="SELECT qty::TINYINT AS qty FROM lines")
    define("metric", "few", dataset="small", expression="sum(qty)")
    define("view", "kpi", metrics=["few"])
    before = ws.snapshot()
    load("lines", "id,qty\n1,500\n", mode="upsert")
    (note,) = ws.metric("few").notes
    assert note.startswith("small is out of date. Its build failed")
    assert ws.views.answer("kpi").notes == [note]
    assert ws.metric("few", at=before).notes == []
