"""The Streamlit component that draws a graph and reports clicks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import streamlit as st

from headwater.results.graph import Graph
from headwater.ui.graph.folding import fold_crowds
from headwater.ui.graph.layout import lay_out

# Joined into one module in this order, so each may use the names of those before it.
_SCRIPTS = ("theme.js", "cards.js", "frame.js", "scene.js", "camera.js", "widget.js")


@dataclass(frozen=True, slots=True)
class Click:
    """What was clicked. A link has the last four fields; all else has `node`, an id."""

    kind: Literal["node", "column", "link", "expand"]
    node: str | None = None
    column: str | None = None
    direction: Literal["upstream", "downstream"] | None = None
    source: str | None = None
    target: str | None = None
    source_column: str | None = None
    target_column: str | None = None


def draw_graph(
    graph: Graph,
    *,
    key: str,
    selected: Click | None = None,
    height: int = 560,
    on_click: Callable[[Click], None] | None = None,
) -> Click | None:
    """Draws a graph, and returns what was clicked last for as long as the graph has it.

    `on_click` is called once for each click, before the page runs again. That is the place to
    change what is drawn: to expand a node, select it, or light a column's path.
    """
    from headwater.ui.graph.network import build_network  # pyvis is slow to import.

    def notify() -> None:
        if on_click and (click := _last_click(key)):
            on_click(click)

    click = _last_click(key)
    folds = st.session_state.get(key, {}).get("folds")
    opened = folds["opened"] if folds and folds["focus"] == graph.focus else {}
    kept = selected or click
    shown = fold_crowds(graph, kept.node if kept else None, opened)
    picked = asdict(selected) if selected else None
    view = {"key": key, "focus": graph.focus, "selected": picked, "opened": opened}
    _component()(
        key=key,
        data=build_network(lay_out(shown)) | view | {"height": height},
        on_click_change=notify,
        on_folds_change=lambda: None,
    )
    if click is None:
        return None
    clicked = {click.node, click.source, click.target} - {None}
    return click if clicked <= {node.id for node in graph.nodes} else None


def _last_click(key: str) -> Click | None:
    click = st.session_state.get(key, {}).get("click")
    return Click(**click["what"]) if click else None


@cache
def _component() -> Any:
    def read(name: str) -> str:
        return (files(__package__) / "frontend" / name).read_text(encoding="utf-8")

    vis = files("pyvis").joinpath("lib/vis-9.1.2/vis-network.min.js").read_text(encoding="utf-8")
    library = f"const vis = {{}};\n(function (exports, module) {{\n{vis}\n}})(vis, {{}});"
    return st.components.v2.component(
        "headwater_graph",
        html=read("widget.html"),
        css=read("widget.css"),
        js="\n".join([library, *map(read, _SCRIPTS)]),
    )
