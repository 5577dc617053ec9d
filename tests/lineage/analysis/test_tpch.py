import re
import shutil
import subprocess
import sysconfig

import polars as pl
import pytest

from lineage.analysis import analyse
from store.sql import run, storable
from tests.lineage.analysis.shop import read_statements
from tests.store.sql.tables import table_files

QUESTIONS = read_statements("tpch.sql")


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory, unavailable):
    generator = shutil.which("tpchgen-cli", path=sysconfig.get_path("scripts"))
    if generator is None:
        unavailable("needs tpchgen-cli")
    folder = tmp_path_factory.mktemp("tpch")
    subprocess.run([generator, "parquet", "-s", "0.01", "--output-dir", folder], check=True)
    return {
        path.stem: table_files(folder / "stored" / path.name, pl.read_parquet(path))
        for path in folder.glob("*.parquet")
    }


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_question_is_answered_and_analysed(warehouse, question):
    sql, [label] = QUESTIONS[question]
    output, kind, *sources = label.replace(":", "").split()
    names = {(key, c.id): c.name for key, table in warehouse.items() for c in table.columns}

    _, frame = storable(run(sql, warehouse))
    analysis = analyse(sql, {key: table.columns for key, table in warehouse.items()})

    assert frame.height > 0
    assert analysis.complete
    assert [column.name for column in analysis.columns] == frame.columns
    origin = analysis.origin(output)
    assert (origin.kind, {names[s.table, s.column] for s in origin.sources}) == (kind, set(sources))
    # No two tables share a column's name, so the columns used are those spelled in the text.
    spelled = set(re.findall(r"\w+", sql)) & set(names.values())
    assert {names[use.table, use.column] for use in analysis.uses} == spelled
