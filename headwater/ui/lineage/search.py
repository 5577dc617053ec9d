"""Finds the item or the column to start from."""

from __future__ import annotations

import streamlit as st

from headwater import Workspace
from headwater.sentences import count
from headwater.ui.lineage.address import start_from, synced
from headwater.ui.navigation import ICONS
from headwater.ui.text import plain

_MOST_HITS = 25


def search_box() -> None:
    st.text_input(
        "Find an item or a column",
        placeholder="Find an item or a column",
        icon=":material/search:",
        label_visibility="collapsed",
        autocomplete="off",
        live=True,
        **synced("lookup", st.query_params.get("lookup", "")),
    )


def search_results(ws: Workspace, wanted: str) -> None:
    hits = ws.search(wanted, _MOST_HITS)
    if not hits.total:
        st.markdown(f"No item or column has “{plain(wanted)}” in its name.")
        return
    more = f", of which these are the closest {_MOST_HITS}" if hits.total > _MOST_HITS else ""
    st.caption(f"{count(hits.total, 'result')}{more}")
    with st.container(gap=None):
        for hit in hits.items:
            name, kind = (
                (f"{hit.name}.{hit.column}", "column") if hit.column else (hit.name, hit.kind)
            )
            st.button(
                f"{plain(name)} &nbsp;:gray[{kind}]",
                key=f"hit-{hit.id}-{hit.column or ''}",
                icon=":material/view_column:" if hit.column else ICONS[hit.kind],
                type="tertiary",
                on_click=start_from,
                args=(f"{hit.kind}:{hit.name}", hit.column and hit.id, hit.column),
            )
