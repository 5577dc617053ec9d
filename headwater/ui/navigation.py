"""Where each thing's page is. Every name is a link, and every screen's state is in its URL."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

import streamlit as st

from headwater.results.base import jsonable
from headwater.ui.text import plain

ICONS = {
    "source": ":material/upload_file:",
    "dataset": ":material/table:",
    "metric": ":material/function:",
    "view": ":material/bar_chart:",
    "model": ":material/category:",
    "report": ":material/article:",
}

_KEY = "key."


def page_link(page: str, label: str, icon: str | None = None, **parameters: object) -> None:
    """A link to pages/PAGE.py. `label` is plain text."""
    st.page_link(_page(page), label=plain(label), icon=icon, query_params=_query(parameters))


def item_link(kind: str, name: str, label: str | None = None, **parameters: object) -> None:
    """A link to an item's own page: /KIND?name=NAME."""
    page_link(kind, label or name, ICONS[kind], **{"name": name, **parameters})


def go(page: str, **parameters: object) -> NoReturn:
    st.switch_page(_page(page), query_params=_query(parameters))


def row_parameters(dataset: str, key: Mapping[str, object]) -> dict[str, object]:
    """The query of a row's page: /row?name=orders&key.order_id=SO-2041."""
    parts = {_KEY + column: "" if value is None else value for column, value in key.items()}
    return {"name": dataset, **parts}


def key_in_url() -> dict[str, str]:
    return {
        name.removeprefix(_KEY): v for name, v in st.query_params.items() if name.startswith(_KEY)
    }


def _page(name: str) -> Path:
    return Path("pages") / f"{name}.py"


def _query(parameters: Mapping[str, object]) -> dict[str, str]:
    return {name: str(jsonable(value)) for name, value in parameters.items() if value is not None}
