"""Keeps a large graph readable: each crowd is cut to its nearest few, and a count for the rest."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from headwater.results.graph import Graph, Link, Node

# The kind of the node that stands for the folded ones.
FOLD = "fold"
# A crowd is one lane's items on one side of the focus. Past either limit, it is folded.
MOST_IN_CROWD = 18
MOST_ABREAST = 9
# A chain takes up width, of which there is less than height.
SHOWN_OF_FAN = 6
SHOWN_OF_CHAIN = 2
BATCH = 10


class _Reached(NamedTuple):
    node: str
    steps: int


def fold_crowds(graph: Graph, selected: str | None, opened: Mapping[str, int]) -> Graph:
    """The graph to draw. `opened` says how many batches were asked for, by the id of the fold."""
    nodes = {node.id: node for node in graph.nodes}
    stand_ins: dict[str, str] = {}
    counts = []
    for fold, crowd in _crowds(graph, nodes).items():
        abreast = max(Counter(reached.steps for reached in crowd).values())
        if len(crowd) <= MOST_IN_CROWD and abreast <= MOST_ABREAST:
            continue
        shown = (SHOWN_OF_FAN if abreast > 2 else SHOWN_OF_CHAIN) + BATCH * opened.get(fold, 0)
        # A column's path comes first, but may be a crowd itself.
        members = sorted((nodes[reached.node] for reached in crowd), key=lambda node: not node.lit)
        hidden = [node for node in members[shown:] if node.id != selected]
        if len(hidden) > 1:
            counts.append(_count(fold, hidden))
            stand_ins |= {node.id: fold for node in hidden}
    shown_nodes = (*(node for node in graph.nodes if node.id not in stand_ins), *counts)
    return graph.model_copy(update={"nodes": shown_nodes, "links": _rerouted(graph, stand_ins)})


def _crowds(graph: Graph, nodes: Mapping[str, Node]) -> dict[str, list[_Reached]]:
    """Each crowd's members, in the order in which they deserve a place."""
    readers: dict[str, list[str]] = {node: [] for node in nodes}
    inputs: dict[str, list[str]] = {node: [] for node in nodes}
    pairs = dict.fromkeys((link.source, link.target) for link in graph.links)
    # What needs attention comes first among its siblings.
    for source, target in sorted(pairs, key=lambda pair: nodes[pair[1]].status == "ok"):
        readers[source].append(target)
    for source, target in sorted(pairs, key=lambda pair: nodes[pair[0]].status == "ok"):
        inputs[target].append(source)
    focus = [node for node in nodes if node == graph.focus]
    # With no focus, the sources whose datasets are read the most.
    roots = sorted(
        (node for node in nodes if not inputs[node]),
        key=lambda node: (-sum(len(readers[fed]) for fed in readers[node]), nodes[node].name),
    )
    walks = [
        ("downstream", focus, readers),
        ("upstream", focus, inputs),
        ("other", roots, readers),
        # Only a loop of declared links is reached by none of the above.
        ("other", list(nodes), readers),
    ]
    crowds = defaultdict(list)
    placed = set(focus)
    for side, starts, neighbours in walks:
        if len(placed) == len(nodes):
            break
        for reached in _nearest_first(starts, neighbours):
            if reached.node not in placed:
                placed.add(reached.node)
                crowds[f"{FOLD}:{nodes[reached.node].lane}:{side}"].append(reached)
    return crowds


def _nearest_first(
    starts: Sequence[str], neighbours: Mapping[str, list[str]]
) -> Iterator[_Reached]:
    """Each further sibling counts as a step further, so that no fan crowds out everything else."""
    queue = [(cost, 0, node) for cost, node in enumerate(starts)]
    seen = set()
    while queue:
        cost, steps, node = heapq.heappop(queue)
        if node not in seen:
            seen.add(node)
            yield _Reached(node, steps)
            for place, neighbour in enumerate(neighbours[node], start=1):
                if neighbour not in seen:
                    heapq.heappush(queue, (cost + place, steps + 1, neighbour))


def _count(fold: str, hidden: Sequence[Node]) -> Node:
    kinds = {node.kind for node in hidden}
    kind = kinds.pop() if len(kinds) == 1 else "item"
    plural = f"{kind}es" if kind.endswith("x") else f"{kind}s"
    troubled = sum(node.status != "ok" for node in hidden)
    invitation = f"Show {BATCH} more" if len(hidden) > BATCH + 1 else "Show them"
    return Node(
        id=fold,
        kind=FOLD,
        name=f"{len(hidden):,} more {plural}",
        lane=hidden[0].lane,
        caption=f"{troubled:,} to check" if troubled else invitation,
        lit=any(node.lit for node in hidden),
    )


def _rerouted(graph: Graph, stand_ins: Mapping[str, str]) -> tuple[Link, ...]:
    """Links to folded items become one link to their count."""
    direct = []
    merged = defaultdict(list)
    for link in graph.links:
        ends = stand_ins.get(link.source, link.source), stand_ins.get(link.target, link.target)
        if ends == (link.source, link.target):
            direct.append(link)
        elif ends[0] != ends[1]:
            # A lit path still meets its column, at the end that stays in sight.
            columns = (
                link.source_column if link.lit and ends[0] == link.source else None,
                link.target_column if link.lit and ends[1] == link.target else None,
            )
            merged[ends, columns].append(link)
    return (
        *direct,
        *(
            Link(
                source=source,
                target=target,
                style=Counter(link.style for link in links).most_common(1)[0][0],
                source_column=columns[0],
                target_column=columns[1],
                lit=any(link.lit for link in links),
                behind=any(link.behind for link in links),
                explanation=f"Stands for {len(links):,} {'links' if links[1:] else 'link'}.",
            )
            for ((source, target), columns), links in merged.items()
        ),
    )
