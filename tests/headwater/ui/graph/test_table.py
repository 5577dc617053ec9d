from headwater.ui.graph import graph_table
from tests.graphs import graph_of, shop


def test_the_table_has_every_item_and_link_with_its_state():
    graph = shop()
    table = graph_table(graph)
    assert set(table["Item"]) == {node.name for node in graph.nodes}
    assert table["Depends on"].count() == len(graph.links)
    rows = table.select("Depends on", "Item", "Link", "State", "Not shown").rows()
    assert ("products", "product_costs", "Built or fed", "Failed", "3 upstream") in rows
    assert ("Price list", "products", "Built or fed", "Changed since", None) in rows
    assert table["Link"].to_list().count("Built or fed, behind") == 1


def test_column_links_name_their_columns():
    rows = graph_table(shop(path=True)).select("Depends on", "Item").rows()
    assert {("orders.amount", "paid_orders.net"), ("monthly_sales.total", "revenue")} <= set(rows)


def test_an_empty_graph_gives_an_empty_table():
    assert graph_table(graph_of([], [])).is_empty()
