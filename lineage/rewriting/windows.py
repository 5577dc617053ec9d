"""The rows that a window consulted, found in two passes over its partition."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from lineage.rewriting import trees
from lineage.rewriting.scopes import Scope
from store.sql.guard import Node

# A row's rank comes of comparing it with all the others.
_WHOLE_PARTITION = {
    *("row_number", "rank", "dense_rank", "rank_dense", "percent_rank", "cume_dist", "ntile"),
    "fill",
}
_TIES = "A window counts rows that tie in its order, so its whole partition is included."
_FAR = "It is not known how far lag() or lead() looked, so its whole partition is included."


@dataclass(frozen=True, slots=True)
class Reach:
    """A window's partition and, if it reads less, each row's stretch of it, by row number."""

    partition: list[str]
    number: str = ""
    first: str = ""
    last: str = ""
    tied: str = "false"

    def widen(self, scope: Scope, rows: str, wanted: str) -> tuple[str, str]:
        """`rows` with one more column, true where a `wanted` row's window read the row."""
        by = f"PARTITION BY {', '.join(self.partition)}" if self.partition else ""
        read = scope.writer.name()
        if not self.number:
            return scope.step(f"SELECT *, bool_or({wanted}) OVER ({by}) {read} FROM {rows}"), read
        within, unsure, n = scope.writer.name(), scope.writer.name(), self.number
        rows = scope.step(
            f"SELECT *, max({self.last}) FILTER ({wanted}) OVER ({by} ORDER BY {n}) >= {n} "
            f"OR min({self.first}) FILTER ({wanted}) OVER ({by} ORDER BY {n} DESC) <= {n} "
            f"AS {within} FROM {rows}"
        )
        rows = scope.step(
            f"SELECT *, bool_or({within} AND {self.tied}) OVER ({by}) {unsure} FROM {rows}"
        )
        scope.doubt(_TIES, f"FROM {rows} WHERE {unsure} AND {within} IS NOT TRUE")
        return scope.step(f"SELECT *, {within} OR {unsure} AS {read} FROM {rows}"), read


def reach(scope: Scope, window: Node, add: Callable[[Node], str]) -> Reach:
    """`add` computes an expression beside the window, and gives its column's name."""
    partition = [add(expression) for expression in window.get("partitions", ())]
    name, bounds = trees.called(window), (window["start"], window["end"])
    shifts = name in ("lag", "lead")
    unbounded = bounds == ("UNBOUNDED_PRECEDING", "UNBOUNDED_FOLLOWING")
    if name in _WHOLE_PARTITION or (unbounded and not shifts):
        return Reach(partition)
    if shifts and (window["ignore_nulls"] or "arg_orders" in window):
        scope.doubt(_FAR)
        return Reach(partition)

    def over(call: str, *kept: str) -> str:
        [template] = scope.writer.query(f"SELECT {call}")["select_list"]
        return add(
            template | {k: window[k] for k in ("partitions", "orders", *kept) if k in window}
        )

    def count(frame: str, *kept: str) -> str:
        return over(f"count(*) OVER (RANGE BETWEEN {frame})", *kept)

    number = over("row_number() OVER ()")
    if shifts:
        distance = [add(argument["expression"]) for argument in window["arguments"][1:2]] or ["1"]
        first = last = f"{number} {'-' if name == 'lag' else '+'} {distance[0]}"
    else:
        whole = "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
        first = f"{count(whole)} - {count(whole, 'start', 'start_expr')} + 1"
        last = count(whole, "end", "end_expr")
    counts_rows = shifts or any(bound.endswith("_ROWS") for bound in bounds)
    tied = f"{count('CURRENT ROW AND CURRENT ROW')} > 1" if counts_rows else "false"
    return Reach(
        partition, number, f"least({first}, {number})", f"greatest({last}, {number})", tied
    )
