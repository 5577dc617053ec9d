"""Says what came of an action, in the place where it was taken."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from headwater import HeadwaterError, SqlError
from headwater.ui.text import plain


@contextmanager
def refusals(sql: str = "") -> Iterator[None]:
    """Shows a refusal and lets the rest of the page be drawn. One about `sql` points into it."""
    try:
        yield
    except HeadwaterError as error:
        if sql and isinstance(error, SqlError) and error.line and error.column:
            where = f"Line {error.line}, column {error.column}"
            st.error(plain(str(error)), icon=":material/error:", title=where)
            st.code(_pointed(sql, error.line, error.column), language=None)
        else:
            st.error(plain(str(error)), icon=":material/error:")


def done(summary: str) -> NoReturn:
    """Draws the page again after a write, which also closes any dialog."""
    st.toast(plain(summary), icon=":material/check_circle:")
    st.rerun()


def _pointed(sql: str, line: int, column: int) -> str:
    """The line at fault, cut to the part around the fault, with a mark under it."""
    text = "".join(sql.replace("\r\n", "\n").split("\n")[line - 1 : line]).replace("\t", " ")
    start = max(column - 61, 0)
    before = f"{line} | {'…' if start else ''}{text[start : column - 1]}"
    return f"{before}{text[column - 1 : column + 59]}\n{' ' * len(before)}^"
