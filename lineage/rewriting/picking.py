"""Back through LIMIT and DISTINCT, which pick among the rows that a SELECT has made."""

from __future__ import annotations

from collections.abc import Callable

from lineage.rewriting import trees
from lineage.rewriting.scopes import Scope, Wanted, same
from lineage.rewriting.writing import Heading, UntraceableError
from store.sql.guard import Node
from store.sql.text import sql_fold

_TIES = "LIMIT picks among rows that tie, so all of those are included."
_DIRECTIONS = {"ASCENDING": " ASC", "DESCENDING": " DESC"}


class Picking:
    """A SELECT's modifiers, restated over named columns. `add` makes an expression one."""

    def __init__(
        self, scope: Scope, block: Node, heading: Heading, add: Callable[[Node], str]
    ) -> None:
        self._scope, self._block, self._heading, self._add = scope, block, heading, add
        self._outputs = scope.writer.outputs(range(len(heading.names)))
        self._limit = trees.modifier(block, "LIMIT")
        if self._limit.get("limit_type", "ROW_COUNT") != "ROW_COUNT":
            raise UntraceableError("a limit in percent")
        distinct = trees.modifier(block, "DISTINCT")
        targets = distinct.get("distinct_on_targets", ())
        self._distinct = [name for target in targets for name in self._columns(target)]
        if distinct and not targets:
            self._distinct = self._outputs
        self._order = {
            name: _DIRECTIONS.get(order["type"], "") + _nulls(order)
            for order in reversed(trees.modifier(block, "ORDER").get("orders", ()))
            for name in reversed(self._columns(order["expression"]))
        }

    def wanted_among(self, rows: str, wanted: Wanted) -> tuple[str, list[str]]:
        """A step, and the columns by which it knows those of `rows` that the wanted came of."""
        scope = self._scope
        order = ", ".join(name + way for name, way in reversed(self._order.items()))
        order = order and f"ORDER BY {order}"
        if self._distinct:
            on = ", ".join(self._distinct)
            rows = scope.step(f"SELECT DISTINCT ON ({on}) * FROM {rows} {order}", once=True)
        known_by = self._distinct or [*scope.writer.outputs(wanted.types), *self._order]
        known_by = list(dict.fromkeys(known_by))
        limit, offset = (
            scope.writer.expression_sql(self._limit[part]) if part in self._limit else ""
            for part in ("limit", "offset")
        )
        kept = rows
        if self._limit:
            cut = (limit and f"LIMIT {limit}") + (offset and f" OFFSET {offset}")
            kept = scope.step(f"FROM {rows} {order} {cut}", once=True)
        found = scope.matching(kept, self._heading.types, wanted, known_by, self._block)
        if self._limit and not self._distinct:
            alike = f"SELECT count(*) FROM {rows} r SEMI JOIN {found} w ON {same(known_by)}"
            scope.doubt(_TIES, f"SELECT 1 WHERE ({alike}) > (SELECT count(*) FROM {found})")
        if offset:
            # The rows that were skipped decide which come next.
            columns = ", ".join(known_by) or "true"
            found = scope.step(
                f"SELECT {columns} FROM {found} UNION ALL SELECT {columns} "
                f"FROM (FROM {rows} {order} LIMIT {offset}) WHERE EXISTS (FROM {found})"
            )
        return found, known_by

    def _columns(self, expression: Node) -> list[str]:
        """The columns that a term of ORDER BY or DISTINCT ON stands for."""
        names = [sql_fold(name) for name in self._heading.names]
        match expression:
            case {"class": "STAR"} if "expr" not in expression and "exclude_list" not in expression:
                return self._outputs
            case {"class": "CONSTANT", "literal": {"kind": "INTEGER", "text": number}}:
                return [self._outputs[int(number) - 1]]
            case {"class": "POSITIONAL_REFERENCE", "index": number}:
                return [self._outputs[number - 1]]
            case {"class": "COLUMN_REF", "column_names": [name]} if sql_fold(name) in names:
                return [self._outputs[names.index(sql_fold(name))]]
        return [self._add(expression)]


def _nulls(order: Node) -> str:
    return " NULLS FIRST" if "FIRST" in order["null_order"] else ""
