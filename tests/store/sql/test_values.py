from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pytest

from store.errors import SqlError
from store.sql import literal, quote, run, storable
from store.structure import ColumnType


def test_a_literal_gives_back_its_value():
    values = [
        *(None, True, 0, -5, 2**70, 0.1, -1e300, float("inf"), Decimal("-1.50"), Decimal("1E+3")),
        *("", "it's -- \\' ;\n", "a\0b", "é\xa0😀", date(1, 2, 3), time(1, 2, 3, 4), [1, -2]),
        datetime(2024, 1, 2, 3, 4, 5, 6),
        datetime(2024, 1, 2, 3, tzinfo=timezone(timedelta(hours=5, minutes=30))),
    ]

    assert list(run(f"SELECT {', '.join(map(literal, values))}", {}).row(0)) == values
    assert run(f"SELECT 1-{literal(-1)}", {}).item() == 2


def test_a_quoted_name_is_only_a_name():
    names = ['a" FROM x --', "select", "é\n.;", "a\xa0b"]

    assert run("SELECT " + ", ".join(f"1 AS {quote(n)}" for n in names), {}).columns == names


def test_what_sql_cannot_spell_is_refused():
    with pytest.raises(SqlError, match="type dict"):
        literal({})
    with pytest.raises(SqlError, match="cannot be a name"):
        quote("")


@pytest.mark.parametrize(
    ("expression", "type_", "value"),
    [
        ("1::TINYINT", {"name": "integer"}, 1),
        ("sum(2)", {"name": "integer"}, 2),
        ("sum(NULL::INT)", {"name": "integer"}, None),
        (f"sum({2**63}::HUGEINT)", {"name": "decimal", "precision": 38}, 2**63),
        (f"{2**64 - 1}::UBIGINT", {"name": "decimal", "precision": 38}, 2**64 - 1),
        ("1.50", {"name": "decimal", "scale": 2}, Decimal("1.50")),
        ("sum(1.50)", {"name": "decimal", "precision": 38, "scale": 2}, Decimal("1.50")),
        ("0.5::FLOAT", {"name": "float"}, 0.5),
        ("NULL", {"empty": True}, None),
        ("'a'::ENUM('a')", {}, "a"),
        (f"'{'0' * 32}'::UUID", {}, "00000000-0000-0000-0000-000000000000"),
        ("INTERVAL 2 DAY", {}, "2 days"),
        ("'2024-01-02'::TIMESTAMP_NS", {"name": "timestamp"}, datetime(2024, 1, 2)),
        (
            "TIMESTAMPTZ '2024-01-02 01:00:00+01'",
            {"name": "timestamp", "utc": True},
            datetime(2024, 1, 2, tzinfo=UTC),
        ),
    ],
)
def test_a_result_is_stored_without_loss(expression, type_, value):
    types, frame = storable(run(f'SELECT {expression} AS "^a.*$", {expression} AS "*"', {}))

    assert types == [ColumnType(**type_)] * 2
    assert frame.dtypes == [types[0].dtype] * 2
    assert (frame.columns, frame.rows()) == (["^a.*$", "*"], [(value, value)])


@pytest.mark.parametrize(
    "expression",
    ["[1]", "{'a': 1}", "MAP {1: 2}", "'a'::BLOB", "'2024-01-01 00:00:00.000000001'::TIMESTAMP_NS"],
)
def test_what_cannot_be_stored_says_how_to_cast_it(expression):
    with pytest.raises(SqlError, match=r'CAST\("x" AS'):
        storable(run(f"SELECT {expression} AS x", {}))
