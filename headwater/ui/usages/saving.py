"""What the forms for metrics, views, models and reports share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import streamlit as st

from headwater import HeadwaterError, Workspace
from headwater.ui.lineage import impact_list
from headwater.ui.lineage.actions import finish_at
from store.structure import fold

Definition = dict[str, Any]


def names_of(ws: Workspace, kind: str) -> list[str]:
    return [item.name for item in ws.catalog().items if item.kind == kind]


def including(options: Iterable[str], *kept: str | None) -> list[str]:
    """A form keeps what a definition names, even where that is no longer on offer."""
    return list(dict.fromkeys([*options, *filter(None, kept)]))


def choose(label: str, options: Iterable[str], chosen: str | None, **more: Any) -> str | None:
    """A select box that starts at `chosen`. Unless `required`, it can be cleared."""
    offered, key = including(options, chosen), more["key"]
    if key not in st.session_state or st.session_state[key] not in (None, *offered):
        st.session_state[key] = chosen
    picked: str | None = st.selectbox(label, offered, None, **more)
    return picked


def form_key(current: Definition) -> str:
    """Widgets start afresh once the definition under them has changed."""
    return f"form-{hash(repr(current))}"


def name_input(current: Definition) -> str:
    """An existing item is renamed from its header, which shows what that reaches."""
    if "name" in current:
        return str(current["name"])
    return st.text_input("Name", key=f"new-{current['kind']}-name").strip()


def define_new(ws: Workspace, definition: Definition, approve: bool = False) -> str:
    """Gives its name. `define` alone would take a name in use as an edit of that item."""
    kind, name = definition["kind"], definition["name"]
    if fold(name) in map(fold, names_of(ws, kind)):
        raise HeadwaterError(f"There is a {kind} called {name!r} already. Choose another name.")
    return ws.define(definition, approve).name


def save(ws: Workspace, current: Definition, edited: Definition, approve: bool = False) -> None:
    kind = edited["kind"]
    if "name" not in current:
        name = define_new(ws, edited, approve)
        finish_at(f"Saved the {kind} {name}.", kind, name=name)
    saved = ws.define(edited, approve)
    tab = "definitions" if kind == "metric" else None
    finish_at(saved.summary, kind, name=saved.name, tab=tab)


def show_reach(ws: Workspace, current: Definition, title: str = "What a change reaches") -> None:
    if "name" in current:
        with st.container(border=True):
            st.markdown(f"**{title}**")
            impact_list(ws.impact(f"{current['kind']}:{current['name']}").items)
