import datetime as dt
from decimal import Decimal

import polars as pl
import pytest
from streamlit.testing.v1 import AppTest

SCRIPT = """
import streamlit as st
from headwater.ui.tables import show_frame
show_frame(st.session_state.frame, key="rows", selectable=True, marks=st.session_state.marks)
"""


def shown(frame, marks=None):
    app = AppTest.from_string(SCRIPT, default_timeout=60)
    app.session_state.frame, app.session_state.marks = frame, marks
    assert not app.run().exception
    return app.dataframe[0].value


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Decimal("12345678901234567.10"), "12345678901234567.10"),
        (-(2**63), "-9223372036854775808"),
        (1e-30, "1e-30"),
        (float("nan"), "NaN"),
        (dt.datetime(2026, 1, 5, 9, 30), "2026-01-05 09:30:00"),
        (dt.datetime(2026, 1, 5, 9, 30, 0, 250000, dt.UTC), "2026-01-05 09:30:00.250+00:00"),
        (dt.time(9, 30, 0, 1), "09:30:00.000001"),
        (dt.timedelta(days=2), "2 days, 0:00:00"),
        ([1, 2], "[1, 2]"),
    ],
)
def test_what_the_browser_would_round_or_reword_is_sent_as_text(value, text):
    assert shown(pl.DataFrame({"value": [value, None]}))["value"].tolist() == [text, ""]


def test_frames_with_no_rows_or_only_nulls_are_shown():
    assert shown(pl.DataFrame(schema={"a": pl.Int64}), {(0, "a"): "added"}).shape == (0, 1)
    assert shown(pl.DataFrame({"a": [None]}))["a"].tolist() == [""]
