"""Random sequences of loads, compared with the same loads done on a plain dictionary."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from headwater import FileError, HeadwaterError, Workspace
from store import parts

COLUMNS = ["region", "id", "name", "amount"]


@pytest.fixture(autouse=True)
def small_thresholds(monkeypatch):
    """So that a few rows reach the index on disk, and runs too large to merge."""
    monkeypatch.setattr(parts, "_LEAST_INDEXED_ROWS", 4)
    monkeypatch.setattr(parts, "_MOST_MERGED_ROWS", 60)


def csv(rows, columns):
    cells = (["" if row[c] is None else str(row[c]) for c in columns] for row in rows)
    return "".join(",".join(line) + "\n" for line in (columns, *cells))


def random_row(rng, keys):
    amount = rng.choice([None, Decimal(rng.randint(-3, 3)), Decimal(rng.randint(0, 9)) / 4])
    return {
        "region": rng.choice(["north", "NA", None]),
        "id": rng.randrange(keys),
        "name": rng.choice(["ash", "birch", None]),
        "amount": amount,
    }


def key_of(row):
    return row["region"], row["id"]


def counts(old, new):
    changed = sum(new[key] != old[key] for key in new.keys() & old.keys())
    return len(new.keys() - old.keys()), changed, len(old.keys() - new.keys())


def reported(result):
    return result.added, result.changed, result.removed


def keyed_step(rng, ws, load, versions):
    """Makes one random change, and gives its result with the rows that there should then be."""
    old = versions[-1]
    mode = rng.choices(["upsert", "append", "replace", "undo"], [8, 3, 3, len(versions) > 2])[0]
    if mode == "undo":
        earlier = rng.randrange(1, len(versions))
        return ws.undo("t", earlier), versions[earlier]
    sent = {key_of(row): row for row in (random_row(rng, 40) for _ in range(rng.randint(1, 4)))}
    columns = rng.sample(COLUMNS, 4)
    if mode == "replace":
        new = sent = {key: row for key, row in old.items() if rng.random() > 0.03} | sent
    elif mode == "append" and any(old.get(key, row) != row for key, row in sent.items()):
        with pytest.raises(FileError, match="Cannot append"):
            load("t", csv(sent.values(), columns), mode=mode)
        return None, old
    else:
        if mode == "upsert" and rng.random() < 0.4:
            columns.remove(left_out := rng.choice(["name", "amount"]))
            sent = {k: row | {left_out: old.get(k, {}).get(left_out)} for k, row in sent.items()}
        new = old | sent
    return load("t", csv(rng.sample(list(sent.values()), len(sent)), columns), mode=mode), new


@pytest.mark.parametrize("seed", range(6))
def test_keyed_loads_agree_with_a_dictionary(ws, load, tmp_path, seed):
    rng = random.Random(seed)
    first = {key_of(row): row for row in (random_row(rng, 40) for _ in range(90))}
    load("t", csv(first.values(), COLUMNS), key=["region", "id"])
    versions = [{}, first]
    for _ in range(45):
        result, new = keyed_step(rng, ws, load, versions)
        if result:
            assert reported(result) == counts(versions[-1], new)
            assert result.created == (new != versions[-1])
        if new != versions[-1]:
            versions.append(new)

    reopened = Workspace.open(tmp_path / "workspace")
    for number, expected in enumerate(versions[1:], 1):
        found = reopened.query("FROM t", versions={"t": number}).frame.to_dicts()
        assert (len(found), {key_of(row): row for row in found}) == (len(expected), expected)
    for _ in range(10):
        old, new = (rng.randrange(len(versions)) for _ in range(2))
        assert reported(reopened.diff("t", old, new or 1)) == counts(
            versions[old], versions[new or 1]
        )
    for key in rng.sample(sorted({key for rows in versions for key in rows}, key=str), 12):
        history = reopened.row_history("t", {"region": key[0], "id": key[1]}, limit=25)
        assert history.earlier == max(len(versions) - 26, 0)
        for entry in history.versions:
            before, after = (versions[entry.data_version + n].get(key) for n in (-1, 0))
            present = "unchanged" if before == after else "changed" if before else "added"
            assert entry.values == after
            assert entry.change == (present if after else "removed" if before else "absent")
    assert reopened.verify().ok


@pytest.mark.parametrize("seed", range(3))
def test_loads_without_a_key_agree_with_a_multiset(ws, load, seed):
    rng = random.Random(seed)

    def some(count):
        return [{"id": rng.randrange(6), "name": rng.choice(["ash", None])} for _ in range(count)]

    def tally(rows):
        return Counter(tuple(row.values()) for row in rows)

    versions = [[], some(40)]
    load("t", csv(versions[1], ["id", "name"]))
    for _ in range(30):
        old, mode, sent = versions[-1], rng.choice(["append", "replace"]), some(rng.randint(1, 3))
        if mode == "replace":
            sent += rng.sample(old, len(old) - rng.randint(0, 3))
        new = sent if mode == "replace" else old + sent
        result = load("t", csv(sent, ["id", "name"]), mode=mode, allow_repeat=True)
        gained, lost = tally(new) - tally(old), tally(old) - tally(new)
        assert reported(result) == (gained.total(), 0, lost.total())
        if result.created:
            versions.append(new)

    for number, expected in enumerate(versions[1:], 1):
        assert tally(ws.query("FROM t", versions={"t": number}).frame.to_dicts()) == tally(expected)
        gained = tally(expected) - tally(versions[1])
        assert ws.diff("t", 1, number).added == gained.total()
    with pytest.raises(HeadwaterError, match="Declare a key"):
        ws.row_history("t", {"id": 1})
