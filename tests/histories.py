"""Checks loads of the shared histories against their manifests."""

import json

_CAUSES = {"no_rows": "no rows", "missing_key_column": "key column", "ragged_row": "cells"}


def manifest_of(shared_data, name):
    folder = shared_data / "histories" / name
    return folder, json.loads((folder / "manifest.json").read_text())


def check_outcome(expected, result=None, refusal=None):
    """`result` is a load's JSON form, and `refusal` its message."""
    if expected["outcome"] == "refused":
        assert refusal is not None, expected["file"]
        assert _CAUSES[expected["cause"]] in refusal
        assert str(expected.get("line", "")) in refusal
        return
    assert refusal is None, expected["file"]
    assert result["created"] == (expected["outcome"] == "version"), expected["file"]
    for count in ("added", "changed", "removed"):
        assert expected[count] in (None, result[count]), (expected["file"], count, result[count])


def check_row_histories(ws, dataset, manifest):
    # Where the manifest cannot count changed rows, as for a renamed column, nor can it name them.
    undecided = {version["file"] for version in manifest["versions"] if version["changed"] is None}

    def events(entries):
        return [
            (entry["file"], entry["change"], entry.get("changes", []))
            for entry in entries
            if entry["change"] in ("added", "removed")
            or (entry["change"] == "changed" and entry["file"] not in undecided)
        ]

    for row in manifest["row_histories"]:
        history = ws.row_history(dataset, row["key"], limit=100).model_dump(mode="json")
        assert events(history["versions"]) == events(row["events"])
