"""The box in which SQL is written, and the mark on a fault in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from headwater import SqlError
from headwater.ui.actions import refusal_shown
from headwater.ui.text import plain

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


@contextmanager
def fault_shown(sql: str) -> Iterator[None]:
    """Shows a refusal where it happens. One that has a place in `sql` points at it."""
    with refusal_shown():
        try:
            yield
        except SqlError as error:
            if not (error.line and error.column):
                raise
            where = f"Line {error.line}, column {error.column}"
            st.error(plain(str(error)), icon=":material/error:", title=where)
            st.code(_pointed(sql, error.line, error.column), language=None)


def _pointed(sql: str, line: int, column: int) -> str:
    """The line at fault, cut to the part around the fault, with a mark under it."""
    text = "".join(sql.replace("\r\n", "\n").split("\n")[line - 1 : line]).replace("\t", " ")
    start = max(column - 61, 0)
    before = f"{line} | {'…' if start else ''}{text[start : column - 1]}"
    return f"{before}{text[column - 1 : column + 59]}\n{' ' * len(before)}^"
