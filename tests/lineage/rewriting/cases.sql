-- Statements over the tables of conftest.py. Each label picks rows of the result, and gives the
-- positions behind them in `a` and in `b`. A `~` says that they are a superset.

-- filter
SELECT id, v FROM a WHERE v > 15
--> id = 2 | 2 |

-- identical-rows
SELECT g FROM a WHERE v > 15
--> g = 'x' | 2 4 5 |

-- nulls-match
SELECT k, g FROM a
--> k IS NULL | 4 |

-- inner-join
SELECT a.id, w FROM a JOIN b ON a.k = b.k
--> w = 25 | 2 | 2

-- left-join
SELECT a.id, w FROM a LEFT JOIN b USING (k)
--> id = 3 | 3 |
--> id = 1 | 1 | 0

-- right-join
SELECT v, w FROM a RIGHT JOIN b USING (k)
--> w = 35 | | 3

-- full-join
SELECT * FROM a FULL JOIN b USING (k)
--> k IS NULL | 4 | 4

-- natural-join
FROM a NATURAL JOIN b
--> id = 2 | 2 | 2

-- self-join
SELECT x.id, y.v FROM a x JOIN a y ON y.id = x.id + 2
--> id = 1 | 1 3 |

-- cross-join
SELECT v, w FROM a, b
--> v = 20 AND w = 35 | 1 | 3

-- semi-join
FROM a SEMI JOIN b ON a.k = b.k AND w < v
--> id = 2 | 2 | 1 2

-- semi-join-using
FROM a SEMI JOIN b USING (k)
--> id = 1 | 1 | 0

-- natural-semi-join
FROM a NATURAL SEMI JOIN b
--> id = 2 | 2 | 2

-- anti-join
FROM a ANTI JOIN b USING (k)
--> id = 3 | 3 |

-- asof-join
SELECT a.id, w FROM a ASOF JOIN b ON v >= w
--> id = 2 | 2 | 2

-- asof-semi-join
FROM (SELECT v AS w FROM a) ASOF SEMI JOIN b USING (w)
--> w = 30 | 2 | 0 1 2 3 4 ~

-- positional-join
SELECT v, w FROM a POSITIONAL JOIN b
--> v = 40 | 3 | 3

-- lateral-join
SELECT a.id, top FROM a, LATERAL (SELECT w AS top FROM b WHERE b.k = a.k ORDER BY w DESC LIMIT 1)
--> id = 2 | 2 | 2

-- lateral-total
SELECT a.id, n FROM a LEFT JOIN LATERAL (SELECT count(*) AS n FROM b WHERE w < v) t ON true
--> id = 1 | 1 | 0 1

-- outer-join-beside-an-empty-row
SELECT a.id, t.k FROM a LEFT JOIN (SELECT k FROM b) t ON t.k = a.k
--> id = 3 | 3 |

-- outer-join-under-columns
SELECT COLUMNS('id|k') FROM a LEFT JOIN (SELECT k FROM b) t USING (k)
--> id = 3 | 3 | 4 ~

-- group
SELECT g, sum(v) AS s FROM a WHERE id > 0 GROUP BY g
--> g = 'x' | 2 4 5 |

-- group-by-all
SELECT k, count(*) AS n FROM a GROUP BY ALL
--> k IS NULL | 4 |

-- group-by-all-without-totals
SELECT * EXCLUDE (id, v) FROM a GROUP BY ALL
--> k = 1 AND g = 'x' | 0 5 |

-- group-by-ordinal-having
SELECT v // 25 AS band, count(*) AS n FROM a GROUP BY 1 HAVING n > 1
--> band = 1 | 2 3 |

-- rollup
SELECT g, k, sum(v) AS s FROM a GROUP BY ROLLUP (g, k)
--> g = 'y' AND k IS NULL | 1 3 |
--> s = 50 | 4 |

-- total-of-nothing
SELECT count(*) + (SELECT max(w) FROM b WHERE k = 2) AS n FROM a WHERE v < 0
--> true | | 1 2

-- floats
SELECT g, sum(v / 7) AS s FROM a GROUP BY g
--> g = 'y' | 1 3 |

-- types-stored-as-text
SELECT to_days(v) AS span, md5(g)::UUID AS u, g::ENUM('x', 'y') AS e, (v / 7)::FLOAT AS f FROM a
--> span = '20 days' | 1 |

-- distinct
SELECT DISTINCT * EXCLUDE (id, v) FROM a
--> k = 1 AND g = 'x' | 0 5 |

-- distinct-on
SELECT DISTINCT ON (g) v FROM a ORDER BY g, v DESC
--> v = 40 | 1 3 |

-- distinct-limit
SELECT DISTINCT k FROM a ORDER BY k LIMIT 2
--> k = 1 | 0 1 5 |

-- limit
SELECT g FROM a ORDER BY v DESC LIMIT 3
--> g = 'x' | 4 5 |

-- order-by-an-alias-named-like-a-column
SELECT -v AS v FROM a ORDER BY v LIMIT 1
--> true | 5 |

-- distinct-on-an-expression-over-such-a-name
SELECT DISTINCT ON (k + 0) id, id % 2 AS k FROM a ORDER BY id
--> id = 0 | 0 1 5 |

-- limit-nulls-first
SELECT g FROM a ORDER BY k NULLS FIRST, id LIMIT 1
--> true | 4 |

-- limit-in-percent
SELECT id FROM a ORDER BY id LIMIT 50%
--> id = 1 | 0 1 2 3 4 5 | ~

-- offset
SELECT id FROM a ORDER BY 1 LIMIT 2 OFFSET 1
--> id = 2 | 0 2 |

-- limit-among-ties
SELECT g FROM a ORDER BY g DESC LIMIT 1
--> true | 1 3 | ~

-- partition
SELECT id, sum(v) OVER (PARTITION BY g) AS s FROM a
--> id = 1 | 1 3 |

-- running-total
SELECT id, sum(v) OVER (PARTITION BY g ORDER BY id) AS s FROM a
--> id = 4 | 0 2 4 |

-- sliding-frame
SELECT id, sum(v) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS s FROM a
--> id = 3 | 2 3 4 |
--> id IN (0, 5) | 0 1 4 5 |

-- range-frame
SELECT id, count(*) OVER (ORDER BY v RANGE 15 PRECEDING) AS n FROM a
--> id = 3 | 2 3 |

-- lag-and-lead
SELECT id, lag(v) OVER w AS p, lead(v, 2) OVER w AS n FROM a WINDOW w AS (ORDER BY id)
--> id = 2 | 1 2 3 4 |

-- lag-among-ties
SELECT id, lag(g) OVER (ORDER BY g) AS p FROM a
--> id = 3 | 0 1 2 3 4 5 | ~

-- qualify
SELECT id FROM a QUALIFY row_number() OVER (PARTITION BY k ORDER BY v DESC) = 1
--> id = 5 | 0 1 5 |

-- window-over-groups
SELECT k, sum(sum(v)) OVER (ORDER BY k) AS s FROM a GROUP BY k
--> k = 2 | 0 1 2 5 |

-- groups-frame
SELECT id, sum(v) OVER (ORDER BY k GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS s FROM a
--> id = 1 | 0 1 2 5 |

-- union-all
SELECT k, 'a' AS side FROM a UNION ALL SELECT k, 'b' FROM b
--> k = 2 AND side = 'b' | | 1 2

-- union
SELECT k FROM a UNION SELECT k::DOUBLE FROM b
--> k = 2 | 2 | 1 2

-- union-by-name
SELECT k, g FROM a UNION ALL BY NAME SELECT w, k FROM b
--> k = 2 AND w = 15 | | 1

-- union-limit
SELECT v FROM a UNION ALL SELECT w FROM b ORDER BY v LIMIT 2
--> true | 0 | 0

-- intersect
SELECT k FROM a INTERSECT SELECT k FROM b
--> k = 2 | 2 | 1 2

-- except
SELECT k FROM a EXCEPT SELECT k FROM b
--> k = 3 | 3 |

-- except-all
SELECT k FROM a EXCEPT ALL SELECT k FROM b
--> k = 1 | 0 1 5 | 0

-- cte-read-twice
WITH t AS (SELECT k, sum(v) AS s FROM a GROUP BY k) SELECT x.k, y.s FROM t x JOIN t y ON y.k = x.k + 1
--> k = 2 | 2 3 |

-- cte-with-a-dataset-name
WITH a AS (FROM b), b AS (FROM main.a) SELECT w, v FROM a JOIN b USING (id)
--> w = 15 | 1 | 1

-- chain-of-ctes
WITH s(n) AS (FROM a), t AS (SELECT * FROM s LEFT JOIN b USING (k)), u AS (FROM t WHERE n > 1)
SELECT g, sum(w) AS s FROM u GROUP BY g
--> g = 'x' | 2 4 5 | 0 1 2

-- repeated-names
FROM (FROM a JOIN b ON a.k = b.k)
--> id_1 = 2 | 2 | 2

-- recursion
WITH RECURSIVE r AS (
  SELECT id, v AS s FROM a WHERE id < 2 UNION ALL SELECT a.id, s + v FROM r JOIN a ON a.id = r.id + 2
) FROM r
--> id = 4 | 0 2 4 |
--> id = 3 | 1 3 |

-- scalar-subquery
SELECT id, (SELECT max(w) FROM b WHERE k = 2) AS top FROM a
--> id = 0 | 0 | 1 2

-- correlated-subquery
SELECT id, (SELECT sum(w) FROM b WHERE b.k = a.k) AS s FROM a
--> id = 2 | 2 | 1 2
--> id = 3 | 3 |

-- correlated-two-deep
SELECT id FROM a WHERE EXISTS (FROM b WHERE b.k = a.k AND EXISTS (FROM a z WHERE z.v = b.w + 5 AND z.g <> a.g))
--> id = 2 | 1 2 | 1

-- correlated-with-a-whole-row
SELECT id FROM a t WHERE EXISTS (FROM b WHERE b.k = t.k AND to_json(t) LIKE '%' || (w + 5) || '%')
--> id = 2 | 2 | 2

-- correlated-over-a-cte
WITH t AS (SELECT k, sum(w) AS s FROM b GROUP BY k) SELECT id, (SELECT s FROM t WHERE t.k = a.k) AS s FROM a
--> id = 2 | 2 | 1 2

-- correlated-through-an-alias
SELECT id, k + 1 AS next, (SELECT sum(w) FROM b WHERE b.k = next) AS s FROM a
--> id = 0 | 0 | 0 1 2 3 4 ~

-- correlated-with-a-subtotal
SELECT k, (SELECT sum(w) FROM b WHERE b.k IS NOT DISTINCT FROM a.k) AS s FROM a WHERE id = 2 GROUP BY ROLLUP (k)
--> k IS NULL | 2 | 0 1 2 3 4 ~

-- correlated-with-a-total
SELECT g, (SELECT count(*) FROM b WHERE w < sum(a.v) - 30) AS n FROM a GROUP BY g
--> g = 'y' | 1 3 | 0 1 2 3 4 ~

-- total-in-a-subquery
SELECT g FROM a GROUP BY g HAVING sum(v) - 55 IN (SELECT w FROM b)
--> g = 'y' | 1 3 | 0 1 2 3 4 ~

-- subquery-in-having
SELECT k, sum(v) AS s FROM a GROUP BY k HAVING sum(v) > (SELECT min(w) FROM b WHERE b.k = a.k)
--> k = 2 | 2 | 1 2

-- in
SELECT id FROM a WHERE k IN (SELECT k FROM b)
--> id = 2 | 2 | 1 2

-- in-that-gives-null
SELECT id, k IN (SELECT k FROM b) AS hit FROM a
--> id = 3 | 3 | 4

-- row-in
SELECT id FROM a WHERE (id, k) IN (SELECT id, k FROM b)
--> id = 2 | 2 | 2

-- not-in
SELECT id FROM a WHERE k NOT IN (SELECT k FROM b WHERE k > 0)
--> id = 3 | 3 |

-- greater-than-all
SELECT id FROM a WHERE v > ALL (SELECT w FROM b WHERE k = 2)
--> id = 3 | 3 | 1 2

-- not-exists
SELECT id FROM a WHERE NOT EXISTS (FROM b WHERE b.k = a.k)
--> id = 3 | 3 |

-- count-that-needs-the-rows-that-kept-others-out
SELECT count(*) AS n FROM a WHERE v > (SELECT min(v) FROM a) AND NOT EXISTS (FROM b WHERE b.k = a.k)
--> true | 0 1 2 3 4 5 | 0 1 2 3 4 ~

-- unnest
SELECT unnest([v, v + 10]) AS n FROM a
--> n = 30 | 1 2 |

-- unnest-after-from
SELECT n FROM a, unnest([v, v + 10]) t(n)
--> n = 30 | 1 2 |

-- pivot
PIVOT a ON g IN ('x', 'y') USING sum(v) GROUP BY k
--> k = 1 | 0 1 5 |

-- pivot-without-a-list
PIVOT (SELECT k, g, v FROM a) ON g USING sum(v)
--> k = 1 | 0 1 5 |

-- pivot-on-numbers-without-a-list
PIVOT a ON v // 4 USING sum(id) GROUP BY g
--> g = 'y' | 1 3 |

-- query-over-a-pivot-without-a-list
WITH p AS (PIVOT a ON g USING sum(v) GROUP BY k) SELECT k, x + y AS s FROM p WHERE x > 0
--> k = 1 | 0 1 5 |

-- unpivot
UNPIVOT (SELECT g, k, v FROM a) ON COLUMNS(* EXCLUDE (g))
--> name = 'v' AND value = 30 | 2 |

-- stars
SELECT a.* EXCLUDE (k) REPLACE (v + 1 AS v) RENAME (g AS h), b.* EXCLUDE (id) FROM a JOIN b USING (k)
--> w = 15 | 2 | 1

-- columns
SELECT g, max(COLUMNS(* EXCLUDE (g))) FROM a WHERE COLUMNS(*) IS NOT NULL GROUP BY g
--> g = 'x' | 0 2 5 |

-- star-like
SELECT * LIKE '%' FROM a
--> id = 1 | 1 |

-- whole-row
SELECT a::VARCHAR AS r, v FROM a
--> v = 20 | 1 |

-- column-numbers
SELECT #5 AS n, #1 AS m FROM a, b
--> n = 1 AND m = 3 | 3 | 1

-- names-like-the-added-ones
SELECT id AS hw_0, v AS hw_c0, g AS hw_position FROM a r JOIN (SELECT k FROM b) w USING (k)
--> hw_0 = 1 | 1 | 0

-- sample
SELECT id FROM a USING SAMPLE 6
--> id = 1 | 0 1 2 3 4 5 | ~

-- describe
SELECT column_name FROM (DESCRIBE a)
--> column_name = 'v' | 0 1 2 3 4 5 | ~
