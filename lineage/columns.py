"""Column lineage in ids: what each item's statement does with the columns that it reads."""

from __future__ import annotations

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
    versions = build.structures
    if state.staged:
        return _work_out(scope, definition, versions)
    key: tuple[object, ...] = (
        ColumnLineage,
        id_,
        definition.version,
        state.count(StructureVersion, id_),
    )
    key += tuple(versions.values())
    if key not in scope.memo:
        scope.memo[key] = _work_out(scope, definition, versions)
    found: ColumnLineage = scope.memo[key]
    return found


def analyse_definition(
    scope: Scope, definition: Definition, structure_versions: Mapping[str, int]
) -> Analysis:
    statement = definition.statement or ""
    structures = {}
    for name, binding in definition.reads.items():
        record = scope.state.version(
            StructureVersion, binding.item, structure_versions[binding.item]
        )
        structure = record.structure if record else Structure()
        columns = bound_columns(structure, binding, statement)
        structures[name] = structure.model_copy(update={"columns": columns})

    def make() -> bytes:
        try:
            tables = {name: structure.columns for name, structure in structures.items()}
            keys = {name: structure.key for name, structure in structures.items()}
            analysis = analyse(statement, tables, keys=keys)
        except SqlError:
            analysis = Analysis(columns=(), uses=(), complete=False)
        return analysis.model_dump_json(exclude_defaults=True).encode()

    described = [(name, s.model_dump_json(exclude_defaults=True)) for name, s in structures.items()]
    digest = sha256(repr((_release(), statement, described)).encode())
    path = scope.files.cached(f"{CACHE_FOLDER}/{digest}.json", make)
    return Analysis.model_validate_json(path.read_bytes())


@cache
def _release() -> str:
    return package_version("headwater")


def _work_out(scope: Scope, definition: Definition, versions: Mapping[str, int]) -> ColumnLineage:
    analysis = analyse_definition(scope, definition, versions)
    outputs = scope.stored(definition.item).structure.names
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
