"""Awkward files and real histories, each against the result that its manifest gives."""

import json
import re
from collections import Counter
from decimal import Decimal

import pytest

from headwater import HeadwaterError
from headwater.results.base import jsonable
from tests.conftest import SHARED_DATA
from tests.histories import check_outcome, check_row_histories, manifest_of

_CASES = SHARED_DATA / "loads" / "cases.json"
CASES = json.loads(_CASES.read_text()) if _CASES.exists() else [{"id": "absent"}]


def as_stored(row, columns):
    numeric = [column.type in ("integer", "decimal") for column in columns]
    return tuple(
        Decimal(v) if n and v is not None else v for v, n in zip(row, numeric, strict=True)
    )


def gives(ws, outcome, accepted):
    if isinstance(outcome, HeadwaterError):
        return "refusal" in accepted and all(
            re.search(p, str(outcome)) for p in accepted["refusal"]
        )
    if "types" not in accepted:
        return "no_change" in accepted and not outcome.created
    columns = ws.schema("t").columns
    types = {column.name: column.type for column in columns}
    found = Counter(
        as_stored(map(jsonable, row), columns) for row in ws.query("FROM t").frame.rows()
    )
    if list(types) != accepted.get("columns", list(types)) or any(
        types[name] not in allowed for name, allowed in accepted["types"].items()
    ):
        return False
    wanted = Counter(
        as_stored(row, columns) for row in accepted.get("rows") or accepted["has_rows"]
    )
    return (
        wanted <= found
        and found.total() == accepted.get("row_count", wanted.total())
        and all(getattr(outcome, name) == n for name, n in accepted.get("counts", {}).items())
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_an_awkward_file_gives_an_accepted_outcome(ws, shared_data, case):
    def run(step):
        options = {name: value for name, value in step.items() if name != "file"}
        return ws.load("t", shared_data / "loads" / step["file"], **options)

    for step in case["steps"][:-1]:
        run(step)
    try:
        outcome = run(case["steps"][-1])
    except HeadwaterError as refusal:
        outcome = refusal

    assert any(gives(ws, outcome, accepted) for accepted in case["accept"]), outcome


@pytest.mark.parametrize("name", ["countries", "currencies", "sp500"])
def test_a_history_matches_its_manifest(ws, shared_data, name):
    folder, manifest = manifest_of(shared_data, name)
    warned = []
    for expected in manifest["versions"]:
        try:
            result = ws.load(
                name, folder / expected["file"], key=manifest["key"], accept_structure=True
            )
        except HeadwaterError as refusal:
            check_outcome(expected, refusal=str(refusal))
        else:
            check_outcome(expected, result=result.model_dump(mode="json"))
            assert [column.name for column in ws.schema(name).columns] == expected["columns"]
            assert ws.lineage(name).version.row_count == expected["rows"]
            warned += [expected["file"][:3] for note in result.notes if "more than usual" in note]

    check_row_histories(ws, name, manifest)
    assert {"sp500": "031", "countries": "009"}.get(name) in (*warned, None)
    assert len(warned) < len(manifest["versions"]) / 6


def test_importing_a_folder_matches_its_manifest_and_can_be_repeated(ws, shared_data):
    folder, manifest = manifest_of(shared_data, "countries")

    first = ws.import_history("countries", folder, key=["id"])
    again = ws.import_history("countries", folder, key=["id"])

    assert [file.outcome for file in first.files] == [v["outcome"] for v in manifest["versions"]]
    assert {file.outcome for file in again.files} == {"skipped"}
    assert str(ws.lineage("countries", 13).version.as_of) == "2022-10-23"
