"""Finds the user's own words for parts of the tree, which records only some positions."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from store.sql.guard import Node, walk
from store.sql.text import Token, quote, sql_fold, tokens
from store.sql.vocabulary import reserved_words

_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_BEFORE_ITEM = {",", ")", ":", "SELECT", "DISTINCT", "ALL", "REPLACE", "USING"}
_AFTER_ITEM = {
    *(",", "FROM", "WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "LIMIT", "OFFSET"),
    *("FETCH", "UNION", "EXCEPT", "INTERSECT", "USING", "TABLESAMPLE", "FOR"),
}
_NOWHERE = 2**63


def name_sql(name: str) -> str:
    """A name as a person would write it: in quotes only if it needs them."""
    plain = re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) and name.upper() not in reserved_words()
    return name if plain else quote(name)


def spelled(token: Token) -> str:
    """The name that a token spells."""
    text = token.text
    return text[1:-1].replace(text[0] * 2, text[0]) if text[0] in "\"'" else text


def locations(node: Node) -> list[int]:
    found = (inner.get("query_location", _NOWHERE) for inner, _ in walk(node))
    return [location for location in found if location < _NOWHERE]


class Wording:
    def __init__(self, sql: str) -> None:
        self._tokens = tokens(sql)
        self._starts = [token.start for token in self._tokens]

    def own(self, node: Node) -> list[Token]:
        """The tokens of a name or a star, whose extent the tree does record."""
        start = node.get("query_location", _NOWHERE)
        end = start + node.get("query_location_length", 0)
        return self._tokens[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def call(self, node: Node, name: str) -> list[Token]:
        """The tokens of a table function or of COLUMNS, from its name to its closing bracket."""
        start = bisect_left(self._starts, min(locations(node), default=0))
        while start and sql_fold(spelled(self._tokens[start])) != name:
            start -= 1
        found, depth = [], 0
        for token in self._tokens[start:]:
            found.append(token)
            depth += (token.text == "(") - (token.text == ")")
            if token.text == ")" and not depth:
                break
        return found

    def item(self, node: Node) -> list[Token]:
        """The tokens of an expression in a select list, without its alias."""
        if not (known := locations(node)):
            return []
        start = bisect_left(self._starts, min(known))
        while start and not self._starts_item(start):
            start -= 1
        found = list(self._item_from(start))
        if "alias" in node and len(found) > 1 and self._word(start - 1) != ":":
            found.pop()
            if found[-1].word == "AS":
                found.pop()
        return found

    def _word(self, index: int) -> str:
        return self._tokens[index].word if 0 <= index < len(self._tokens) else ""

    def _starts_item(self, index: int) -> bool:
        before = self._word(index - 1)
        in_list = before == "(" and self._word(index - 2) in ("REPLACE", "PIVOT")
        return in_list or before in _BEFORE_ITEM

    def _item_from(self, start: int) -> Iterator[Token]:
        depth = 0
        for index in range(start, len(self._tokens)):
            word = self._word(index)
            depth += (word in _OPENING) - (word in _CLOSING)
            continued = self._word(index - 1) in (".", "AS", "DISTINCT", "WITHIN")
            if depth < 0 or (depth == 0 and word in _AFTER_ITEM and not continued):
                return
            yield self._tokens[index]

    def listed(self, name: str, keyword: str, after: int) -> Token | None:
        """A name in the first list after a position that `keyword` opens, such as USING (...)."""
        opened = False
        for index in range(bisect_left(self._starts, after), len(self._tokens)):
            token = self._tokens[index]
            if opened and sql_fold(spelled(token)) == sql_fold(name):
                is_alias = self._word(index - 1) == "AS"
                if is_alias == (keyword == "REPLACE") and self._word(index + 1) != ".":
                    return token
            opened = opened or token.word == keyword
        return None


def readable(found: list[Token]) -> str:
    """Tokens on one line, without comments."""
    gaps = [after.start > before.end for before, after in pairwise(found)]
    return "".join(
        " " * gap + token.text for gap, token in zip([False, *gaps], found, strict=False)
    )
