from itertools import combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from headwater.ui.graph.layout import CARD_WIDTH, ROW_HEIGHT, lay_out
from tests.graphs import chain, graph_of, link, node, shop

LANES = ["sources", "bronze", "silver", "gold", "usages"]


@st.composite
def any_graph(draw):
    """Loops and links against the order of the lanes included."""
    lanes = draw(st.lists(st.sampled_from(LANES), min_size=1, max_size=12))
    nodes = [node(str(n), lane, columns=("a", "b")[: n % 3]) for n, lane in enumerate(lanes)]
    ids = st.sampled_from([n.id for n in nodes])
    return graph_of(nodes, [link(*ends) for ends in draw(st.lists(st.tuples(ids, ids)))])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(any_graph())
def test_cards_keep_to_their_lanes_and_nothing_runs_over_them(graph):
    layout = lay_out(graph)
    cards = layout.cards.values()
    assert list(layout.lanes) == LANES
    for card in cards:
        left, right = layout.lanes[card.node.lane]
        assert left < card.left < card.left + CARD_WIDTH < right
    for a, b in combinations(cards, 2):
        upper, lower = sorted((a.box, b.box), key=lambda box: box.top)
        assert a.left != b.left or upper.top + upper.height < lower.top
    for drawn, route in layout.routes:
        touched = {
            card.node.id
            for card in cards
            for x, y in route
            if 0 <= x - card.left <= CARD_WIDTH and 0 <= y - card.box.top <= card.box.height
        }
        assert touched == {drawn.source, drawn.target}


def test_items_of_one_lane_stand_in_the_order_they_are_built():
    graph = chain(5)
    cards = lay_out(graph_of(graph.nodes[::-1], graph.links)).cards
    assert [cards[f"step_{n}"].rank for n in range(5)] == [0, 1, 2, 3, 4]


def test_links_that_need_not_cross_do_not():
    nodes = [node(f"{lane}{n}", lane) for lane in LANES for n in range(5)]
    links = [link(f"{a}{n}", f"{b}{(2 * n + 1) % 5}") for a, b in pairwise(LANES) for n in range(5)]
    routes = [route for _, route in lay_out(graph_of(nodes, links)).routes]
    for a, b in combinations(routes, 2):
        assert a[0][0] != b[0][0] or (a[0][1] < b[0][1]) == (a[-1][1] < b[-1][1])


def test_a_column_link_ends_at_its_row():
    layout = lay_out(shop(path=True))
    route = next(route for drawn, route in layout.routes if drawn.target_column == "net")
    card = layout.cards["paid_orders"]
    assert (route[-1][1] - card.box.top - card.head) // ROW_HEIGHT == card.node.columns.index("net")
