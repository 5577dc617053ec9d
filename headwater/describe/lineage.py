"""The lineage of a dataset or a source, and the origins of columns."""

from __future__ import annotations

from headwater import sentences
from headwater.describe.data import version_infos
from headwater.describe.items import Standing, common_lineage
from headwater.results.lineage import (
    ColumnOrigin,
    DatasetLineage,
    PointedAt,
    SourceColumn,
    SourceLineage,
)
from lineage.columns import column_lineage
from lineage.links import reach
from lineage.records import Item
from lineage.relationships import Relationship, count_strays, relationships_from
from lineage.scope import Scope
from store.errors import HeadwaterError
from store.records import DataVersion


def dataset_lineage(
    scope: Scope, item: Item, data_version: int | None, history: int
) -> DatasetLineage:
    id_, standing = item.item, Standing(scope)
    stored, newest = scope.stored(id_, data_version), scope.state.count(DataVersion, id_)
    records = scope.state.versions(DataVersion, id_, stored.version - history, stored.version)
    versions = version_infos(scope, records)[::-1]
    version, columns = next(iter(versions), None), column_lineage(scope, id_)
    return DatasetLineage(
        **common_lineage(scope, item, standing),
        summary=sentences.version_summary(item.name, version, newest),
        data_version=stored.version,
        structure_version=stored.structure_version,
        newest_version=newest,
        version=version,
        history=versions[1:],
        key=stored.structure.key_names,
        built=scope.is_built(id_),
        problem=standing.problem(id_),
        unreproducible=list(columns.analysis.unreproducible) if columns else [],
        points_at=[pointed_at(scope, each) for each in relationships_from(scope, id_)],
    )


def source_lineage(
    scope: Scope, item: Item, data_version: int | None, history: int
) -> SourceLineage:
    fed = scope.links.downstream.get(item.item, {})
    versions = (version for id_ in fed for version in scope.state.versions(DataVersion, id_))
    files = len({version.origin.file.sha256 for version in versions if version.origin.file})
    names = sorted(map(scope.name, fed))
    below = map(scope.item, reach(scope.links.downstream, [item.item]))
    return SourceLineage(
        **common_lineage(scope, item, Standing(scope)),
        summary=f"{sentences.count(files, 'file')} from this source went into "
        f"{sentences.listing(names) or 'datasets that are now deleted'}.",
        source_type=item.source_type or "",
        files=files,
        datasets=names,
        models=sorted(each.name for each in below if each.kind == "model"),
    )


def pointed_at(scope: Scope, relationship: Relationship) -> PointedAt:
    names, pointer = scope.stored(relationship.dataset).structure.names, relationship.pointer
    try:
        dangling, problem = count_strays(scope, relationship), None
    except HeadwaterError as error:
        dangling, problem = None, str(error)
    return PointedAt(
        dataset=scope.name(pointer.dataset),
        columns=[names[id_] for id_ in pointer.columns if id_ in names],
        data_version=scope.stored(pointer.dataset).version,
        dangling=dangling,
        problem=problem,
    )


def column_origin(scope: Scope, id_: str, column: str) -> ColumnOrigin:
    name, lineage = scope.column_name(id_, column), column_lineage(scope, id_)
    if lineage is None or column not in lineage.origins:
        kind = "copy" if lineage is None else "unknown"
        return ColumnOrigin(name=name, kind=kind, expression="", sources=[])
    origin = lineage.origins[column]
    sources = [
        SourceColumn(dataset=scope.name(dataset), column=scope.column_name(dataset, source))
        for dataset, source in lineage.sources[column]
    ]
    return ColumnOrigin(name=name, kind=origin.kind, expression=origin.expression, sources=sources)
