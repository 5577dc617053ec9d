"""What differs between two sets of rows, with before and after."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from store.changes import Change, compare
from store.conforming import comparable
from store.matching import Match
from store.stored import Stored
from store.structure import Structure


@dataclass(frozen=True, slots=True)
class Diff:
    """Added rows, then changed, then removed, as rows that line up across three frames.

    `before` and `after` are all null where the row was not there. `cells` has a flag for each
    column of `new`, set where a changed row's value differs.
    """

    old: Structure
    new: Structure
    before: pl.DataFrame
    after: pl.DataFrame
    cells: pl.DataFrame
    added: int
    changed: int
    removed: int


def diff_versions(old: Stored, new: Stored) -> Diff:
    if old.record and new.record and old.record.base == new.record.base:
        # Both read the same files, so only the rows that one has and the other lacks can differ.
        end = max(old.end, new.end)
        was, now = (np.pad(side.live, (0, end - side.end)) for side in (old, new))
        before, after = old.take(np.flatnonzero(was & ~now)), new.take(np.flatnonzero(now & ~was))
    else:
        before, after = old.rows(), new.rows()
    left, right = comparable(before, old.structure, after, new.structure)
    if before.height and after.height:
        found = compare(left, right, new.structure.key)
    else:
        found = Match(np.full(after.height, -1, np.int64), np.zeros(after.height, np.bool_))
    return _line_up(before, old.structure, after, new.structure, found)


def diff_change(change: Change, most: int) -> Diff:
    """A sample of what a change would do: up to `most` rows each of added, changed and removed."""
    found = change.matches
    added, changed = (np.flatnonzero(mask)[:most] for mask in (found.added, found.changed))
    positions = np.union1d(found.old[changed], change.removals[:most])
    old = np.append(np.full(added.size, -1), np.searchsorted(positions, found.old[changed]))
    return _line_up(
        change.stored.take(positions),
        change.stored.structure,
        change.rows[np.append(added, changed)],
        change.structure,
        Match(old, np.zeros(old.size, np.bool_)),
    )


def _line_up(
    before: pl.DataFrame, old: Structure, after: pl.DataFrame, new: Structure, found: Match
) -> Diff:
    added, changed = np.flatnonzero(found.added), np.flatnonzero(found.changed)
    removed = found.unmatched(np.ones(before.height, np.bool_))
    from_before = pl.concat([_gaps(added.size), pl.Series(np.append(found.old[changed], removed))])
    from_after = pl.concat([pl.Series(np.append(added, changed)), _gaps(removed.size)])
    before = before.select(pl.all().gather(from_before))
    after = after.select(pl.all().gather(from_after))
    both = from_before.is_not_null() & from_after.is_not_null()
    left, right = comparable(before, old, after, new)
    cells = pl.DataFrame([(left[id_].ne_missing(right[id_]) & both).alias(id_) for id_ in new.ids])
    return Diff(old, new, before, after, cells, added.size, changed.size, removed.size)


def _gaps(length: int) -> pl.Series:
    return pl.Series(dtype=pl.Int64).extend_constant(None, length)
