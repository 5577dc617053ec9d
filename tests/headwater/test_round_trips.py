import io

import polars as pl
import pytest

from headwater import HeadwaterError


@pytest.mark.parametrize(
    ("extension", "columns"),
    [
        ("csv", {"a": [None, 1, None], "b": [None, "x", None]}),
        ("csv", {"a": [None, 1, None]}),
        ("xlsx", {"a": [None, None, 1], "b": [None, None, "x"]}),
        ("csv", {"a": ["x", "a", "Source: web"], "b": ["y", "b", None]}),
        ("xlsx", {"a": ["-----", "x", "Note: call"], "b": [None, "y", None]}),
    ],
)
def test_rows_that_look_like_no_data_survive_their_export(ws, tmp_path, extension, columns):
    pl.DataFrame(columns).write_parquet(tmp_path / "first.parquet")
    ws.load("odd", tmp_path / "first.parquet")
    ws.export("odd", tmp_path / f"back.{extension}")

    assert not ws.load("odd", tmp_path / f"back.{extension}").created


def test_blank_lines_never_add_empty_rows(load):
    load("counts", "n\n1\nn/a\n")

    assert not load("counts", "n\n1\n\nn/a\n").created
    assert not load("counts", "n\n\n1\n\n\n").created
    assert load("counts", "n\n1\n").removed == 1
    assert not load("counts", "n\n\n1\n").created


def test_arguments_of_the_wrong_kind_are_refused(ws, load):
    load("counts", "n\n1\n", key=["n"])

    with pytest.raises(HeadwaterError, match="no data version '1'"):
        ws.diff("counts", "1", 1)
    with pytest.raises(HeadwaterError, match="column's name"):
        ws.row_history("counts", "1")
    with pytest.raises(HeadwaterError, match="path"):
        ws.load("counts", io.BytesIO(b"n\n1\n"))
