"""The shared widgets on invented data. `?show=` picks what is shown."""

import dataclasses
import datetime as dt
from decimal import Decimal

import polars as pl
import streamlit as st

from headwater.ui.graph import Click, draw_graph
from headwater.ui.tables import show_frame
from headwater.ui.text import link, plain
from tests import graphs

GRAPHS = {
    "shop": lambda: graphs.shop(st.session_state.get("focus", "paid_orders")),
    "path": lambda: graphs.shop(path=True),
    "hub": lambda: graphs.hub(2000),
    "lit": lambda: graphs.hub(2000, lit=True),
    "chain": lambda: graphs.chain(2000, "step_1000"),
    "empty": lambda: graphs.graph_of([], []),
}
ROWS = pl.DataFrame(
    {
        "id": [1234567, None, 3],
        "amount": [Decimal("1.10"), None, Decimal("-20000.00")],
        "large": [9007199254740993, 1, None],
        "_index": [dt.date(2026, 1, 5), None, dt.date(2026, 1, 6)],
        "": ["**a**", None, "c"],
        "share": [0.123456789, None, 12345.5],
        "paid": [True, None, False],
    }
)

st.set_page_config(layout="wide")
show = st.query_params["show"]
if show == "text":
    for number, text in enumerate(st.query_params.get_all("text")):
        with st.container(key=f"text{number}"):
            st.markdown(plain(text))
            st.button(plain(text), key=f"button{number}")
        st.container(key=f"link{number}").markdown(link(text, "/dataset?name=a (b)"))
elif show == "table":
    rows = ROWS.reverse() if st.toggle("Other rows") else ROWS
    st.text(f"Row: {show_frame(rows, key='plain', selectable=True)}")
    marks = {(0, None): "added", (1, None): "removed", (2, "amount"): "changed"}
    show_frame(ROWS, key="marked", marks=marks)
elif show == "tabs":
    with st.tabs(["Data", "Lineage"])[1]:
        draw_graph(
            graphs.shop(),
            key="graph",
            selected=st.session_state.get("selected", Click("node", "orders")),
            on_click=lambda click: st.session_state.update(selected=click),
        )
    st.button(
        "Select revenue",
        on_click=lambda: st.session_state.update(selected=Click("node", "revenue")),
    )
else:
    clicks = st.session_state.setdefault("clicks", [])
    left, right = st.columns([3, 1])
    with left:
        click = draw_graph(GRAPHS[show](), key="graph", on_click=clicks.append)
    facts = [value for value in dataclasses.astuple(click) if value] if click else []
    right.text(f"Click {len(clicks)}: {' '.join(facts)}")
    right.button("Run again")
    right.button("Refocus", on_click=lambda: st.session_state.update(focus="orders"))
    st.container(height=900, border=False).text("Further down")
