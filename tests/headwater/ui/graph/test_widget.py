import pytest
from streamlit.testing.v1 import AppTest

SCRIPT = """
import streamlit as st
from headwater.ui.graph import draw_graph
from tests.graphs import shop
st.text(draw_graph(shop(path={path}), key="graph"))
"""


@pytest.mark.parametrize("path", [False, True])
def test_a_page_with_a_graph_runs_and_reruns_without_a_browser(path):
    app = AppTest.from_string(SCRIPT.format(path=path), default_timeout=60).run().run()
    assert not app.exception
    assert app.text[0].value == "None"
