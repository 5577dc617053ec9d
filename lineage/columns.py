"""Column lineage in ids: what each item's statement does with the columns that it reads."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version as package_version

from lineage.analysis import Analysis, Origin, Role, analyse
from lineage.bindings import bound_columns
from lineage.bound import ColumnId
from lineage.records import Build, Definition
from lineage.scope import Scope
from store.errors import SqlError
from store.files import sha256
from store.records import StructureVersion
from store.structure import Structure

CACHE_FOLDER = "analyses"


@dataclass(frozen=True, slots=True)
class ColumnLineage:
    """By output column id, its origin and its sources; by input column, what it is needed for."""

    analysis: Analysis
    origins: Mapping[str, Origin]
    sources: Mapping[str, tuple[ColumnId, ...]]
    roles: Mapping[ColumnId, tuple[Role, ...]]
    flows_into: Mapping[ColumnId, list[str]]
    unknown: tuple[str, ...]


def column_lineage(scope: Scope, id_: str) -> ColumnLineage | None:
    """That of a dataset's last good build, or None for an item that is not built."""
    definition = scope.definition(id_)
    if definition is None or definition.statement is None:
        return None
    state = scope.state
    build = state.latest(Build, id_)
    assert build is not None
    if state.staged:
        return _work_out(scope, definition, build)
    key = (ColumnLineage, id_, definition.version, build.shape, state.count(StructureVersion, id_))
    if key not in scope.memo:
        scope.memo[key] = _work_out(scope, definition, build)
    found: ColumnLineage = scope.memo[key]
    return found


def shape_of(scope: Scope, definition: Definition, structure_versions: Mapping[str, int]) -> str:
    """A hash of all that an analysis depends on: the statement, and what it is handed."""
    structures = _structures_read(scope, definition, structure_versions)
    described = [(name, s.model_dump_json(exclude_defaults=True)) for name, s in structures.items()]
    return sha256(json.dumps([definition.statement, described]).encode())


def analysis_of(scope: Scope, definition: Definition, build: Build) -> Analysis:
    def make() -> bytes:
        structures = _structures_read(scope, definition, build.structures)
        try:
            tables = {name: structure.columns for name, structure in structures.items()}
            keys = {name: structure.key for name, structure in structures.items()}
            analysis = analyse(definition.statement or "", tables, keys=keys)
        except SqlError:
            analysis = Analysis(columns=(), uses=(), complete=False)
        return analysis.model_dump_json(exclude_defaults=True).encode()

    path = scope.files.cached(f"{CACHE_FOLDER}/{_release()}-{build.shape}.json", make)
    return Analysis.model_validate_json(path.read_bytes())


def _structures_read(
    scope: Scope, definition: Definition, versions: Mapping[str, int]
) -> dict[str, Structure]:
    structures = {}
    for name, binding in definition.reads.items():
        record = scope.state.version(StructureVersion, binding.item, versions[binding.item])
        structure = record.structure if record else Structure()
        columns = bound_columns(structure, binding, definition.statement or "")
        structures[name] = structure.model_copy(update={"columns": columns})
    return structures


@cache
def _release() -> str:
    return package_version("headwater")


def _work_out(scope: Scope, definition: Definition, build: Build) -> ColumnLineage:
    analysis = analysis_of(scope, definition, build)
    outputs = scope.column_names(definition.item)
    ids = {name: binding.item for name, binding in definition.reads.items()}
    by_name = {origin.name: origin for origin in analysis.columns}
    origins = {id_: by_name.get(name) or analysis.origin(name) for id_, name in outputs.items()}
    sources = {
        id_: tuple((ids[ref.table], ref.column) for ref in origin.sources)
        for id_, origin in origins.items()
    }
    flows_into: dict[ColumnId, list[str]] = {}
    for id_, columns in sources.items():
        for column in columns:
            flows_into.setdefault(column, []).append(id_)
    return ColumnLineage(
        analysis=analysis,
        origins=origins,
        sources=sources,
        roles={(ids[use.table], use.column): use.roles for use in analysis.uses},
        flows_into=flows_into,
        unknown=tuple(id_ for id_, origin in origins.items() if origin.kind == "unknown"),
    )
