import polars as pl
import pytest

from tests.store.sql.tables import table_files


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """In `a` and `b`, a row's id is its position."""
    folder = tmp_path_factory.mktemp("small")
    frames = {
        "a": {
            "id": [0, 1, 2, 3, 4, 5],
            "k": [1, 1, 2, 3, None, 1],
            "g": ["x", "y", "x", "y", "x", "x"],
            "v": [10, 20, 30, 40, 50, 60],
        },
        "b": {"id": [0, 1, 2, 3, 4], "k": [1, 2, 2, 9, None], "w": [5, 15, 25, 35, 45]},
    }
    return {
        name: table_files(folder / f"{name}.parquet", pl.DataFrame(columns))
        for name, columns in frames.items()
    }
