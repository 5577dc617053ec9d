"""How a dataset's structure changes: the differences, the ids that columns keep, likely renames."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, product

import polars as pl

from store.reading import as_text
from store.records import StructureChange, StructureVersion
from store.stored import Stored
from store.structure import Column, ColumnType, Structure, fold

_SAMPLE = 2_000
_LEAST_AGREEMENT = 0.7
_MOST_PAIRS = 2_500


def column_ids(stored: Stored, names: Sequence[str]) -> list[str]:
    """The id of each named column. One that was dropped and comes back gets its own id again."""
    present = {name: column.id for name, column in stored.structure.by_name.items()}
    if any(fold(name) not in present for name in names):
        last_names: dict[str, str] = {}
        for record in stored.state.versions(StructureVersion, stored.dataset):
            last_names |= record.structure.names
        dropped = {fold(n): id_ for id_, n in last_names.items() if id_ not in present.values()}
        present = dropped | present
        fresh = (id_ for n in count(1) if (id_ := f"c{n}") not in last_names)
        return [present.get(fold(name)) or next(fresh) for name in names]
    return [present[fold(name)] for name in names]


def describe_type(type_: ColumnType) -> str:
    if type_.empty:
        return "empty"
    if type_.name == "decimal":
        long = ", 38 digits" if type_.precision == 38 else ""
        return f"decimal ({type_.scale} place{'' if type_.scale == 1 else 's'}{long})"
    return "timestamp (UTC)" if type_.utc else type_.name


def differences(old: Structure, new: Structure) -> tuple[StructureChange, ...]:
    """What differs. The order of columns, and of the key's parts, is no difference."""
    before, after = old.by_id, new.by_id
    changes = [
        StructureChange(kind="removed", column_id=column.id, column=column.name)
        for column in old.columns
        if column.id not in after
    ]
    for column in new.columns:
        changes += _column_differences(before.get(column.id), column)
    if set(old.key) != set(new.key):
        was, now = (", ".join(structure.key_names) or None for structure in (old, new))
        changes.append(StructureChange(kind="key", before=was, after=now))
    return tuple(changes)


def needs_approval(changes: Sequence[StructureChange]) -> bool:
    return any(change.kind != "widened" for change in changes)


def describe_change(change: StructureChange) -> str:
    column, before, after = repr(change.column), change.before, change.after
    return {
        "added": f"new column {column} ({after})",
        "removed": f"column {column} removed",
        "missing": f"column {column} is missing from the file, so new rows leave it empty",
        "renamed": f"column {before!r} renamed to {after!r}",
        "retyped": f"column {column} changes from {before} to {after}",
        "widened": f"column {column} widens from {before} to {after}",
        "reordered": "the columns are in another order",
        "key": f"the key changes from {before or 'none'} to {after or 'none'}",
        "exact": f"column {column} is {after}",
    }[change.kind]


def likely_renames(
    stored: Stored, rows: pl.DataFrame, new: Structure, absent: Sequence[Column], *, replacing: bool
) -> dict[str, str]:
    """From the names of new columns to those of absent ones that held mostly the same values."""
    known = stored.structure.by_id
    arrivals = [column for column in new.columns if column.id not in known]
    if not stored.row_count or not 0 < len(arrivals) * len(absent) <= _MOST_PAIRS:
        return {}
    key = [id_ for id_ in new.key if id_ in known]
    old = stored.rows([*key, *(column.id for column in absent if column.id not in key)])
    if paired := bool(key) and len(key) == len(new.key):
        sample = _text(rows.head(_SAMPLE), [*key, *(column.id for column in arrivals)])
        old = old.with_columns(as_text(old[id_]) for id_ in key)
        rows = old = sample.join(old, on=key, nulls_equal=True)
    was = _text(old, [column.id for column in absent])
    now = _text(rows.head(_SAMPLE), [column.id for column in arrivals])
    scored = [
        (_agreement(now[arrival.id], was[gone.id], paired, replacing), arrival.name, gone.name)
        for arrival, gone in product(arrivals, absent)
    ]
    renames: dict[str, str] = {}
    for score, new_name, old_name in sorted(scored, key=lambda entry: -entry[0]):
        if (
            score >= _LEAST_AGREEMENT
            and new_name not in renames
            and old_name not in renames.values()
        ):
            renames[new_name] = old_name
    return renames


def _text(rows: pl.DataFrame, ids: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([as_text(rows[id_]).alias(id_) for id_ in ids])


def _agreement(now: pl.Series, was: pl.Series, paired: bool, replacing: bool) -> float:
    """The share of values that are equal: row by row where a key pairs them, else as sets."""
    if paired:
        usual = was.drop_nulls().mode().first()
        if not replacing and usual is not None and (was == usual).sum() > max(1, was.count() / 2):
            # The old column may only be left out, and any two that are mostly 0 agree mostly.
            telling = now.ne_missing(usual) | was.ne_missing(usual)
            now, was = now.filter(telling), was.filter(telling)
        filled = (now.is_not_null() | was.is_not_null()).sum()
        return int((now == was).sum()) / int(filled) if filled else 0.0
    distinct = now.drop_nulls().unique()
    return float(distinct.is_in(was.implode()).sum() / len(distinct)) if len(distinct) else 0.0


def _column_differences(old: Column | None, new: Column) -> list[StructureChange]:
    found: list[tuple[str, str | None, str]] = []
    if old is None:
        found.append(("added", None, describe_type(new.type)))
    else:
        if old.name != new.name:
            found.append(("renamed", old.name, new.name))
        if old.type != new.type:
            kind = "widened" if old.type.widens_to(new.type) else "retyped"
            found.append((kind, describe_type(old.type), describe_type(new.type)))
        if old.exact != new.exact:
            found.append(("exact", None, "kept exactly as typed" if new.exact else "trimmed"))
    return [
        StructureChange(kind=kind, column_id=new.id, column=new.name, before=before, after=after)
        for kind, before, after in found
    ]
