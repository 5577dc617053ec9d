"""Items in lists and headers: each name a link, with how it stands."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

import polars as pl
import streamlit as st

from headwater.results.base import ItemRef
from headwater.results.lineage import Affected, ItemLineage
from headwater.sentences import count, listing
from headwater.ui.navigation import ICONS, item_link, page_link
from headwater.ui.tables import show_frame
from headwater.ui.text import plain

STATUS_BADGES = {
    "ok": "",
    "behind": ":orange-badge[:material/schedule: Behind]",
    "failed": ":red-badge[:material/error: Failed]",
    "broken": ":red-badge[:material/error: Broken]",
    "deleted": ":red-badge[:material/delete: Deleted]",
}
# Each link is an element of its own, and thousands of those would stall the browser.
MOST_LINKED = 20


def badges(item: ItemLineage) -> str:
    kind, lane = item.kind.capitalize(), item.lane.capitalize()
    return f":gray-badge[{kind}] :gray-badge[{lane} lane] {STATUS_BADGES[item.status]}"


def linked(item: ItemRef) -> None:
    """A deleted item has no page, so it leads to its graph, where it can be restored."""
    if item.deleted:
        page_link("lineage", f"{item.name} (Deleted)", ICONS[item.kind], name=f"id:{item.id}")
    else:
        item_link(item.kind, item.name)


def linked_row(items: Sequence[ItemRef]) -> None:
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        for item in items[:MOST_LINKED]:
            linked(item)
        if rest := items[MOST_LINKED:]:
            st.caption(f"and {len(rest):,} more", width="content")


def linked_datasets(names: Sequence[str]) -> None:
    linked_row([ItemRef(id="", kind="dataset", name=name) for name in names])


def shown_value(value: object) -> str:
    """A metric's value with all its digits."""
    if value is None:
        return "No value"
    if isinstance(value, Decimal):
        return f"{value:,f}"
    return f"{value:,}" if type(value) in (int, float) else str(value)


def impact_list(items: Sequence[Affected]) -> None:
    """What a change would reach, and why."""
    if not items:
        st.caption("Nothing else is affected.")
    for item in items[:MOST_LINKED]:
        with st.container(gap=None):
            linked(item)
            st.caption(plain(_reason(item)))
    if rest := items[MOST_LINKED:]:
        st.caption(f"And {count(len(rest), 'more item')}:")
        rows = [(item.name, item.kind, _reason(item)) for item in rest]
        show_frame(pl.DataFrame(rows, ["Item", "Kind", "Why"], orient="row"))


def _reason(item: Affected) -> str:
    changes = f" That reaches its {listing(item.columns)}." if item.columns else ""
    return item.reason + changes
