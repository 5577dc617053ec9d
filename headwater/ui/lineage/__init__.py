"""The lineage and SQL parts of the pages: what depends on what, and what a change would reach."""

from headwater.ui.lineage.actions import deleted_items, item_actions
from headwater.ui.lineage.builds import build_progress
from headwater.ui.lineage.columns import column_origins_panel
from headwater.ui.lineage.explorer import item_graph
from headwater.ui.lineage.items import impact_list
from headwater.ui.lineage.links import graph_tab
from headwater.ui.lineage.sql import sql_tab

__all__ = [
    "build_progress",
    "column_origins_panel",
    "deleted_items",
    "graph_tab",
    "impact_list",
    "item_actions",
    "item_graph",
    "sql_tab",
]
