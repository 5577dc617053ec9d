import pytest


@pytest.fixture
def chain(build, orders):
    build("paid", "SELECT id, amount FROM orders WHERE status = 'paid'")
    build("total", "SELECT sum(amount) AS total FROM paid", lane="gold")
    return build("ids", "SELECT id FROM paid")


def names(graph):
    return {node.name for node in graph.nodes if node.kind != "source"}


def node(graph, name):
    return next(each for each in graph.nodes if each.name == name and each.kind != "source")


def test_arrows_point_downstream_through_the_lanes(ws, chain):
    graph = ws.graph("total")
    lanes = {each.id: each.lane for each in graph.nodes}
    assert {(lanes[link.source], lanes[link.target]) for link in graph.links} == {
        ("sources", "bronze"),
        ("bronze", "silver"),
        ("silver", "gold"),
    }


def test_depth_leaves_a_count_that_expands(ws, chain):
    near = ws.graph("orders", upstream=0, downstream=1)
    paid = node(near, "paid")
    assert (names(near), paid.more_downstream) == ({"orders", "paid"}, 2)
    wider = ws.graph("orders", 0, 1, expand_downstream=[paid.id])
    assert names(wider) == {"orders", "paid", "total", "ids"}


def test_a_selected_column_lights_its_path(ws, chain):
    graph = ws.graph("paid", column=("paid", "amount"))
    assert {n.name: n.lit_columns for n in graph.nodes if n.lit_columns} == {
        "orders": ("amount",),
        "paid": ("amount",),
        "total": ("total",),
    }
    assert not node(graph, "ids").lit
    assert {link.explanation for link in graph.links if link.style == "column"} == {
        "paid.amount is a copy of orders.amount.",
        "total.total is aggregated from paid.amount: sum(amount)",
    }


def test_the_past_graph_says_what_changed_since(ws, load, build, chain):
    ws.delete("ids")
    build("later", "FROM total")
    load("orders", "id,status\n2,lost\n", mode="upsert")

    past = ws.graph(at=chain.snapshot)

    assert {n.name: n.since for n in past.nodes if n.since} == {
        "ids": "removed",
        "orders": "changed",
    }
    assert past.added_since == ("later",)


def test_what_is_behind_is_marked_on_nodes_and_links(ws, load, chain):
    load("orders", "id,amount\n1,1\n2,1\n3,1\n", accept_structure=True)
    graph = ws.graph("total")
    assert (node(graph, "paid").status, node(graph, "total").status) == ("failed", "behind")
    assert sorted(link.behind for link in graph.links) == [False, True, True]


def test_search_finds_items_and_columns(ws, chain):
    assert [(hit.name, hit.column) for hit in ws.search("TOTAL").items] == [
        ("total", None),
        ("total", "total"),
    ]
    assert [(hit.name, hit.column) for hit in ws.search("paid.amo").items] == [("paid", "amount")]
