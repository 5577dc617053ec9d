from decimal import Decimal

import polars as pl
import pytest

from tests.store.sql.tables import table_files


@pytest.fixture
def tables(tmp_path):
    orders = pl.DataFrame(
        {
            "id": [1, 2, 3],
            "status": ["paid", "open", "paid"],
            "amount": [Decimal("1.10"), Decimal("2.20"), None],
        }
    )
    return {"orders": table_files(tmp_path / "orders.parquet", orders)}
