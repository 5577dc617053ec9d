"""The lists on the Reports page, and the import of a report."""

from __future__ import annotations

from itertools import groupby

import streamlit as st

from headwater import Workspace
from headwater.results.lineage import CatalogItem
from headwater.results.usages import ReportInfo
from headwater.sentences import day, listing, who
from headwater.ui.actions import finish, refusal_shown
from headwater.ui.lineage.items import narrowed
from headwater.ui.navigation import item_link
from headwater.ui.text import plain
from headwater.ui.words import badge

_WHAT_IT_IS = {
    "report": "A report puts views, text and filters on one page.",
    "view": "A view is a saved question, shown as a KPI, a chart or a table.",
    "metric": "A metric is a number with one agreed definition, such as revenue.",
    "model": "A model is a short list of metrics and attributes for authors to pick from.",
}


def shelf(ws: Workspace, kind: str) -> None:
    items = [item for item in ws.catalog().items if item.kind == kind]
    if not items:
        st.info(f"There is no {kind} yet. {_WHAT_IT_IS[kind]} Start with **New {kind}**.")
    elif kind == "report":
        _folders(ws, {item.id: item for item in items})
    else:
        st.caption(_WHAT_IT_IS[kind])
        shown = narrowed(f"Find a {kind}", items)
        grid = st.grid(3, min_column_width=280)
        for item in shown:
            with grid.container(border=True, gap="xxsmall", height="stretch"):
                item_link(kind, item.name)
                unused = ":gray-badge[Unused]" * item.unused
                st.caption(f"{plain(item.caption)} {_flag(item)} {unused}")


def _flag(item: CatalogItem | None) -> str:
    return badge(item.status) if item and item.status != "ok" else ""


def _folder(report: ReportInfo) -> str:
    return f"Personal · {report.owner.name}" if report.owner else "Public"


def _folders(ws: Workspace, items: dict[str, CatalogItem]) -> None:
    for folder, reports in groupby(narrowed("Find a report", ws.reports.all().reports), _folder):
        st.subheader(f":material/folder: {plain(folder)}", anchor=False)
        grid = st.grid(3, min_column_width=280)
        for report in reports:
            with grid.container(border=True, gap="xxsmall", height="stretch"):
                item_link("report", report.name, report.title)
                if report.description:
                    st.caption(plain(report.description))
                saved = plain(f"Saved by {who(report.saved_by)} on {day(report.saved_at)}")
                idle = "" if report.uses_data else ":gray-badge[Uses no data]"
                st.caption(f"{saved} {_flag(items.get(report.id))} {idle}")


@st.dialog("Import a report", icon=":material/upload:")
def import_report(ws: Workspace) -> None:
    file = st.file_uploader("A report's YAML file", ["yaml", "yml"], max_upload_size=100)
    st.caption("Its metrics and models must be here already. All of it is saved, or none.")
    replace = st.checkbox("Replace reports and views of the same names")
    if st.button("Import", type="primary", disabled=file is None) and file:
        with refusal_shown():
            reports = ws.reports.from_yaml(file.getvalue(), replace).reports
            finish(f"Imported {listing([report.path for report in reports])}.")
