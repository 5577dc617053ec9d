from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from lineage.rewriting import rows_behind
from store.sql import run
from tests.lineage.analysis.shop import read_statements
from tests.lineage.rewriting.tracing import Built, only
from tests.store.sql.tables import table_files

CASES = read_statements(Path(__file__).with_name("cases.sql"))


def listed(behind):
    return {name: positions.tolist() for name, positions in behind.positions.items()}


@pytest.mark.parametrize("case", CASES)
def test_each_construct_traces_to_just_its_rows(small, tmp_path, case):
    sql, labels = CASES[case]
    built = Built(sql, small, tmp_path)
    numbered = {"result": replace(built.output, position_column="place")}
    for label in labels:
        condition, a, b = label.removesuffix("~").split("|")
        rows = run(f"SELECT place FROM result WHERE {condition}", numbered)["place"].to_list()

        behind = built.trace(rows)

        assert listed(behind) == {"a": [*map(int, a.split())], "b": [*map(int, b.split())]}
        assert behind.exact == (not label.endswith("~")), behind.reasons
        assert built.comes_again(rows, behind)


def test_no_output_means_every_row_of_the_result(small):
    behind = rows_behind("SELECT v FROM a JOIN b USING (k) WHERE w > 5", small, None)
    assert (listed(behind), behind.exact) == ({"a": [2], "b": [1, 2]}, True)


def test_nothing_is_behind_no_rows(small, tmp_path):
    behind = Built("SELECT sum(v) FROM a", small, tmp_path).trace([])
    assert (listed(behind), behind.exact) == ({"a": [], "b": []}, True)


def test_a_key_is_enough_to_know_a_row(small, tmp_path):
    built = Built("SELECT g, sum(v) AS s FROM a GROUP BY g ORDER BY g", small, tmp_path)
    behind = built.trace([1], key=["g"])
    assert (listed(behind), behind.exact) == ({"a": [1, 3], "b": []}, True)


def test_a_key_does_not_hide_that_a_tie_fell_otherwise(small, tmp_path):
    sql = "SELECT g, v FROM (SELECT DISTINCT ON (g) * FROM a) JOIN b USING (k) WHERE g = 'x'"
    [today] = set(run(sql, small)["v"])
    then = pl.DataFrame({"g": ["x"], "v": [60 if today == 10 else 10]})
    behind = rows_behind(sql, small, table_files(tmp_path / "then.parquet", then), key=["g"])
    assert (listed(behind), behind.exact) == ({"a": [*range(6)], "b": [*range(5)]}, False)


def test_positions_run_through_all_files_and_skip_replaced_rows(small):
    a = small["a"]
    twice = only(replace(a, files=a.files * 2, row_counts=(6, 6)), [0, 1, 8, 9])
    assert listed(rows_behind("FROM A WHERE g = 'y'", {"a": twice}, None)) == {"a": [1, 9]}


@pytest.mark.parametrize("sql", ["SELECT v FROM a", "SELECT v + random() AS v FROM a"])
def test_a_row_that_does_not_come_again_traces_to_all_live_rows(small, tmp_path, sql):
    output = table_files(tmp_path / "other.parquet", pl.DataFrame({"v": [10, 11]}))
    behind = rows_behind(sql, small | {"a": only(small["a"], [0, 2, 3])}, output)
    assert (listed(behind), behind.exact) == ({"a": [0, 2, 3], "b": []}, False)
    assert "all the rows it reads" in behind.reasons[0]


def test_floats_are_known_at_the_digits_that_were_stored(tmp_path):
    frame = pl.DataFrame({"n": range(1, 20_000)})
    tables = {"t": table_files(tmp_path / "t.parquet", frame)}
    sql = "SELECT n / 7 AS x, n / 8192 AS half, -exp(n / 500) AS big, exp(-n / 900) AS tiny FROM t"
    rows = range(0, frame.height, 2)
    behind = Built(sql, tables, tmp_path).trace(rows)
    assert (behind.exact, listed(behind)) == (True, {"t": list(rows)})


@pytest.mark.parametrize(
    ("sql", "merged", "deduplicated"),
    [
        ("SELECT v, sum(v) OVER () FROM a", False, False),
        (
            "FROM a WHERE v > (SELECT avg(w) FROM b) AND k IN (SELECT DISTINCT k FROM b)",
            False,
            False,
        ),
        ("WITH idle AS (SELECT sum(v) FROM a) FROM a UNION ALL FROM a", False, False),
        ("WITH t AS (SELECT sum(v) FROM a) FROM t", True, False),
        ("PIVOT a ON g USING sum(v)", True, False),
        ("SELECT DISTINCT count(*) FROM a GROUP BY g", True, True),
        ("SELECT DISTINCT ON (g) v FROM a", False, True),
        ("SELECT k FROM a UNION SELECT k FROM b", False, True),
        ("FROM a QUALIFY row_number() OVER (PARTITION BY g ORDER BY v) = 1", False, True),
        ("FROM a QUALIFY row_number() OVER (PARTITION BY g ORDER BY v) <= 3", False, False),
        ("FROM (SELECT *, row_number() OVER (PARTITION BY g) n FROM a) WHERE n = 1", False, True),
    ],
)
def test_the_shape_says_whether_rows_were_merged_or_dropped(small, sql, merged, deduplicated):
    behind = rows_behind(sql, small, None)
    assert (behind.merged, behind.deduplicated) == (merged, deduplicated)
