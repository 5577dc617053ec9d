from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store.errors import FileError
from store.reading import as_text, read_leniently, read_values
from store.structure import ColumnType, Spelling
from tests.store.reading.samples import cells, column, listing, read, refusal, structure_of, typed


@pytest.mark.parametrize(
    ("written", "type_", "values"),
    [
        (["0", "1"], "integer", ["0", "1"]),
        (["1.10", "2"], "decimal", ["1.10", "2.00"]),
        (["1.234", "2.500"], "decimal", ["1.234", "2.500"]),
        (["4", "n/a", "NULL", ""], "integer", ["4", None, None, None]),
        (["1.84025E+03", "1e-2"], "decimal", ["1840.25", "0.01"]),
        (["1e-50", "6.02E23"], "float", ["1e-50", "6.02e+23"]),
        (["1.349,90", "-2,5", "1.000"], "decimal", ["1349.90", "-2.50", "1000.00"]),
        (["1,234,567", "1,000"], "integer", ["1234567", "1000"]),
        (["1\u202f234,5", "12"], "decimal", ["1234.5", "12.0"]),
        (["1’234.50", "CHF 5.00"], "decimal", ["1234.50", "5.00"]),
        (["12,34,567.5"], "decimal", ["1234567.5"]),
        (["$1,200", "($315)", "-$4", "$-5"], "integer", ["1200", "-315", "-4", "-5"]),
        (["12,50 €", "3,00- €", "−1 €"], "decimal", ["12.50", "-3.00", "-1.00"]),
        (["12.5%", "0", "-3 %"], "decimal", ["0.125", "0.000", "-0.030"]),
        (["+5", "-3", "１２"], "integer", ["5", "-3", "12"]),
        (["TRUE", "false"], "boolean", ["true", "false"]),
        (["23/01/2024", "6/2/2024"], "date", ["2024-01-23", "2024-02-06"]),
        (["1/31/24", "2/1/99"], "date", ["2024-01-31", "1999-02-01"]),
        (["05.05.2024", "2024/1/2"], "date", ["2024-05-05", "2024-01-02"]),
        (["3-Feb-24", "Mon, March 4th, 2024"], "date", ["2024-02-03", "2024-03-04"]),
        (["5. März 2024", "2024年1月2日"], "date", ["2024-03-05", "2024-01-02"]),
        (["13/01/2024 12:05 AM"], "timestamp", ["2024-01-13T00:05:00"]),
        (["2024-01-01 00:30:00.5+0100"], "timestamp", ["2023-12-31T23:30:00.500Z"]),
        (["2024-01-01T00:30:00-05:30"], "timestamp", ["2024-01-01T06:00:00Z"]),
        (["09:30", "9:45:10 pm"], "time", ["09:30:00", "21:45:10"]),
    ],
)
def test_values_are_understood_as_people_write_them(written, type_, values):
    assert typed(column(written)) == (type_, values)


@pytest.mark.parametrize(
    "written",
    [
        ["007", "12"],
        ["73100254998811020451", "1"],
        ["NA", "NA"],
        ["4", "5", "-"],
        ["2", "0", "N.A."],
        ["1,234", "2,345"],
        ["1.5", "2,5"],
        ["1,23,4", "1"],
        ["$1", "€2"],
        ["12", "15%"],
        ["(-5)", "1"],
        ["+4915112345678", "+441234567890"],
        ["192.168.100.200"],
        ["1.2.10", "1.13.11"],
        ["1:10", "3:16"],
        ["0." + "1" * 40],
        ["04/07/2023", "11/02/2023"],
        ["13/01/2024", "01/13/2024"],
        ["24-01-05"],
        ["3/15/55"],
        ["2024-02-30", "2024-01-01"],
        ["2024-01-01T10:00:00", "2024-01-01T10:00:00Z"],
        ["2024-01-01T10:00:00.123456789"],
    ],
)
def test_what_a_type_would_lose_or_guess_stays_as_typed(written):
    assert typed(column(written)) == ("text", written)


def test_one_value_far_down_decides_for_the_whole_column():
    table = read(listing([*range(30_000), "041"]))
    assert cells(table)["v"][-2:] == ["29999", "041"]


def test_other_columns_or_an_option_settle_what_one_leaves_open():
    assert cells(read("a;b\n1.234;x\n"))["a"] == ["1.234"]
    assert cells(read("a;b\n1.234;1,5\n"))["a"] == ["1234"]
    assert cells(read("a;b\n1.234;x\n", decimal_mark=","))["a"] == ["1234"]
    assert cells(read("a,b\n01/02/2024,25/02/2024\n"))["a"] == ["2024-02-01"]
    found = column(["01/02/2024"], date_order="mdy")
    assert (typed(found), found.spelling.date_order) == (("date", ["2024-01-02"]), "mdy")


@pytest.mark.parametrize(
    ("first", "later", "type_", "values"),
    [
        (["23/01/2024"], ["05/03/2024"], "date", ["2024-03-05"]),
        (["23/01/2024"], ["05/03/2024", "05/13/2024"], "date", ["2024-05-03", "2024-05-13"]),
        (["1.349,90"], ["1.200"], "decimal", ["1200.00"]),
        (["1.349,90"], ["18500.00"], "decimal", ["18500.00"]),
        (["1.00"], ["2.5000", "3"], "decimal", ["2.50", "3.00"]),
        (["1.00"], ["2.125", "0.5"], "decimal", ["2.125", "0.500"]),
        (["1"], ["12.0"], "integer", ["12"]),
        (["1"], ["8.50"], "decimal", ["8.50"]),
        (["1"], ["NA", "N.A."], "integer", [None, None]),
        (["1"], [""], "integer", [None]),
        ([""], ["2024-01-01"], "date", ["2024-01-01"]),
        (["x"], ["1.0", "NA"], "text", ["1.0", "NA"]),
        (["2024-01-01"], ["2024-01-02 00:00:00"], "date", ["2024-01-02"]),
        (["2024-01-01"], ["2024-01-02 08:00"], "timestamp", ["2024-01-02T08:00:00"]),
        (["2024-01-01 08:00"], ["20240102"], "timestamp", ["2024-01-02T00:00:00"]),
    ],
)
def test_a_later_file_is_read_into_the_datasets_type(first, later, type_, values):
    found = column(later, first, ";")
    assert (typed(found), found.misfits) == ((type_, values), None)


def test_a_decimal_gains_digits_only_when_it_must():
    assert column(["1" * 16 + ".5"], ["1.25"]).type.precision == 18
    assert column(["1" * 17 + ".5"], ["1.25"]).type.precision == 38


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (["1"], ["2", "3O", "4"]),
        (["1"], ["2", "004", "4"]),
        (["1.349,90"], ["1,5", "18500.00", "2,5"]),
        (["2024-01-01T08:00Z"], ["2024-01-01T08:00Z", "2024-01-01T09:00", "2024-01-01T08:00Z"]),
    ],
)
def test_a_value_that_does_not_fit_is_listed_and_never_bent(first, later):
    found = column(later, first)
    assert typed(found) == ("text", later)
    assert found.misfits.select("line", "column", "value").rows() == [(3, "v", later[1])]


def test_an_open_question_in_a_typed_column_is_refused_with_its_option():
    assert refusal(listing(["01/02/2024"]), known=listing(["2024-01-01"])).option == "date_order"
    assert refusal(listing(["1,234"]), known=listing(["5"])).option == "decimal_mark"


def test_a_stated_type_overrules_the_known_one_or_is_refused():
    assert typed(column(["12"], ["x"], types={"V": "decimal"})) == ("decimal", ["12"])
    assert typed(column(["yes", "N"], types={"v": "boolean"})) == ("boolean", ["true", "false"])
    assert column(["2024-01-01T08:00Z"], types={"v": "timestamp"}).type.utc
    assert refusal(listing(["1", "2.5"]), types={"v": "integer"}).problems["line"].to_list() == [3]


def test_a_renamed_column_is_read_as_its_earlier_self():
    known = structure_of(read("zip,n\n007,1\n"))
    assert read("Code,n\n12,1\n", known, renamed={"code": "zip"}).columns[0].type.name == "text"


@pytest.mark.parametrize(
    "written",
    [["2.1", "2.10"], ["2.1"], ["12E3", "12000"], ["1", "n/a"], ["-0", "0"], ["true", "TRUE"]],
)
def test_a_key_never_merges_two_spellings(written):
    assert typed(column(written, key=["V"])) == ("text", written)


@pytest.mark.parametrize("later", ["007", "7.0", "12E3", "+7", "1,000,000", "2.5"])
def test_another_spelling_is_a_misfit_in_an_integer_key(later):
    found = column([later], ["7"], key=["v"])
    assert (typed(found), found.misfits["value"].to_list()) == (("text", [later]), [later])


def test_stored_text_can_be_retyped():
    text = pl.Series("^a.*$", ["04/07/2023", None])
    found = read_values("shipped", text, "date", Spelling(date_order="mdy"))
    assert (typed(found), found.spelling.date_order) == (("date", ["2023-04-07", None]), "mdy")
    with pytest.raises(FileError, match="date order"):
        read_values("shipped", text, "date", Spelling())


@pytest.mark.parametrize(
    ("type_", "text", "values"),
    [
        (ColumnType(name="decimal", scale=2), ["1.1", "1.005", "x"], ["1.10", None, None]),
        (ColumnType(name="integer"), ["4", "004", "4.0", "4.5"], ["4", None, "4", None]),
        (ColumnType(name="integer"), ["4", "-", "n/a"], ["4", None, None]),
        (ColumnType(name="date"), ["2024-01-02", "1/2/2024"], ["2024-01-02", None]),
        (ColumnType(name="date"), ["2024-01-02", "2024-01-02 08:00"], ["2024-01-02", None]),
        (ColumnType(name="decimal", scale=1), [None], [None]),
        (ColumnType(name="timestamp"), ["x"], [None]),
        (ColumnType(name="time"), [], []),
    ],
)
def test_lenient_reading_gives_null_for_whatever_would_change(type_, text, values):
    found = read_leniently(pl.Series(text, dtype=pl.String), type_, Spelling())
    assert (found.dtype, as_text(found).to_list()) == (type_.dtype, values)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    amounts=st.lists(st.decimals(-(10**20), 10**20, places=2), min_size=1, max_size=5),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    positive=st.sampled_from(["{}", "€{}", "{} EUR"]),
    negative=st.sampled_from(["-{}", "({})", "{}-"]),
)
def test_amounts_keep_their_value_in_any_spelling(amounts, marks, positive, negative):
    def spell(amount):
        digits = positive.format(f"{abs(amount):,}".translate(str.maketrans(",.", marks)))
        return negative.format(digits) if amount < 0 else digits

    assert column(map(spell, amounts)).values.to_list() == amounts


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.from_regex(r"-?[0-9]{1,22}(\.[0-9]{1,22})?(e-?[0-9])?", fullmatch=True), max_size=4)
)
def test_no_digit_is_ever_lost(written):
    found = column(written)
    if found.type.name == "text":
        assert found.values.to_list() == written
    elif found.type.name == "float":
        assert found.values.to_list() == list(map(float, written))
    else:
        assert found.values.to_list() == list(map(Decimal, written))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    days=st.lists(st.dates().filter(lambda day: day.year > 999), min_size=1, max_size=3),
    form=st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_a_date_is_right_or_left_as_text(days, form):
    written = [day.strftime(form) for day in days]
    is_open = form[3:5] in ("%d", "%m") and form.endswith("Y") and max(d.day for d in days) <= 12
    is_open = is_open and "%B" not in form and any(day.day != day.month for day in days)
    assert column(written).values.to_list() == (written if is_open else days)
