import csv
import io
from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store.errors import HeadwaterError
from store.export import undo_escapes, write_table
from store.structure import Column, ColumnType, Spelling, Structure
from tests.store.reading.samples import read

FORMATS = [".csv", ".xlsx", ".parquet"]
TEXT, INTEGER, FLOAT = ColumnType(), ColumnType(name="integer"), ColumnType(name="float")
MOMENT = ColumnType(name="timestamp")
COLUMNS = {
    "^ref.*$": (TEXT, ["007", "=1+1", "'=1+1"]),
    "*": (TEXT, ["'tis", "<r>x</r>", "_x0041_ 2024-01-01 00:00:00"]),
    "=name": (TEXT, ["@x", "a\nb", None]),
    "count": (INTEGER, [-1, None, 10**14]),
    "big": (INTEGER, [2**63 - 1, -(2**63), 0]),
    "weight": (ColumnType(name="decimal", scale=3), [Decimal("1.234"), Decimal(2), None]),
    "long": (
        ColumnType(name="decimal", precision=38, scale=18),
        [Decimal("1.000000000000000001"), Decimal(-5), Decimal(0)],
    ),
    "ratio": (FLOAT, [0.1 + 0.2, 1e-300, 1e22]),
    "odd": (FLOAT, [float("inf"), 1.234, None]),
    "ok": (ColumnType(name="boolean"), [True, False, None]),
    "day": (ColumnType(name="date"), [date(2024, 1, 2), date(9999, 12, 31), None]),
    "early": (ColumnType(name="date"), [date(1, 1, 1), date(1899, 1, 2), None]),
    "local": (MOMENT, [datetime(2024, 1, 2), datetime(2024, 2, 29, 23, 59, 59), None]),
    "fine": (MOMENT, [datetime(2024, 1, 2, 3, 4, 5, 6), None, None]),
    "instant": (ColumnType(name="timestamp", utc=True), [datetime(2024, 1, 2, tzinfo=UTC)] * 3),
    "clock": (ColumnType(name="time"), [time(0), time(23, 59, 59), None]),
    "none": (INTEGER, [None] * 3),
}


def exported(frame, extension):
    target = io.BytesIO()
    write_table(frame, target, extension)
    return target.getvalue()


def round_trip(columns, extension, exact=False):
    stored = {name: pl.Series(values, dtype=t.dtype) for name, (t, values) in columns.items()}
    habit = Spelling(date_order="dmy", decimal_mark=",")
    known = Structure(
        columns=tuple(
            Column(id=name, name=name, type=type_, spelling=habit, exact=exact and type_ == TEXT)
            for name, (type_, _) in columns.items()
        )
    )
    back = {}
    for column in read(exported(pl.DataFrame(stored), extension), known).columns:
        values = column.values
        if column.type == TEXT:
            values = undo_escapes(values, stored[column.name].clone)
        back[column.name] = (column.type, values.to_list())
    return back


@pytest.mark.parametrize("extension", FORMATS)
def test_an_export_reads_back_as_it_was_stored(extension):
    assert round_trip(COLUMNS, extension) == COLUMNS


@pytest.mark.parametrize("extension", FORMATS)
@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("'=+-@\t\r\n \",;x1", min_size=1, max_size=4), min_size=1, max_size=5))
def test_any_exact_text_reads_back(extension, values):
    columns = {"id": (INTEGER, list(range(len(values)))), "text": (TEXT, values)}
    assert round_trip(columns, extension, exact=True) == columns


def test_text_never_becomes_a_formula():
    frame = pl.DataFrame({"=a": ["=1+1", "+x", " @y", "{=A1}"], "n": [-1, 2, 3, 4]})
    rows = list(csv.reader(io.StringIO(exported(frame, ".csv").decode())))
    assert rows == [["'=a", "n"], ["'=1+1", "-1"], ["'+x", "2"], ["' @y", "3"], ["{=A1}", "4"]]
    sheet = openpyxl.load_workbook(io.BytesIO(exported(frame, ".xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ["=a", *frame["=a"]]
    ]


def test_numbers_and_dates_are_real_ones_in_excel():
    frame = pl.DataFrame({"price": [Decimal("1.10")], "day": [date(2024, 1, 2)]})
    price, day = openpyxl.load_workbook(io.BytesIO(exported(frame, ".xlsx"))).active[2]
    assert (price.value, price.number_format, day.value) == (1.1, "0.00", datetime(2024, 1, 2))


@pytest.mark.parametrize("extension", FORMATS)
def test_a_table_with_no_rows_keeps_its_header(extension):
    assert round_trip({"a": (TEXT, [])}, extension) == {"a": (TEXT, [])}


def test_what_excel_cannot_hold_is_refused():
    for frame in (pl.DataFrame({"a": ["x" * 32_768]}), pl.DataFrame({"a": range(1_048_576)})):
        with pytest.raises(HeadwaterError, match=r"\.csv or \.parquet"):
            exported(frame, ".xlsx")
    with pytest.raises(HeadwaterError, match=r"\.xlsx"):
        exported(pl.DataFrame({"a": [1]}), ".pdf")


@pytest.mark.parametrize(
    ("stored", "sent", "meant"),
    [
        (["=x"], ["'=x", "'=new"], ["=x", "'=new"]),
        (["'=x"], ["'=x"], ["'=x"]),
        (["=x", "'=x"], ["=x", "'=x"], ["=x", "'=x"]),
        (["=x", "'=x"], ["'=x", "''=x"], ["=x", "'=x"]),
    ],
)
def test_only_the_escaped_form_of_a_stored_value_is_undone(stored, sent, meant):
    assert undo_escapes(pl.Series(sent), lambda: pl.Series(stored)).to_list() == meant


def test_stored_values_are_not_fetched_unless_a_cell_looks_escaped():
    assert undo_escapes(pl.Series(["'tis", "=x"]), pytest.fail).to_list() == ["'tis", "=x"]
