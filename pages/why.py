"""Why a number changed: /why?name=revenue&where=…&since=…&until=…&step=…."""

import streamlit as st

from headwater.describe.explain import amount
from headwater.ui.actions import refusal_shown
from headwater.ui.navigation import item_link, way_home_if_missing
from headwater.ui.session import workspace
from headwater.ui.text import plain
from headwater.ui.why.question import ask
from headwater.ui.why.steps import show_steps
from headwater.ui.why.waterfall import show_waterfall

ws = workspace()
with way_home_if_missing("metric") as name:
    heading = st.container()
    question = ask(ws, name)
with heading:
    item_link("metric", name)
    st.title(plain(f"Why did {name} change?"), anchor=False)
st.set_page_config(page_title=f"Why did {name} change? · Headwater")

with refusal_shown():
    with st.spinner("Working out each step…"):
        found = ws.explain(name, question.since, question.until, question.where)
    st.markdown(plain(found.summary))
    for note in found.notes:
        st.caption(plain(note))
    if found.steps:
        clicked = show_waterfall(found)
        change = amount(found.delta, found.metric, change=True)
        st.subheader(plain(f"The steps add up to {change}"), anchor=False)
        show_steps(ws, question, found, clicked)
    else:
        st.info("To see more, pick an earlier start or widen the filter.", icon=":material/info:")
