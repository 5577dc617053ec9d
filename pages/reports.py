"""Reports by folder, and the views, metrics and models that they are made of."""

import streamlit as st

from headwater.ui.actions import show_news
from headwater.ui.lineage.header import open_tab
from headwater.ui.navigation import page_link
from headwater.ui.session import workspace
from headwater.ui.usages.library import import_report, shelf

KINDS = {"Reports": "report", "Views": "view", "Metrics": "metric", "Models": "model"}

ws = workspace()
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Reports", anchor=False)
    for kind in KINDS.values():
        page_link(kind, f"New {kind}", ":material/add:", new="yes")
    if st.button("Import YAML", icon=":material/upload:"):
        import_report(ws)
show_news()

with open_tab(list(KINDS)) as tab:
    shelf(ws, KINDS[tab])
