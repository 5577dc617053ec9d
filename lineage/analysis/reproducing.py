"""What makes two runs of a statement on the same rows differ, in plain words."""

from __future__ import annotations

from lineage.analysis.values import Relation, Value, identities
from store.sql.guard import Node

CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_CLOCK = CLOCK_WORDS | {
    *("now", "today", "ago", "transaction_timestamp", "get_current_time", "get_current_timestamp"),
    *("current_localtime", "current_localtimestamp"),
}
_RANDOM = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "reservoir_quantile"}

SAMPLE = "It takes a random sample of rows."
LIMIT = "LIMIT or OFFSET picks rows without a total order. Add a key to ORDER BY."
DISTINCT_ON = "DISTINCT ON picks rows without a total order. Add a key to ORDER BY."
POSITIONAL = "POSITIONAL JOIN pairs rows without a total order. Join on a key."
ASOF = "ASOF JOIN picks among rows that may tie. Make the right side unique on the join's columns."

_FOLLOWS_ORDER = {
    *("first", "last", "any_value", "arbitrary", "first_value", "last_value", "nth_value"),
    *("list", "array_agg", "string_agg", "group_concat", "listagg", "mode"),
    *("approx_quantile", "approx_top_k"),
}
_PICKS_BY_SECOND = {
    *("arg_max", "arg_min", "argmax", "argmin", "max_by", "min_by"),
    *("arg_max_null", "arg_min_null", "arg_max_nulls_last", "arg_min_nulls_last"),
}
_COUNTS_ROWS = {"row_number", "ntile", "lag", "lead", "fill"}
_IGNORES_FRAME = {"rank", "rank_dense", "dense_rank", "percent_rank", "cume_dist"}


def changing_call(name: str, argument_count: int) -> str | None:
    """Why a function gives another answer each time, if it does."""
    if name in _CLOCK or (name == "age" and argument_count == 1):
        return f"It reads the clock, with {name}."
    if name in _RANDOM:
        return f"It uses random numbers, with {name}."
    return None


def order_doubt(
    name: str, call: Node, arguments: list[Value], placed_by: list[Value], rows: Relation
) -> str | None:
    """Why an aggregate or window may change with the order in which rows that tie arrive."""
    frame = (call.get("start", ""), call.get("end", ""))
    by_rows = name not in _IGNORES_FRAME and any(bound.endswith("_ROWS") for bound in frame)
    if name in _COUNTS_ROWS or by_rows:
        matters = rows.values
    elif name in _FOLLOWS_ORDER:
        matters = arguments
    elif name in _PICKS_BY_SECOND:
        matters, placed_by = arguments[:1], [*placed_by, *arguments[1:]]
    else:
        return None
    if identities(matters) <= rows.fixed_by(placed_by):
        return None
    return f"{name}() takes rows without a total order. Add a key to its ORDER BY."
