import gzip
import io
import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

from store.errors import FileError
from store.reading import Incoming, open_file, problems, sheet_names, source_lines
from tests.store.reading.samples import cells, read, refusal, structure_of


def workbook(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for place, code in (formats or {}).items():
            sheet[place].number_format = code
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def parquet(**columns):
    saved = io.BytesIO()
    pl.DataFrame(columns).write_parquet(saved)
    return saved.getvalue()


def test_opening_says_what_is_wrong_with_a_path(tmp_path):
    with pytest.raises(FileError, match="is a folder"):
        open_file(tmp_path)
    with pytest.raises(FileError, match="no file"):
        open_file(tmp_path / "a.csv")
    (tmp_path / "a.csv").write_bytes(b"a\n")
    assert open_file(tmp_path / "a.csv") == Incoming("a.csv", b"a\n")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8", "Łódź 東京"),
        ("utf-8-sig", "Crème"),
        ("utf-16", "Πάτρα"),
        ("utf-16-le", "plain"),
        ("cp1252", "Crème brûlée à 5 €"),
        ("cp1251", "Москва и Казань"),
        ("cp932", "在庫を確認してください"),
    ],
)
@pytest.mark.parametrize("rows", [1, 30_000])
def test_the_encoding_is_found_even_from_the_last_line(encoding, word, rows):
    content = ("id,place\n" + "1,Station\n" * rows + f"2,{word}\n").encode(encoding)
    assert cells(read(content))["place"][-1] == word


def test_mixed_encodings_are_refused_with_their_lines():
    error = refusal("id,place\n1,Köln\n".encode() + "2,Genève\n".encode("cp1252"))
    assert (error.option, error.problems["line"].to_list()) == ("encoding", [3])


def test_a_stated_encoding_is_used():
    assert cells(read("a\nMüller\n".encode("mac_roman"), encoding="mac_roman")) == {"a": ["Müller"]}
    assert refusal("a\n1\n", encoding="klingon").option == "encoding"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7\n", "a PDF"),
        (b'[{"a": 1}]', "JSON"),
        (b"<!DOCTYPE html><p>Sign in", "web page"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], "cut off"),
        (workbook(A=[["a"]])[:-50], "cut off"),
        (parquet(a=[1])[:-9], "cut off"),
        (parquet(a=[[1]]), "cannot store"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_named(content, cause):
    assert cause in str(refusal(content))


def test_gzip_may_hold_any_format():
    for content in (b"a\n1\n", workbook(A=[["a"], [1]]), parquet(a=[1])):
        assert cells(read(gzip.compress(content))) == {"a": ["1"]}
        assert cells(read(gzip.compress(content), head=5)) == {"a": ["1"]}


def test_the_size_limit_holds_for_what_a_file_unpacks_to(monkeypatch, tmp_path):
    monkeypatch.setattr(problems, "MAX_BYTES", 50_000)
    content = b"a\n" + b"1\n" * 30_000
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(FileError, match="limit"):
        open_file(tmp_path / "a.csv")
    for packed in (
        gzip.compress(content),
        gzip.compress(content) + gzip.compress(b"1\n"),
        workbook(A=[["a"]] * 2000),
    ):
        assert "unpacks to more than the limit" in str(refusal(packed))


def test_too_many_columns_or_too_long_a_cell_is_refused():
    assert "2,001 columns" in str(refusal(",".join(f"c{n}" for n in range(2001))))
    assert refusal("a,b\n1,x\n2," + "y" * 1_000_001).problems["line"].to_list() == [3]
    assert "16,384 columns" in str(refusal(workbook(A=[["a"], {"XFD": 1}])))
    assert "stray cells" in str(refusal(workbook(A=[["a"], *[[]] * 30_000, {"ZZ": 1}])))


def test_a_workbook_with_several_sheets_needs_one_chosen():
    content = workbook(Sales=[["a"], [1]], Blank=[], Hidden=[["x"]], Costs=[["b"], [2]])
    assert sheet_names(Incoming("", content)) == ["Sales", "Costs"]
    assert sheet_names(Incoming("", b"a\n1\n")) == []
    error = refusal(content)
    assert (error.option, "'Sales', 'Costs'" in str(error)) == ("sheet", True)
    assert cells(read(content, sheet="costs")) == {"b": ["2"]}


def test_a_sheets_cells_lose_nothing():
    rows = [
        ["zip", "code", "ratio", "day", "at", "spent", "ok", "result", "said"],
        [
            712,
            42,
            1e-12,
            date(2024, 3, 4),
            time(9, 30),
            timedelta(hours=30),
            True,
            1,
            "1899-12-31 x",
        ],
        [48226, 1234567, 1 / 3, date(2024, 2, 29), time(0), timedelta(0), False, "#DIV/0!", "NA"],
    ]
    formats = {"A2": "00000", "A3": "00000", "B2": r"000\-000", "B3": r"000\-000"}
    assert cells(read(workbook(formats, A=rows))) == {
        "zip": ["00712", "48226"],
        "code": ["000-042", "1234-567"],
        "ratio": ["0.000000000001000", "0.333333333333333"],
        "day": ["2024-03-04", "2024-02-29"],
        "at": ["09:30:00", "00:00:00"],
        "spent": ["30:00:00", "00:00:00"],
        "ok": ["true", "false"],
        "result": ["1", "#DIV/0!"],
        "said": ["1899-12-31 x", "NA"],
    }


def test_a_number_cell_is_never_read_by_a_remembered_decimal_comma():
    known = "n;v\nx;1.349,90\n"
    assert cells(read(workbook(A=[["n", "v"], ["x", 1.234]]), known))["v"] == ["1.234"]
    assert cells(read(workbook(A=[["n", "v"], ["x", "1.234"]]), known))["v"] == ["1234.00"]


def test_a_sheets_lines_are_its_row_numbers():
    rows = [
        [],
        [None, "Stock"],
        [],
        [None, "item", "qty"],
        [None, "Desk", 2],
        [],
        [None, "Lamp", 5],
    ]
    content = workbook(A=[*rows, [None, "Total", "=SUM(C5:C7)"]])
    table = read(content)
    assert cells(table) == {"item": ["Desk", "Lamp"], "qty": ["2", "5"]}
    assert table.lines.to_list() == [5, 7]
    assert source_lines(Incoming("", content), table.layout, 4, 5) == [",item,qty", ",Desk,2"]


def test_a_formula_with_no_saved_result_is_refused():
    error = refusal(workbook(A=[["a", "b"], [1, 2], [3, "=A3*2"]]))
    assert error.problems.select("line", "value").rows() == [(3, "=A3*2")]


def test_parquet_keeps_its_own_types():
    content = parquet(
        code=[" 12 "],
        small=pl.Series([0.1], dtype=pl.Float32),
        big=pl.Series([2**64 - 1], dtype=pl.UInt64),
        price=pl.Series([Decimal("1.10")], dtype=pl.Decimal(9, 2)),
        seen=pl.Series([datetime(2024, 1, 1, tzinfo=UTC)]).dt.convert_time_zone("Asia/Tokyo"),
        nothing=[None],
    )
    table = read(content)
    assert [c.type.name for c in table.columns] == [
        "text",
        "float",
        "text",
        "decimal",
        "timestamp",
        "text",
    ]
    assert list(cells(table).values()) == [
        *(["12"], ["0.1"], [str(2**64 - 1)], ["1.10"], ["2024-01-01T00:00:00Z"], [None])
    ]
    assert source_lines(Incoming("", content), table.layout, 1, 1)[0].startswith(" 12 ,0.1,")


def test_parquet_is_read_into_the_datasets_types():
    table = read(parquet(n=[7], v=[1.234], d=["2024-01-02"]), "n;v;d\nx;1,5;2024-01-01\n")
    assert [column.type.name for column in table.columns] == ["text", "decimal", "date"]
    assert cells(table) == {"n": ["7"], "v": ["1.234"], "d": ["2024-01-02"]}


@pytest.mark.parametrize("history", ["countries", "currencies", "sp500"])
def test_real_files_give_the_columns_and_rows_of_their_manifest(shared_data, history):
    folder = shared_data / "histories" / history
    manifest, known = json.loads((folder / "manifest.json").read_text()), None
    for version in manifest["versions"]:
        if version["outcome"] != "refused":
            table = read((folder / version["file"]).read_bytes(), known, manifest["key"])
            assert (list(cells(table)), len(table.lines)) == (version["columns"], version["rows"])
            assert all(column.misfits is None for column in table.columns)
            known = structure_of(table)


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ([1.234, "1.234,50", 7], {}, ["1.234", "1234.500", "7.000"]),
        ([1.5, 2.25, "12,5"], {}, ["1.50", "2.25", "12.50"]),
        ([1.234, "1.234"], {"decimal_mark": ","}, ["1.234", "1234.000"]),
        ([1.5, "see note", "2,5"], {}, ["1.5", "see note", "2,5"]),
        ([1.234, "1,234.50", "n/a"], {}, ["1.234", "1234.500", None]),
    ],
)
def test_numbers_typed_as_text_never_change_a_sheets_true_numbers(values, options, expected):
    content = workbook(Data=[["name", "v"], *(["x", value] for value in values)])

    assert cells(read(content, **options))["v"] == expected
