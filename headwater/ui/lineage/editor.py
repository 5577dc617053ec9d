"""The box in which SQL is written."""

from __future__ import annotations

from typing import Any

import streamlit as st

# Streamlit has no code editor, and columns line up only in a fixed-width font.
_STYLE = """<style>
.st-key-sql-editor textarea {
    font: 0.9rem/1.5 "Source Code Pro", monospace; white-space: pre; overflow-x: auto;
}
</style>"""


def sql_editor(key: str, **options: Any) -> str:
    st.html(_STYLE)
    lines = st.session_state.get(key, "").count("\n") + 1
    height = min(max(lines + 3, 9), 26) * 21
    box = st.container(key="sql-editor")
    return str(
        box.text_area("SQL", key=key, height=height, label_visibility="collapsed", **options)
    )


def select_all(dataset: str) -> str:
    quoted = dataset.replace('"', '""')
    return f'SELECT *\nFROM "{quoted}"'
