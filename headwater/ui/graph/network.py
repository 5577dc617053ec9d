"""Turns a layout into the nodes, edges and options that vis-network draws."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from pyvis.edge import Edge
from pyvis.node import Node
from pyvis.options import Options

from headwater.ui.graph.folding import FOLD
from headwater.ui.graph.layout import CARD_WIDTH, LINE_HEIGHT, ROW_HEIGHT, Card, Layout, Point
from headwater.ui.graph.words import LINK_STYLES, states

_OPTIONS = """{
    "physics": false,
    "layout": {"improvedLayout": false},
    "interaction": {"dragNodes": false, "selectable": false, "zoomSpeed": 0.6},
    "nodes": {"borderWidth": 0, "size": 0},
    "edges": {
        "arrowStrikethrough": false,
        "smooth": {"type": "cubicBezier", "forceDirection": "horizontal", "roundness": 0.55}
    }
}"""
_ARROW = {"to": {"enabled": True, "scaleFactor": 0.42}}


def build_network(layout: Layout) -> dict[str, Any]:
    """A link is a chain of edges between unseen points, which lets it end at a column's row.

    pyvis's own `Network` would search a list for each node and edge added.
    """
    points: dict[Point, int] = {}
    edges = []
    for index, (_, route) in enumerate(layout.routes):
        ids = [points.setdefault(point, len(points)) for point in route]
        edges += [Edge(start, end, link=index) for start, end in pairwise(ids[:-1])]
        edges.append(Edge(*ids[-2:], directed=True, link=index, arrows=_ARROW, smooth=False))
    return {
        "cards": [_card(card).options for card in layout.cards.values()],
        "points": [Node(id_, "dot", "", x=x, y=y).options for (x, y), id_ in points.items()],
        "edges": [edge.options for edge in edges],
        "options": Options().set(_OPTIONS),
        "links": [link.model_dump() | {"route": route} for link, route in layout.routes],
        "lanes": [
            {"name": lane, "left": left, "right": right}
            for lane, (left, right) in layout.lanes.items()
        ],
        "legend": LINK_STYLES,
        "sizes": {"line": LINE_HEIGHT, "row": ROW_HEIGHT},
    }


def _card(card: Card) -> Node:
    facts = card.node.model_dump() | {
        "fold": card.node.kind == FOLD,
        "states": states(card.node),
        "columns": list(card.rows),
        "name_lines": card.name_lines,
        "head": card.head,
        "left": card.left,
        "top": round(card.box.top, 1),
        "width": CARD_WIDTH,
        "height": card.box.height,
    }
    x, y = card.left + CARD_WIDTH / 2, card.box.top + card.box.height / 2
    return Node(f"card:{card.node.id}", "custom", "", x=x, y=y, card=facts)
