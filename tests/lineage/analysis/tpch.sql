-- The 22 business questions of the TPC-H specification, in our own SQL. Each label gives the kind
-- and sources of the answer's main column.

-- pricing-summary
SELECT l_returnflag, l_linestatus, sum(l_quantity) AS units, avg(l_discount) AS discount,
       sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charged, count(*) AS lines
FROM lineitem WHERE l_shipdate + 90 <= DATE '1998-12-01' GROUP BY ALL ORDER BY 1, 2
--> charged: aggregated l_extendedprice l_discount l_tax

-- minimum-cost-supplier
WITH offers AS (
  FROM partsupp JOIN supplier ON s_suppkey = ps_suppkey JOIN nation ON n_nationkey = s_nationkey
  JOIN region ON r_regionkey = n_regionkey WHERE r_name = 'EUROPE'
)
SELECT s_name AS cheapest, s_acctbal, n_name, p_partkey FROM part JOIN offers o ON o.ps_partkey = p_partkey
WHERE p_size = 15 AND p_type LIKE '%BRASS'
  AND o.ps_supplycost = (SELECT min(ps_supplycost) FROM offers WHERE ps_partkey = p_partkey)
ORDER BY s_acctbal DESC LIMIT 100
--> cheapest: renamed s_name

-- shipping-priority
SELECT o_orderkey, o_shippriority, sum(l_extendedprice * (1 - l_discount)) AS unshipped
FROM orders JOIN customer ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
WHERE c_mktsegment = 'BUILDING' AND DATE '1995-03-15' BETWEEN o_orderdate + 1 AND l_shipdate - 1
GROUP BY ALL ORDER BY unshipped DESC LIMIT 10
--> unshipped: aggregated l_extendedprice l_discount

-- order-priority-checking
SELECT o_orderpriority, count(*) AS late FROM orders
WHERE date_trunc('quarter', o_orderdate) = DATE '1993-07-01'
  AND EXISTS (FROM lineitem WHERE l_orderkey = o_orderkey AND l_receiptdate > l_commitdate)
GROUP BY 1
--> late: aggregated

-- local-supplier-volume
SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS volume
FROM lineitem JOIN orders ON o_orderkey = l_orderkey JOIN customer ON c_custkey = o_custkey
JOIN supplier ON s_suppkey = l_suppkey AND s_nationkey = c_nationkey
JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
WHERE r_name = 'ASIA' AND year(o_orderdate) = 1994 GROUP BY 1
--> volume: aggregated l_extendedprice l_discount

-- forecasting-revenue-change
SELECT sum(l_discount * l_extendedprice) AS forgone FROM lineitem
WHERE year(l_shipdate) = 1994 AND abs(l_discount - 0.06) <= 0.01 AND l_quantity < 24
--> forgone: aggregated l_extendedprice l_discount

-- volume-shipping
SELECT seller.n_name AS origin, buyer.n_name AS target, year(l_shipdate) AS shipped,
       sum(l_extendedprice * (1 - l_discount)) AS volume
FROM lineitem JOIN supplier ON s_suppkey = l_suppkey JOIN nation seller ON seller.n_nationkey = s_nationkey
JOIN orders ON o_orderkey = l_orderkey JOIN customer ON c_custkey = o_custkey
JOIN nation buyer ON buyer.n_nationkey = c_nationkey
WHERE list_sort([origin, target]) = ['FRANCE', 'GERMANY'] AND shipped IN (1995, 1996) GROUP BY ALL
--> shipped: computed l_shipdate

-- national-market-share
WITH sales AS (
  SELECT year(o_orderdate) AS ordered, l_extendedprice * (1 - l_discount) AS net, seller.n_name
  FROM lineitem JOIN part ON p_partkey = l_partkey JOIN supplier ON s_suppkey = l_suppkey
  JOIN nation seller ON seller.n_nationkey = s_nationkey JOIN orders ON o_orderkey = l_orderkey
  JOIN customer ON c_custkey = o_custkey JOIN nation buyer ON buyer.n_nationkey = c_nationkey
  JOIN region ON r_regionkey = buyer.n_regionkey
  WHERE r_name = 'AMERICA' AND p_type = 'ECONOMY ANODIZED STEEL'
)
SELECT ordered, sum(if(n_name = 'BRAZIL', net, 0)) / sum(net) AS share
FROM sales WHERE ordered IN (1995, 1996) GROUP BY 1
--> share: aggregated l_extendedprice l_discount n_name

-- product-type-profit
SELECT n_name, year(o_orderdate) AS ordered,
       sum(l_extendedprice * (1 - l_discount)) - sum(l_quantity * ps_supplycost) AS profit
FROM lineitem JOIN partsupp ON (ps_partkey, ps_suppkey) = (l_partkey, l_suppkey)
JOIN part ON p_partkey = l_partkey JOIN orders ON o_orderkey = l_orderkey
JOIN supplier ON s_suppkey = l_suppkey JOIN nation ON n_nationkey = s_nationkey
WHERE contains(p_name, 'green') GROUP BY ALL
--> profit: aggregated l_extendedprice l_discount l_quantity ps_supplycost

-- returned-items
SELECT c_custkey, c_name, c_phone, n_name, sum(l_extendedprice * (1 - l_discount)) AS lost
FROM customer JOIN nation ON n_nationkey = c_nationkey JOIN orders ON o_custkey = c_custkey
JOIN lineitem ON l_orderkey = o_orderkey
WHERE l_returnflag = 'R' AND date_trunc('quarter', o_orderdate) = DATE '1993-10-01'
GROUP BY ALL ORDER BY lost DESC LIMIT 20
--> lost: aggregated l_extendedprice l_discount

-- important-stock
WITH stock AS (
  SELECT ps_partkey, ps_availqty * ps_supplycost AS worth FROM partsupp
  JOIN supplier ON s_suppkey = ps_suppkey JOIN nation ON n_nationkey = s_nationkey WHERE n_name = 'GERMANY'
)
SELECT ps_partkey, sum(worth) AS held FROM stock GROUP BY 1 HAVING held > (SELECT sum(worth) / 10000 FROM stock)
--> held: aggregated ps_availqty ps_supplycost

-- shipping-modes
SELECT l_shipmode, count_if(o_orderpriority < '3') AS urgent, count(*) - urgent AS other
FROM lineitem JOIN orders ON o_orderkey = l_orderkey
WHERE l_shipmode IN ('MAIL', 'SHIP') AND year(l_receiptdate) = 1994
  AND l_commitdate BETWEEN l_shipdate + 1 AND l_receiptdate - 1 GROUP BY 1
--> other: aggregated o_orderpriority

-- customer-distribution
WITH placed AS (
  SELECT count(o_orderkey) AS n FROM customer
  LEFT JOIN orders ON o_custkey = c_custkey AND NOT regexp_matches(o_comment, 'special.*requests')
  GROUP BY c_custkey
)
SELECT n, count(*) AS buyers FROM placed GROUP BY n
--> n: aggregated o_orderkey

-- promotion-effect
SELECT 100 * sum(net) FILTER (starts_with(p_type, 'PROMO')) / sum(net) AS promoted
FROM (SELECT *, l_extendedprice * (1 - l_discount) AS net FROM lineitem) JOIN part ON p_partkey = l_partkey
WHERE strftime(l_shipdate, '%Y-%m') = '1995-09'
--> promoted: aggregated l_extendedprice l_discount

-- top-supplier
SELECT s_suppkey, s_name, sum(l_extendedprice * (1 - l_discount)) AS earned
FROM supplier JOIN lineitem ON l_suppkey = s_suppkey
WHERE date_trunc('quarter', l_shipdate) = DATE '1996-01-01' GROUP BY 1, 2 QUALIFY earned = max(earned) OVER ()
--> earned: aggregated l_extendedprice l_discount

-- parts-and-suppliers
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS able FROM part JOIN partsupp ON ps_partkey = p_partkey
WHERE p_brand <> 'Brand#45' AND NOT starts_with(p_type, 'MEDIUM POLISHED') AND p_size IN (3, 9, 14, 19, 23, 36, 45, 49)
  AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE regexp_matches(s_comment, 'Customer.*Complaints'))
GROUP BY ALL
--> able: aggregated ps_suppkey

-- small-quantity-orders
SELECT sum(l_extendedprice) / 7 AS yearly FROM lineitem JOIN part ON p_partkey = l_partkey
WHERE (p_brand, p_container) = ('Brand#23', 'MED BOX')
  AND 5 * l_quantity < (SELECT avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey)
--> yearly: aggregated l_extendedprice

-- large-volume-customers
SELECT c_name, o_orderkey, o_totalprice, units
FROM (SELECT l_orderkey, sum(l_quantity) AS units FROM lineitem GROUP BY 1 HAVING units > 300)
JOIN orders ON o_orderkey = l_orderkey JOIN customer ON c_custkey = o_custkey ORDER BY o_totalprice DESC LIMIT 100
--> units: aggregated l_quantity

-- discounted-revenue
SELECT sum(l_extendedprice * (1 - l_discount)) AS net FROM lineitem JOIN part ON p_partkey = l_partkey
JOIN (VALUES ('Brand#12', 'SM', 1, 5), ('Brand#23', 'MED', 10, 10), ('Brand#34', 'LG', 20, 15)) w(brand, box, low, size)
  ON p_brand = brand AND starts_with(p_container, box) AND l_quantity BETWEEN low AND low + 10 AND p_size <= size
WHERE l_shipmode LIKE 'AIR%' AND l_shipinstruct = 'DELIVER IN PERSON'
--> net: aggregated l_extendedprice l_discount

-- potential-promotion
SELECT s_name, s_address FROM supplier JOIN nation ON n_nationkey = s_nationkey
WHERE n_name = 'CANADA' AND s_suppkey IN (
  SELECT ps_suppkey FROM partsupp SEMI JOIN part ON p_partkey = ps_partkey AND starts_with(p_name, 'forest')
  WHERE 2 * ps_availqty > (
    SELECT sum(l_quantity) FROM lineitem
    WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND year(l_shipdate) = 1994))
--> s_name: copy s_name

-- suppliers-who-kept-orders-waiting
WITH late AS (FROM lineitem WHERE l_receiptdate > l_commitdate)
SELECT s_name, count(*) AS waited FROM late own JOIN orders ON o_orderkey = own.l_orderkey
JOIN supplier ON s_suppkey = own.l_suppkey JOIN nation ON n_nationkey = s_nationkey
WHERE o_orderstatus = 'F' AND n_name = 'SAUDI ARABIA'
  AND EXISTS (FROM lineitem WHERE l_orderkey = o_orderkey AND l_suppkey <> s_suppkey)
  AND NOT EXISTS (FROM late WHERE l_orderkey = o_orderkey AND l_suppkey <> s_suppkey)
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100
--> waited: aggregated

-- global-sales-opportunity
WITH abroad AS (SELECT *, c_phone[:2] AS code FROM customer WHERE code IN ('13', '17', '18', '23', '29', '30', '31'))
SELECT code, count(*) AS buyers, sum(c_acctbal) AS balance FROM abroad ANTI JOIN orders ON o_custkey = c_custkey
WHERE c_acctbal > (SELECT avg(c_acctbal) FROM abroad WHERE c_acctbal > 0) GROUP BY 1
--> code: computed c_phone
