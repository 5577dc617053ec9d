"""Building from only the traced rows gives the traced row again."""

import random

import pytest

from tests.lineage.analysis.shop import CORPUS, Shop
from tests.lineage.analysis.test_tpch import QUESTIONS, warehouse  # noqa: F401
from tests.lineage.rewriting.tracing import Built

# Each takes relations of (k, v) and gives another.
STEPS = [
    "SELECT k, v + 1 AS v FROM {0} WHERE v % 3 <> 0",
    "SELECT * REPLACE (v // 20 AS v) FROM {0}",
    "SELECT COLUMNS('k|v') FROM {0} WHERE v > 5",
    "SELECT k, sum(v)::BIGINT AS v FROM {0} GROUP BY ALL",
    "SELECT k, count(*) AS v FROM {0} GROUP BY ROLLUP (1)",
    "SELECT DISTINCT k, v % 2 AS v FROM {0}",
    "SELECT DISTINCT ON (k) * FROM {0} ORDER BY k, v",
    "FROM {0} ORDER BY v DESC, k LIMIT 3 OFFSET 1",
    "SELECT k, lag(v) OVER (ORDER BY v, k) AS v FROM {0}",
    "SELECT k, max(v) OVER (ORDER BY k RANGE 1 PRECEDING) AS v FROM {0}",
    "FROM {0} QUALIFY rank() OVER (PARTITION BY k ORDER BY v) = 1",
    "SELECT k, unnest([v, 7]) AS v FROM {0}",
    "SELECT k, x.v + y.v AS v FROM {0} x JOIN {1} y USING (k)",
    "SELECT x.k, y.v FROM {0} x LEFT JOIN {1} y ON x.k = y.k AND x.v < y.v",
    "SELECT k, coalesce(x.v, y.v) AS v FROM {0} x FULL JOIN {1} y USING (k)",
    "FROM {0} x SEMI JOIN {1} y ON x.k = y.k",
    "FROM {0} x ANTI JOIN {1} y USING (v)",
    "SELECT x.k, t.v FROM {0} x, LATERAL (SELECT min(v) AS v FROM {1} y WHERE y.k >= x.k) t",
    "SELECT k, (SELECT count(*) FROM {1} y WHERE y.k = x.k) AS v FROM {0} x",
    "FROM {0} WHERE k IN (SELECT k FROM {1})",
    "FROM {0} WHERE v >= (SELECT avg(v) FROM {1})",
    "FROM {0} x WHERE NOT EXISTS (FROM {1} y WHERE y.k = x.k AND y.v > x.v)",
    "FROM {0} UNION ALL FROM {1}",
    "FROM {0} UNION BY NAME SELECT v, k FROM {1}",
    "FROM {0} EXCEPT ALL FROM {1}",
    "SELECT k, 0 AS v FROM {0} INTERSECT SELECT k, 0 FROM {1}",
]


def composition(chance, depth=3):
    relations, ctes = ["(SELECT k, v FROM a)", "(SELECT k, w AS v FROM b)"], []
    for number in range(depth):
        query = chance.choice(STEPS).format(relations[-1], chance.choice(relations))
        if chance.random() < 0.5:
            ctes.append(f"t{number} AS ({query})")
            relations.append(f"t{number}")
        else:
            relations.append(f"({query})")
    return f"{'WITH ' * bool(ctes)}{', '.join(ctes)} FROM {relations[-1]}"


def traced_and_rebuilt(sql, tables, folder, chance):
    built = Built(sql, tables, folder)
    rows = chance.sample(range(built.frame.height), min(1, built.frame.height))
    behind = built.trace(rows)
    assert built.comes_again(rows, behind), sql
    return behind


def test_the_corpus_comes_again_and_nine_in_ten_are_exact(tmp_path):
    shop, chance = Shop.written_to(tmp_path), random.Random(1)
    exact = [
        traced_and_rebuilt(case["sql"], shop.files, tmp_path, chance).exact
        for case in CORPUS["cases"]
    ]
    assert sum(exact) >= 0.9 * len(exact)


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_tpch_answer_comes_again_from_fewer_rows(warehouse, tmp_path, question):  # noqa: F811
    behind = traced_and_rebuilt(QUESTIONS[question][0], warehouse, tmp_path, random.Random(1))
    assert sum(map(len, behind.positions.values())) < sum(warehouse["lineitem"].row_counts)


def test_compositions_come_again_and_most_are_exact(small, tmp_path):
    chance = random.Random(1)
    exact = [
        traced_and_rebuilt(composition(chance), small, tmp_path, chance).exact for _ in range(30)
    ]
    assert sum(exact) >= 0.8 * len(exact)
