"""A PIVOT that takes its columns from the data has no tree, so a stand-in is checked instead."""

from __future__ import annotations

from collections.abc import Iterator

from store.errors import SqlError
from store.sql.guard import Node, walk
from store.sql.text import Edit, Token, tokens
from store.sql.vocabulary import catalog_views

_AFTER_ON = {"USING", "GROUP", "ORDER", "LIMIT", "OFFSET", "UNION", "EXCEPT", "INTERSECT"}
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


def stand_in_lists(sql: str) -> tuple[Edit, ...]:
    """Insertions that give a fixed IN list to each pivoted expression that has none.

    They only add text between tokens, so all that the statement names is still there to check.
    """
    found = tokens(sql)
    edits = []
    for index, token in enumerate(found):
        if token.word in ("PIVOT", "PIVOT_WIDER"):
            for entry in _pivoted(list(_same_level(found, index + 1))):
                if not _has_fixed_list(found, entry):
                    start, end = found[entry[0]].start, found[entry[-1]].end
                    edits += [Edit(start, start, "("), Edit(end, end, ") IN ('?')")]
    return tuple(edits)


def check_cte_names(tree: Node) -> None:
    """DuckDB finds the values in a query of its own, where a CTE's name may mean something else."""
    for name in frozenset().union(*(ctes for _, ctes in walk(tree))):
        if "." in name or name in catalog_views():
            raise SqlError(
                f"Beside a PIVOT without an IN list, the CTE {name!r} could be taken for a file or "
                "for one of the engine's own tables. Give it another name."
            )


def _same_level(found: list[Token], start: int) -> Iterator[tuple[int, str]]:
    """The tokens up to the end of the enclosing brackets, leaving out what inner ones hold."""
    depth = 0
    for index in range(start, len(found)):
        word = found[index].word
        depth -= word in _CLOSING
        if depth < 0:
            return
        if depth == 0:
            yield index, word
        depth += word in _OPENING


def _pivoted(level: list[tuple[int, str]]) -> list[list[int]]:
    """The tokens of each expression after the statement's own ON."""
    words = [word for _, word in level]
    # In `t PIVOT (...) JOIN u ON ...` the ON is the join's, as in `PIVOT t JOIN u ON ... ON x`.
    if words.count("ON") == 0 or words.count("ON") <= words.count("JOIN") - words.count("USING"):
        return []
    entries: list[list[int]] = [[]]
    for index, word in level[len(words) - words[::-1].index("ON") :]:
        if word in _AFTER_ON:
            break
        if word == ",":
            entries.append([])
        else:
            entries[-1].append(index)
    return [entry for entry in entries if entry]


def _has_fixed_list(found: list[Token], entry: list[int]) -> bool:
    for index in entry:
        if found[index].word == "IN":
            following = {token.word for token in found[index + 2 : index + 3]}
            return not following & {"SELECT", "FROM", "WITH"}
    return False
