"""How the page of an item begins, whatever its kind."""

from __future__ import annotations

import streamlit as st

from headwater import Workspace
from headwater.results.lineage import ItemLineage
from headwater.sentences import moment, who
from headwater.ui.actions import show_news
from headwater.ui.lineage.actions import item_actions, restore_button
from headwater.ui.lineage.builds import trouble
from headwater.ui.lineage.explorer import find_focus
from headwater.ui.lineage.items import badges
from headwater.ui.navigation import page_link
from headwater.ui.text import plain


def item_header(ws: Workspace, kind: str) -> ItemLineage:
    """Heads the page of the item that the URL names. With none, or a deleted one, the page ends."""
    if not (name := st.query_params.get("name")):
        st.info(f"This address names no {kind}.")
        page_link("lineage", "Choose one from the catalog", show="catalog", kind=kind)
        st.stop()
    item = ws.lineage(f"id:{find_focus(ws, f'{kind}:{name}').id}")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(plain(item.name), anchor=False)
        if item.deleted:
            restore_button(ws, item, "header")
        else:
            item_actions(ws, kind, item.name)
    made = f"Made by {plain(who(item.created_by))} on {moment(item.created_at)}"
    st.markdown(f"{badges(item)} &nbsp; :gray[{made}]")
    show_news()
    if item.deleted:
        st.stop()
    if item.description:
        st.markdown(plain(item.description))
    trouble(ws, item, "refresh-item")
    return item
