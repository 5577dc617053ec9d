"""Starts a rebuild of lineage, and follows it. The job goes on when its dialog is closed."""

from __future__ import annotations

import streamlit as st

from headwater import Workspace
from headwater.ui.actions import finish, refusal_shown
from headwater.ui.text import plain


def rebuild_button(ws: Workspace) -> None:
    if st.button("Rebuild lineage", icon=":material/autorenew:"):
        _confirm(ws)


def rebuild_progress(ws: Workspace) -> None:
    with st.container():
        if ws.activity.lineage_rebuild().running:
            _follow(ws)


@st.fragment(run_every=1)
def _follow(ws: Workspace) -> None:
    run = ws.activity.lineage_rebuild()
    if not run.running:
        finish(run.summary)
    st.progress(run.done / max(run.total, 1), plain(run.summary))


@st.dialog("Rebuild lineage", icon=":material/autorenew:")
def _confirm(ws: Workspace) -> None:
    st.markdown(
        "This works out the links between items again. No definition or row changes, and it goes "
        "on if you leave the page."
    )
    last = ws.activity.lineage_rebuild()
    st.caption(plain(last.summary))
    if st.button("Start", type="primary", disabled=last.running):
        with refusal_shown():
            if not (run := ws.activity.rebuild_lineage()).running:
                finish(run.summary)
            st.rerun()
