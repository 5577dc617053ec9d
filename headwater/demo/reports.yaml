- kind: metric
  name: budgeted
  description: The revenue that the board approved in August.
  dataset: budget
  expression: sum(budget)
  date: month
  format: money
  unit: "€"

- kind: metric
  name: budget_attainment
  description: Revenue as a share of the budget.
  expression: revenue / budgeted
  format: percent

- kind: metric
  name: margin_rate
  description: The share of revenue that is left after the cost of goods.
  dataset: monthly_sales
  expression: sum(margin) / sum(revenue)
  date: month
  format: percent

- kind: metric
  name: order_value
  description: What was ordered, day by day and customer by customer.
  dataset: sales
  expression: sum(amount)
  date: order_date
  format: money
  unit: "€"

- kind: model
  name: finance
  description: What the month-end close is read from.
  dataset: monthly_sales
  metrics: [revenue, budgeted, budget_attainment, margin_rate]
  attributes: [region]

- kind: view
  name: headline
  title: So far this year
  model: finance
  metrics: [revenue, budgeted, budget_attainment, margin_rate]

- kind: view
  name: product_mix
  title: Orders by product category
  metrics: [order_value]
  by: [category]
  chart: pie

- kind: view
  name: plan_by_region
  title: Revenue against budget, by region
  model: finance
  metrics: [revenue, budgeted]
  by: [region]
  chart: bar

- kind: view
  name: close_table
  title: Each region's month
  model: finance
  metrics: [revenue, budgeted, budget_attainment, margin_rate]
  by: [month, region]
  chart: table

- kind: view
  name: weekly_orders
  title: Orders by week
  metrics: [order_value]
  by: [week]
  chart: line

- kind: view
  name: top_customers
  title: The ten largest customers
  metrics: [order_value]
  by: [customers.customer]
  chart: bar
  top: 10

- kind: report
  name: customer_detail
  title: Who is buying
  description: The largest customers, and their orders week by week.
  cells:
    - {filter: region, title: Region, width: half}
    - {filter: customers.segment, title: Segment, width: half}
    - view: top_customers
    - view: weekly_orders

- kind: report
  name: month_end
  title: Month-end close
  description: Revenue, budget and margin for each month and region.
  cells:
    - text: Revenue leaves out cancelled orders. October is still open, and runs to the 25th.
    - {filter: region, title: Region, width: half}
    - {filter: month, title: Month, width: half}
    - view: headline
    - {view: plan_by_region, width: half}
    - {view: product_mix, width: half}
    - view: weekly_orders
    - view: close_table
    - {link: customer_detail, title: See the customers behind these figures}
