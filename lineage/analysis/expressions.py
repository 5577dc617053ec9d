"""Which columns flow into a bound expression."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from lineage.analysis.reproducing import changing_call
from lineage.analysis.values import (
    Level,
    Relation,
    Value,
    combined,
    computed,
    identities,
    one_of,
)
from store.sql.guard import Node
from store.sql.text import sql_fold

_PACKS = {"struct_pack", "row"}
_ZIPS = {"list_zip", "array_zip"}
_EXTRACTS = {"struct_extract", "struct_extract_at", "array_extract"}
# These give back some of the structs that they are given, whole.
_KEEPS_STRUCTS = {
    *("operator_coalesce", "bound_unnest", "list_value", "array_value", "unpivot_list"),
    *("list_extract", "list_element", "array_extract", "list_slice", "array_slice"),
    *("list_concat", "list_sort", "list_reverse_sort", "list_filter", "list_distinct", "flatten"),
    *("list", "array_agg", "first", "last", "any_value", "arbitrary", "min", "max", "mode"),
    *("arg_max", "arg_min", "argmax", "argmin", "max_by", "min_by", "arg_max_null", "arg_min_null"),
    *("lag", "lead", "first_value", "last_value", "nth_value", "greatest", "least"),
}
_CLASSES = {"BOUND_FUNCTION", "BOUND_OPERATOR", "BOUND_CONJUNCTION", "BOUND_UNNEST"}


class UnfamiliarPlanError(Exception):
    """The plan holds something whose meaning is not known here, so nothing is claimed of it."""


class Evaluator:
    def __init__(self, written_casts: Collection[int]) -> None:
        self._written_casts = written_casts
        # Below a table function, DuckDB leaves references as an operator's index and a position.
        self.by_operator: dict[int, Sequence[Value]] = {}

    def value(self, node: Node, rows: Relation) -> Value:
        """The expression's value over `rows`, which learn what it depends on."""
        match node["expression_class"]:
            case "BOUND_REF":
                return rows.values[int(node["index"])]
            case "BOUND_COLUMN_REF":
                binding = node["binding"]
                return self.by_operator[binding["table_index"]][int(binding["column_index"])]
            case "BOUND_CONSTANT" | "BOUND_LAMBDA":
                # The columns that a lambda reads follow it, as further arguments.
                arguments, result = [], Value()
            case "BOUND_CASE":
                tests = [self.value(check["when_expr"], rows) for check in node["case_checks"]]
                results = [self.value(check["then_expr"], rows) for check in node["case_checks"]]
                results.append(self.value(node["else_expr"], rows))
                arguments = tests + results
                result = one_of(results, computed(arguments).level, tests)
            case known if known in _CLASSES:
                arguments = [self.value(child, rows) for child in _children(node)]
                if node["type"] == "OPERATOR_CAST" and self._is_implicit(node):
                    return _cast(node, arguments[0])
                if changing_call(function_name(node), len(arguments)):
                    return combined(arguments, Level.COMPUTED)
                result = called(node, arguments, computed(arguments).level)
            case other:
                raise UnfamiliarPlanError(other)
        if node["expression_class"] != "BOUND_UNNEST":
            rows.dependencies.append((identities(arguments), identities([result])))
        return result

    def _is_implicit(self, cast: Node) -> bool:
        return cast["query_location"] not in self._written_casts


def function_name(node: Node) -> str:
    if "qname" in node:
        return sql_fold(node["qname"]["path"][-1])
    return sql_fold(node["type"]).removeprefix("window_")


def called(node: Node, arguments: list[Value], level: Level) -> Value:
    """The result of a function, an aggregate or a window."""
    name = function_name(node)
    if name in _PACKS:
        return replace(combined(arguments, level), fields=tuple(arguments))
    if name in _ZIPS:
        return replace(combined(arguments, level), fields=tuple(computed([a]) for a in arguments))
    if all(argument.fields is None for argument in arguments):
        return combined(arguments, level)
    children = _children(node)
    if name in _EXTRACTS and _is_struct(children[0]["return_type"]):
        return _field(arguments[0], children)
    names = _field_names(node["return_type"])
    if names is None:
        return combined(arguments, level)
    if name == "__cast":
        return one_of([_cast(node, arguments[0])], level)
    if name not in _KEEPS_STRUCTS:
        return replace(combined(arguments, level), fields=())
    same = [_field_names(child["return_type"]) == names for child in children]
    if name.startswith("arg") or name.endswith("_by"):
        same[1:] = [False] * (len(same) - 1)
    kept = [value for value, keep in zip(arguments, same, strict=True) if keep]
    others = [value for value, keep in zip(arguments, same, strict=True) if not keep]
    return one_of(kept, level, others)


def _children(node: Node) -> list[Node]:
    return [node["child"]] if "child" in node else list(node.get("children", ()))


def _field(struct: Value, children: list[Node]) -> Value:
    key = children[1]
    while key["type"] == "OPERATOR_CAST":
        key = key["children"][0]
    wanted = key.get("value", {}).get("value")
    names = _field_names(children[0]["return_type"]) or []
    if struct.fields and wanted is not None:
        position = names.index(sql_fold(wanted)) if isinstance(wanted, str) else wanted - 1
        field = struct.fields[position]
        return replace(field, doubts=field.doubts | struct.doubts).fresh()
    # Naming all of the struct's sources would be a guess.
    return combined([struct], Level.UNKNOWN if struct.sources else Level.CONSTANT)


def _cast(node: Node, value: Value) -> Value:
    """DuckDB casts a struct's fields by name, so they stay known only if they keep their places."""
    if not value.fields:
        return value
    before, after = (_field_names(n["return_type"]) for n in (node["children"][0], node))
    if before == after:
        return value
    return replace(value, fields=None if after is None else ())


def _is_struct(type_: Node) -> bool:
    return type_["id"] in ("STRUCT", "TUPLE")


def _field_names(type_: Any) -> list[str] | None:
    """The fields of a struct type, or of the structs in a list type."""
    while "child_type" in type_.get("type_info", {}):
        type_ = type_["type_info"]["child_type"]
    if not _is_struct(type_):
        return None
    return [sql_fold(child["first"]) for child in type_["type_info"]["child_types"]]
