"""Invented graphs for the tests of the graph widget."""

from itertools import pairwise

from headwater.results.graph import Graph, Link, Node


def node(name, lane="silver", kind="dataset", **facts):
    return Node(id=name, name=name, lane=lane, kind=kind, **facts)


def link(source, target, style="built", **facts):
    return Link(source=source, target=target, style=style, **facts)


def graph_of(nodes, links, focus=None):
    return Graph(nodes=nodes, links=links, snapshot=1, focus=focus)


def hub(readers, **facts):
    nodes = [node(f"reader_{n}", **facts) for n in range(readers)]
    return graph_of([node("hub", "bronze"), *nodes], [link("hub", n.id) for n in nodes], "hub")


def chain(length, focus=None, **facts):
    names = [f"step_{n}" for n in range(length)]
    links = [link(*pair) for pair in pairwise(names)]
    return graph_of([node(name, **facts) for name in names], links, focus)


def shop(focus="paid_orders", path=False):
    """All five lanes and four link styles. With `path`, the column `amount` is lit."""

    def opened(lit, *columns):
        return {"columns": columns, "lit_columns": (lit,), "lit": True} if path else {}

    nodes = [
        node("Order uploads", "sources", "source", caption="14 loads"),
        node("CRM export", "sources", "source", caption="3 loads"),
        node("Price list", "sources", "source", caption="5 loads"),
        node("Plan workbook", "sources", "source", caption="2 loads"),
        node("orders", "bronze", caption="v14 · 12,480 rows", **opened("amount", "id", "amount")),
        node("customers", "bronze", caption="v3 · 930 rows"),
        node("products", "bronze", caption="v5 · 212 rows", since="changed"),
        node("targets", "bronze", caption="v2 · 48 rows", more_downstream=12),
        node("paid_orders", caption="v14 · 11,902 rows", **opened("net", "id", "net", "region")),
        node("product_costs", caption="v4 · 212 rows", status="failed", more_upstream=3),
        node("monthly_sales", "gold", caption="v14 · 36 rows", **opened("total", "month", "total")),
        node("margin_by_product_and_region_2026", "gold", caption="v9", status="behind"),
        node("forecast", "gold", caption="v2 · 12 rows"),
        node("revenue", "usages", "metric", caption="1,284,310.50", lit=path),
        node("margin", "usages", "metric", caption="31.4%"),
        node("By region", "usages", "view", caption="Bar chart"),
        node("Margin trend", "usages", "view", caption="Line chart"),
        node("Month end", "usages", "report", caption="6 cells"),
    ]
    margins = "margin_by_product_and_region_2026"
    links = [
        link("Order uploads", "orders"),
        link("CRM export", "customers"),
        link("Price list", "products"),
        link("Plan workbook", "targets"),
        link("customers", "paid_orders", explanation="Joined where <b>id</b> & <img src=x> match."),
        link("products", "product_costs"),
        link("paid_orders", margins),
        link("product_costs", margins, behind=True),
        link("targets", "forecast", "declared"),
        link(margins, "margin", "used"),
        link("revenue", "By region", "used"),
        link("margin", "Margin trend", "used"),
        link("By region", "Month end", "used"),
        link("Margin trend", "Month end", "used"),
        link("forecast", "Month end", "used"),
    ]
    ends = [("orders", "amount"), ("paid_orders", "net"), ("monthly_sales", "total")]
    for (source, left), (target, right) in pairwise([*ends, ("revenue", None)]):
        if path:
            columns = {"source_column": left, "target_column": right}
            links.append(link(source, target, "column", lit=True, **columns))
        else:
            links.append(link(source, target, "built" if right else "used"))
    return graph_of(nodes, links, focus)
