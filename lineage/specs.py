"""Definitions as people write them, by name. Forms, YAML and scripts all produce these."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from store.errors import HeadwaterError
from store.records import LoadMode
from store.revising import ColumnEdit
from store.structure import Frozen

Kind = Literal["source", "dataset", "metric"]
DatasetLane = Literal["bronze", "silver", "gold"]
Lane = Literal["sources", DatasetLane, "usages"]

_LONGEST_NAME = 200


def check_name(name: str) -> str:
    name = name.strip()
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise HeadwaterError(
            f"A name needs 1 to {_LONGEST_NAME} characters, all of them printable: "
            f"{name[:_LONGEST_NAME]!r} will not do."
        )
    if ":" in name:
        raise HeadwaterError(f"A name cannot hold a colon, as {name!r} does: it marks a kind.")
    return name


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Name = Annotated[str, AfterValidator(check_name)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class PointsAt(Frozen):
    """These columns hold the key of another dataset's row."""

    columns: Names
    dataset: str


class DatasetSpec(Frozen):
    """Built if it has `sql`, else loaded. A loaded one's key and columns stay unless given."""

    kind: Literal["dataset"]
    name: Name
    description: str = ""
    lane: DatasetLane | None = None
    sql: str | None = None
    key: Names | None = None
    columns: tuple[ColumnEdit, ...] = ()
    mode: LoadMode | None = None
    points_at: tuple[PointsAt, ...] = ()
    derived_from: Names = ()


class MetricSpec(Frozen):
    """An aggregate over a dataset's rows, or over those that meet `where`."""

    kind: Literal["metric"]
    name: Name
    description: str = ""
    dataset: str
    expression: str
    where: str | None = None


Spec = Annotated[DatasetSpec | MetricSpec, Field(discriminator="kind")]

_SPECS: TypeAdapter[Spec] = TypeAdapter(Spec, config={"defer_build": True})


def parse_spec(definition: Mapping[str, Any]) -> Spec:
    try:
        return _SPECS.validate_python(definition)
    except ValidationError as error:
        raise HeadwaterError(f"The definition is not valid: {explain_invalid(error, 1)}") from error


def explain_invalid(error: ValidationError, skip: int = 0) -> str:
    """Each fault with the field that has it, less the first `skip` parts of that field's path."""
    faults = (
        f"{'.'.join(map(str, fault['loc'][skip:])) or 'kind'}: {fault['msg']}"
        for fault in error.errors()
    )
    return "; ".join(faults).replace("Extra inputs are not permitted", "no such field") + "."
