"""One look for every plotly chart, in both themes."""

from __future__ import annotations

from typing import Any

import streamlit as st

# Mid tones, which stand out on a light and on a dark page.
COLOURS = {"added": "#36a271", "changed": "#dba02f", "removed": "#d95858"}


def show_chart(traces: list[dict[str, Any]], *, alt: str, height: int = 280, **layout: Any) -> None:
    style = {
        "height": height,
        "margin": {"l": 0, "r": 0, "t": 30, "b": 0},
        "legend": {"orientation": "h", "x": 0, "y": 1.15, "traceorder": "normal"},
        "hovermode": "x unified",
        "dragmode": False,
    }
    figure = {"data": traces, "layout": style | layout}
    st.plotly_chart(figure, config={"displayModeBar": False}, height=height, alt=alt)
