"""The lineage graph: folded, laid out, built with pyvis and drawn in the browser."""

from headwater.ui.graph.table import graph_table
from headwater.ui.graph.widget import Click, draw_graph

__all__ = ["Click", "draw_graph", "graph_table"]
