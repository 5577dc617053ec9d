"""Runs SQL at any snapshot, and saves it as a dataset."""

import streamlit as st

from headwater.ui.lineage.editor import sql_editor
from headwater.ui.lineage.feedback import refusals
from headwater.ui.lineage.query import reference, show_result
from headwater.ui.lineage.timeline import snapshot_in_url, time_control
from headwater.ui.session import workspace

ws = workspace()
at = snapshot_in_url(ws)

st.title("Query", anchor=False)
work, side = st.columns([2.9, 1])
with work:
    sql = sql_editor("sql", bind="query-params", placeholder="SELECT * FROM a_dataset")
    with st.container(horizontal=True, vertical_alignment="center"):
        again = st.button("Run", type="primary", icon=":material/play_arrow:")
        st.caption("Or press Ctrl+Enter. One SELECT in DuckDB's SQL, which can only read datasets.")
    time_control(ws, at)
with side:
    reference(ws, at, "sql")
if sql.strip():
    with work, refusals(sql):
        show_result(ws, sql, at, again=again)
