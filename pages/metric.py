"""A metric: its value, what it counts, and its graph."""

import streamlit as st

from headwater.ui.actions import refusal_shown
from headwater.ui.lineage import item_graph
from headwater.ui.lineage.header import item_header
from headwater.ui.lineage.items import shown_value
from headwater.ui.session import workspace
from headwater.ui.text import plain

ws = workspace()
metric = item_header(ws, "metric")

if metric.status != "broken":
    with refusal_shown():
        result = ws.metric(metric.name)
        st.metric(
            "Value of its draft" if result.draft else "Value", plain(shown_value(result.value))
        )
st.markdown(plain(metric.summary))

st.subheader("Lineage", anchor=False)
item_graph(ws, "metric", metric.name)
