- kind: dataset
  name: orders
  description: One row for each order, exported from the till every Sunday.
  mode: upsert
  points_at:
    - {columns: [customer_id], dataset: customers}
    - {columns: [sku], dataset: products}

- kind: dataset
  name: sales
  description: Orders that were not cancelled, with their cost and their region.
  lane: silver
  key: [order_id]
  points_at:
    - {columns: [customer_id], dataset: customers}
  sql: |
    SELECT o.order_id, o.order_date, o.customer_id, c.region, p.category,
           o.amount, o.quantity * p.cost AS cost
    FROM orders o
    JOIN customers c USING (customer_id)
    JOIN products p USING (sku)
    WHERE o.status <> 'cancelled'

- kind: dataset
  name: monthly_sales
  description: Each region's month, beside its budget.
  lane: gold
  key: [month, region]
  sql: |
    WITH actual AS (
        SELECT date_trunc('month', order_date)::DATE AS month, region,
               sum(amount) AS revenue, sum(amount - cost) AS margin
        FROM sales
        GROUP BY ALL
    )
    SELECT month, region, revenue, margin, budget, revenue - budget AS variance
    FROM actual
    LEFT JOIN budget USING (month, region)

- kind: dataset
  name: customer_value
  description: What each customer has bought so far.
  lane: gold
  key: [customer_id]
  sql: |
    SELECT customer_id, count(*) AS orders, sum(amount) AS lifetime_value,
           max(order_date) AS last_order
    FROM sales
    GROUP BY customer_id

- kind: metric
  name: revenue
  dataset: monthly_sales
  expression: sum(revenue)
  date: month
  format: money
  unit: "€"

- kind: metric
  name: active_customers
  dataset: customer_value
  expression: count(*)
