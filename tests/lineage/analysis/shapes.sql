-- Statements of other shapes than the corpus's. Each label gives an output's kind and sources, or
-- the columns that are used although the statement would give the same rows without them.

-- unused-cte
WITH idle AS (SELECT cost FROM products WHERE tags IS NULL) SELECT name FROM customers
--> name: copy customers.name
--> idle: products.cost products.tags

-- unused-cte-over-a-star
WITH a AS (FROM orders), idle AS (SELECT discount FROM a) SELECT amount FROM a
--> idle: orders.discount

-- unused-cte-inside-a-correlated-subquery
SELECT (WITH idle AS (SELECT c.email) SELECT count(*) FROM orders) AS n FROM customers c
--> n: aggregated
--> idle: customers.email

-- named-but-dropped
SELECT amount FROM (SELECT amount, status, upper(channel) AS loud, * EXCLUDE (amount, status) FROM orders)

-- table-column-aliases
SELECT b FROM orders t(a, b, c)
--> b: renamed orders.customer_id
--> idle: orders.order_date

-- cte-column-aliases-over-a-star
WITH t(a, b) AS (SELECT * FROM products) SELECT b, cost FROM t
--> b: renamed products.name
--> cost: copy products.cost

-- hash-position
SELECT #3 FROM customers
--> email: copy customers.email

-- order-by-position-over-a-star
SELECT name FROM (SELECT * FROM products ORDER BY 4 LIMIT 3)

-- union-all-of-stars
SELECT order_id FROM (SELECT * FROM orders UNION ALL SELECT * FROM orders)
--> order_id: copy orders.order_id
--> idle: orders.customer_id orders.order_date orders.ship_date orders.status orders.amount orders.discount orders.channel

-- union-by-name-of-stars
SELECT name FROM (FROM customers UNION ALL BY NAME FROM products)
--> name: copy customers.name products.name

-- union-widens-a-type
SELECT quantity AS n FROM order_items UNION ALL SELECT cost FROM products
--> n: renamed order_items.quantity products.cost

-- cast-to-the-same-type
WITH s AS (SELECT CAST(order_id AS BIGINT) AS order_id FROM orders) SELECT * FROM s
--> order_id: computed orders.order_id

-- correlated-column-equal-to-an-inner-one
SELECT (SELECT max(o.amount + c.customer_id) FROM orders o WHERE o.customer_id = c.customer_id) AS x FROM customers c
--> x: aggregated orders.amount customers.customer_id

-- correlated-count
SELECT name, (SELECT count(*) FROM orders o WHERE o.customer_id = c.customer_id) AS n FROM customers c
--> n: aggregated

-- correlated-two-levels
SELECT (SELECT max((SELECT sum(quantity) * c.credit_limit FROM order_items i WHERE i.order_id = o.order_id))
        FROM orders o WHERE o.customer_id = c.customer_id) AS x FROM customers c
--> x: aggregated order_items.quantity customers.credit_limit

-- greater-than-all
SELECT cost > ALL (SELECT unit_price FROM order_items i WHERE i.product_id = p.product_id) AS dear FROM products p
--> dear: computed products.cost order_items.unit_price

-- row-in-subquery
SELECT (order_id, order_date) IN (SELECT "Order Ref", "Ship Date" FROM shipments) AS hit FROM orders
--> hit: computed orders.order_id orders.order_date shipments.Order Ref shipments.Ship Date

-- uncorrelated-exists-over-a-star
SELECT name FROM customers WHERE EXISTS (SELECT * FROM orders WHERE amount > 400)

-- exists-naming-a-column
SELECT name FROM customers c WHERE NOT EXISTS (SELECT status FROM orders WHERE customer_id = c.customer_id)

-- subquery-in-a-left-join-condition
SELECT c.name, o.amount FROM customers c LEFT JOIN orders o ON o.customer_id = c.customer_id
  AND EXISTS (SELECT 1 FROM shipments WHERE "Order Ref" = o.order_id AND "Ship Date" > c.signup_date)
--> amount: copy orders.amount

-- right-join-using
SELECT customer_id FROM orders RIGHT JOIN customers USING (customer_id)
--> customer_id: copy customers.customer_id

-- inequality-join
SELECT p.name, o.order_id FROM products p LEFT JOIN orders o ON o.amount - p.cost BETWEEN 0 AND 10

-- positional-join
SELECT email, tags FROM customers POSITIONAL JOIN products
--> tags: copy products.tags

-- left-join-lateral
SELECT name, top FROM customers c LEFT JOIN LATERAL (SELECT max(amount) AS top FROM orders WHERE customer_id = c.customer_id) ON true
--> top: aggregated orders.amount

-- having-takes-the-alias
SELECT channel, count(*) AS amount FROM orders GROUP BY channel HAVING amount > 2
--> amount: aggregated

-- having-aggregates-the-column
SELECT channel, count(*) AS amount FROM orders GROUP BY channel HAVING sum(amount) > 300

-- order-by-takes-the-alias
SELECT -amount AS discount FROM orders ORDER BY discount LIMIT 3
--> discount: computed orders.amount

-- where-takes-the-column
SELECT amount AS discount FROM orders WHERE discount > 5

-- qualify-by-an-alias-named-like-a-column
SELECT order_id, rank() OVER (ORDER BY amount) AS discount FROM orders QUALIFY discount < 5

-- grouping-sets
SELECT status, channel, avg(amount) AS mean FROM orders GROUP BY GROUPING SETS ((status), (channel), ())
--> channel: copy orders.channel

-- distinct-star
SELECT count(*) AS n FROM (SELECT DISTINCT * FROM (SELECT status, channel FROM orders))

-- aggregate-macro
SELECT weighted_avg(unit_price, quantity) AS price, nullif(1, 2) AS one FROM order_items
--> price: aggregated order_items.unit_price order_items.quantity
--> one: constant

-- within-group
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) AS middle FROM orders
--> middle: aggregated orders.amount

-- window-with-a-default-and-a-frame
SELECT lead(amount, 1, discount) OVER w AS next, sum(amount) OVER (w ROWS 2 PRECEDING) AS recent
FROM orders WINDOW w AS (ORDER BY order_id)
--> next: aggregated orders.amount orders.discount
--> recent: aggregated orders.amount

-- method-calls
SELECT name.upper().concat(country) AS loud, c.email.length() AS size FROM customers c
--> loud: computed customers.name customers.country
--> size: computed customers.email

-- list-comprehension
SELECT [name || category FOR name IN string_split(tags, '|') IF name <> 'desk'] AS labels FROM products
--> labels: computed products.tags products.category

-- nested-lambdas
SELECT list_transform([1], lambda x: list_transform([quantity], lambda y: x + y + line_no)) AS n FROM order_items
--> n: computed order_items.quantity order_items.line_no

-- unnest-a-struct
SELECT unnest({'who': name, 'cap': credit_limit + 1}), country FROM customers
--> who: renamed customers.name
--> cap: computed customers.credit_limit
--> country: copy customers.country

-- struct-star
SELECT s.* FROM (SELECT {'who': name, 'mail': email} AS s FROM customers)
--> mail: renamed customers.email

-- list-of-structs
WITH packed AS (SELECT list({'a': amount, 'd': discount}) AS l FROM orders)
SELECT s.d AS cut FROM packed, unnest(l) AS u(s)
--> cut: aggregated orders.discount

-- struct-chosen-by-case
SELECT (CASE WHEN cost > 9 THEN {'a': name, 'b': tags} ELSE {'a': category, 'b': tags} END).a AS a FROM products
--> a: computed products.cost products.name products.category

-- zipped-lists
SELECT unnest(list_zip([name], [email]))[2] AS second FROM customers
--> second: computed customers.email

-- whole-row-as-json
SELECT to_json(i) AS doc FROM (SELECT * EXCLUDE (note, quantity, unit_price) FROM order_items) i
--> doc: computed order_items.order_id order_items.line_no order_items.product_id

-- json-arrows
SELECT json_object('k', name) ->> 'k' AS back, json_object('k', email) -> 'k' AS raw FROM customers
--> raw: computed customers.email

-- json-each
SELECT j.value AS tag FROM products, json_each(to_json(string_split(tags, '|'))) j
--> tag: computed products.tags

-- lateral-series
SELECT order_id, n FROM order_items, generate_series(1, quantity) AS s(n)
--> n: computed order_items.quantity

-- calendar
SELECT d::DATE AS day, count(order_id) AS n
FROM range(DATE '2024-01-01', DATE '2024-01-09', INTERVAL 1 DAY) r(d) LEFT JOIN orders ON order_date = d GROUP BY 1
--> day: constant
--> n: aggregated orders.order_id

-- star-like
SELECT * LIKE '%date' FROM orders
--> ship_date: copy orders.ship_date

-- columns-list-in-a-subquery
SELECT amount FROM (SELECT COLUMNS(['amount', 'status']) FROM orders)

-- columns-unpacked
SELECT greatest(*COLUMNS('_date')) AS seen FROM orders
--> seen: computed orders.order_date orders.ship_date

-- columns-in-where
SELECT order_id FROM orders WHERE COLUMNS('^(ship_date|discount)$') IS NOT NULL

-- qualified-exclude
SELECT * EXCLUDE (p.name, p.tags, c.email) FROM customers c JOIN products p ON p.product_id = c.customer_id + 10
--> name: copy customers.name

-- rename-and-replace-in-a-subquery
SELECT order_id FROM (SELECT * REPLACE (0 AS amount) RENAME (status AS state) FROM orders)
--> idle: orders.status

-- repeated-output-names
SELECT c.name, p.name, c.name FROM customers c, products p
--> name: copy customers.name
--> name_1: renamed products.name
--> name_2: renamed customers.name

-- outputs-without-aliases
SELECT status, sum(amount), max(o.discount) + 1 FROM orders o GROUP BY status
--> sum(amount): aggregated orders.amount

-- prefix-aliases
SELECT total: o.amount * 2, who: customer_id FROM o: orders
--> who: renamed orders.customer_id

-- past-a-cte-of-the-same-name
WITH orders AS (SELECT 1 AS amount) SELECT main.orders.amount FROM main.orders
--> amount: copy orders.amount

-- recursion-that-moves-values-along
WITH RECURSIVE r(a, b, c, n) AS (
  SELECT name, email, country, 0 FROM customers UNION ALL SELECT b, c, a, n + 1 FROM r WHERE n < 2
) SELECT a FROM r
--> a: renamed customers.name customers.email customers.country

-- pivot-with-implied-groups
FROM (SELECT * EXCLUDE (note, line_no, unit_price) FROM order_items) PIVOT (sum(quantity) FOR product_id IN (11, 12))
--> 11: aggregated order_items.quantity

-- unpivot-two-values
FROM (SELECT order_id, order_date, ship_date, amount, discount FROM orders)
UNPIVOT ((day, money) FOR stage IN ((order_date, amount) AS placed, (ship_date, discount) AS sent))
--> day: computed orders.order_date orders.ship_date
--> money: computed orders.amount orders.discount

-- array-subquery
SELECT ARRAY(SELECT amount FROM orders o WHERE o.customer_id = c.customer_id ORDER BY order_id) AS spent FROM customers c
--> spent: aggregated orders.amount

-- limit-by-a-subquery
SELECT name FROM products ORDER BY name LIMIT (SELECT max(line_no) FROM order_items)

-- except-all-then-order
SELECT country AS place FROM customers EXCEPT ALL SELECT upper(channel) FROM orders ORDER BY place
--> place: renamed customers.country

-- comments-and-accents
/* größe; */ SELECT 'é' || name AS "größe" -- name;
FROM customers;
--> größe: computed customers.name
