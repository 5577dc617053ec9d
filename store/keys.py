"""Keys: naming one, testing one, suggesting one, and holding a file to one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import combinations

import polars as pl

from store.errors import FileError, NotFoundError
from store.matching import may_repeat
from store.reading import as_text
from store.stored import LINE
from store.structure import Column, Structure, fold

_KEY_LIKE = re.compile(r"(^|[\W_])(id|key|code|no|nr|number|sku|symbol|ref)$|[a-z]I[dD]$", re.I)
_MOST_CANDIDATES = 6
_MOST_REPEATS, _MOST_LINES = 1_000, 50


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest names, or nothing where none is near."""
    by_fold = {fold(other): other for other in names}
    close = get_close_matches(fold(name), by_fold, n=3, cutoff=0.6)
    return f" Did you mean {' or '.join(repr(by_fold[c]) for c in close)}?" if close else ""


def find_column(structure: Structure, name: str) -> Column:
    column = structure.by_name.get(fold(name))
    if column is None:
        raise NotFoundError(
            f"There is no column {name!r}.{nearest(name, structure.names.values())}"
        )
    return column


def key_ids(structure: Structure, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(find_column(structure, name).id for name in names))


def empty_keys(rows: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """The rows in which every part of the key is empty."""
    if not all(rows[id_].null_count() for id_ in key):
        return rows.clear()
    return rows.filter(pl.all_horizontal(pl.col(key).is_null()))


def clashes(rows: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """The rows that share their key with another."""
    if not may_repeat(rows, key):
        return rows.clear()
    return rows.filter(pl.struct(key).is_duplicated())


def collapse_repeats(rows: pl.DataFrame, structure: Structure, columns: list[str]) -> pl.DataFrame:
    """Keeps the first of rows that are identical in `columns`. Any other clash is refused."""
    _refuse_empty(rows, structure)
    if may_repeat(rows, structure.key):
        rows = rows.filter(pl.struct(columns).is_first_distinct())
        _refuse_clashes(rows, structure)
    return rows


def lines_of_repeats(rows: pl.DataFrame, key: Sequence[str]) -> dict[int, tuple[int, ...]]:
    """From the first line of each repeated key to its later lines, for the first such keys."""
    groups = clashes(rows, key).group_by(key, maintain_order=True).agg(LINE).head(_MOST_REPEATS)
    return {first: tuple(later) for first, *later in groups[LINE].list.head(_MOST_LINES).to_list()}


def require_unique(rows: pl.DataFrame, structure: Structure) -> None:
    if structure.key:
        _refuse_empty(rows, structure)
        _refuse_clashes(rows, structure)


def problems(rows: pl.DataFrame, structure: Structure, problem: str) -> pl.DataFrame:
    """Rows in the form of `FileError.problems`, each with its key as the value."""
    parts = pl.DataFrame([as_text(rows[id_]).alias(id_) for id_ in structure.key]).fill_null("")
    return parts.select(
        line=rows[LINE],
        column=pl.lit(", ".join(structure.key_names)),
        value=pl.concat_str(pl.all(), separator=", "),
        problem=pl.lit(problem),
    )


def list_lines(lines: pl.Series, most: int = 5) -> str:
    """Such as "lines 2, 7 and 9". Rows that SQL made have no lines, and are counted instead."""
    if lines.null_count():
        return f"{len(lines):,} row(s)"
    shown = [str(line) for line in lines.head(most)]
    if len(lines) > most:
        shown.append(f"{len(lines) - most:,} more")
    return (
        f"line {shown[0]}" if len(shown) == 1 else f"lines {', '.join(shown[:-1])} and {shown[-1]}"
    )


def suggest_key(rows: pl.DataFrame, structure: Structure) -> list[str]:
    """The names of the likeliest columns that tell these rows apart, or none."""
    usable = [
        column
        for column in structure.columns
        if column.type.name in ("text", "integer", "date") and not rows[column.id].null_count()
    ]
    # Amounts and free text are often unique by chance, so only a leading or well-named one will do.
    leading = set(structure.ids[:3])
    likely = [c for c in usable if c.id in leading or _KEY_LIKE.search(c.name)][:_MOST_CANDIDATES]
    singles = [(c,) for c in likely if c.id == structure.ids[0] or _KEY_LIKE.search(c.name)]
    rows = rows.unique()
    for columns in (*singles, *combinations(likely, 2), *combinations(likely, 3)):
        whole_row = 1 < len(columns) == len(structure.columns)
        if rows.height and not whole_row and not may_repeat(rows, [c.id for c in columns]):
            return [column.name for column in columns]
    return []


def _refuse_empty(rows: pl.DataFrame, structure: Structure) -> None:
    if (empty := empty_keys(rows, structure.key)).height:
        raise FileError(
            f"The key ({', '.join(structure.key_names)}) is empty on {list_lines(empty[LINE])}. "
            "Fill it in, or choose another key.",
            problems(empty, structure, "empty key"),
            option="key",
        )


def _refuse_clashes(rows: pl.DataFrame, structure: Structure) -> None:
    if (clashing := clashes(rows, structure.key)).height:
        listed = problems(clashing, structure, "repeated key")
        value = listed["value"][0]
        others = listed["value"].n_unique() - 1
        raise FileError(
            f"The key {', '.join(structure.key_names)} = {value} is repeated, on "
            f"{list_lines(listed.filter(pl.col('value') == value)['line'])}"
            f"{f', and so are {others:,} other key(s)' if others else ''}. "
            "Keep one row for each, or choose a key that tells them apart.",
            listed,
            option="key",
        )
