"""A statement's tree with unambiguous names, and DuckDB's help in writing SQL about it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from lineage.rewriting.trees import nodes, select, table, without
from store.sql import TableFiles, literal, quote
from store.sql.guard import Node
from store.sql.statement import Statement
from store.sql.text import sql_fold

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection


class UntraceableError(Exception):
    """A part of a statement cannot be followed, so all the rows that it reads are taken."""


class Heading(NamedTuple):
    """A relation's columns."""

    names: list[str]
    types: list[str]


class Writer:
    """Turns trees into text and back, and finds a query's columns. It reads no rows."""

    def __init__(
        self, connection: Connection, statement: Statement, tables: Mapping[str, TableFiles]
    ) -> None:
        self._connection = connection
        self._numbers = count()
        self._keys = statement.bind(tables)
        taken = [statement.parsed.text, *(c.name for t in tables.values() for c in t.columns)]
        self.prefix, spelled = "hw_", sql_fold(" ".join(taken))
        while self.prefix in spelled:
            self.prefix += "x"
        self.position = f"{self.prefix}position"
        # Datasets and CTEs get names of their own, so that a query means the same anywhere.
        self.datasets = {self.name(): key for key in dict.fromkeys(self._keys.values())}
        self.ctes: dict[str, Node] = {}
        self.tree: Node = self._renamed(statement.tree, {})
        # What a query is bound against, in place of the datasets.
        self.stand_ins: dict[str, str] = {}
        for name, key in self.datasets.items():
            columns = [f"NULL::{c.type.sql} AS {quote(c.name)}" for c in tables[key].columns]
            self.stand_ins[name] = f"(SELECT {', '.join(columns)})"
            self.stand_ins[numbered(name)] = f"(SELECT *, 0::BIGINT {self.position} FROM {name})"

    def name(self) -> str:
        """A name that nothing else has."""
        return f"{self.prefix}{next(self._numbers)}"

    def output(self, index: int) -> str:
        """What every step calls a query's output column."""
        return f"{self.prefix}c{index}"

    def outputs(self, indexes: Iterable[int]) -> list[str]:
        return [self.output(index) for index in indexes]

    def sql(self, query: Node) -> str:
        document = json.dumps({"error": False, "statements": [{"node": query}]})
        return self._text(f"json_deserialize_sql({literal(document)})")

    def expression_sql(self, expression: Node) -> str:
        bare = select({"type": "EMPTY"}, expression | {"alias": ""})
        return self.sql(bare).removeprefix("SELECT ")

    def query(self, sql: str) -> Node:
        call = f"json_serialize_sql({literal(sql)}, skip_null := true, skip_empty := true)"
        answer = json.loads(self._text(call))
        if answer["error"]:
            raise UntraceableError(answer["error_message"])
        return dict(answer["statements"][0]["node"])

    def heading(self, sql: str) -> Heading:
        import duckdb

        try:
            relation = self._connection.sql(sql)
        except duckdb.Error as error:
            raise UntraceableError(str(error)) from None
        return Heading(relation.columns, [str(type_) for type_ in relation.types])

    def datasets_under(self, tree: Node) -> frozenset[str]:
        """The datasets that a part of the statement reads, through CTEs too."""
        seen: set[str] = set()
        waiting = [tree]
        while waiting:
            names = {node.get("table_name", "") for node in nodes(waiting.pop())} - seen
            seen |= names
            waiting += [self.ctes[name] for name in names if name in self.ctes]
        return frozenset(self.datasets[name] for name in seen if name in self.datasets)

    def _text(self, call: str) -> str:
        import duckdb

        try:
            return str(self._connection.execute(f"SELECT {call}").fetchall()[0][0])
        except duckdb.Error as error:
            raise UntraceableError(str(error)) from None

    def _renamed(self, node: Any, visible: Mapping[str, str]) -> Any:
        if isinstance(node, list):
            return [self._renamed(item, visible) for item in node]
        if not isinstance(node, dict):
            return node
        if node.get("type") == "BASE_TABLE":
            return self._renamed_table(node, visible)
        entries = []
        for entry in node.get("cte_map", {}).get("map", ()):
            name, body = self.name(), entry["value"]["query_node"]
            after = {**visible, sql_fold(entry["key"]): name}
            if body["type"] == "RECURSIVE_CTE_NODE":
                if body["cte_map"]:
                    raise UntraceableError("a recursion with CTEs of its own")
                turn = {"cte_name": name, "right": self._renamed(body["right"], after)}
                renamed = self._renamed(without(body, "right"), visible) | turn
            else:
                renamed = self._renamed(body, visible)
            self.ctes[name] = entry["value"] | {"query_node": renamed}
            entries.append({"key": name, "value": self.ctes[name]})
            visible = after
        copy: Node = {
            key: {} if key == "cte_map" else self._renamed(value, visible)
            for key, value in node.items()
        }
        match [sql_fold(part) for part in copy.get("column_names", ())]:
            case ["main", dataset, _, *_] if dataset in self._keys:
                copy["column_names"] = copy["column_names"][1:]
        return copy | {"cte_map": {"map": entries}} if entries else copy

    def _renamed_table(self, node: Node, visible: Mapping[str, str]) -> Node:
        *schema, written = map(sql_fold, node["qualified_name"]["path"])
        if schema == ["recurring"]:
            raise UntraceableError("a recursion that reads its whole result")
        if not schema and written in visible:
            name = visible[written]
        else:
            name = next(n for n, key in self.datasets.items() if key == self._keys[written])
        return node | table(name) | {"alias": node.get("alias", node["table_name"])}


def numbered(dataset: str) -> str:
    """The name under which a dataset also has its rows' positions."""
    return f"{dataset}_numbered"
