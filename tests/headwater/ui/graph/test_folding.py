from headwater.ui.graph.folding import fold_crowds
from tests.graphs import chain, graph_of, hub, link, node, shop


def names(graph, selected=None, opened=None):
    return [node.name for node in fold_crowds(graph, selected, opened or {}).nodes]


def test_a_small_graph_is_drawn_whole():
    assert fold_crowds(shop(), None, {}) == shop()


def test_a_large_fan_becomes_a_few_and_a_count_with_one_link():
    folded = fold_crowds(hub(44), None, {})
    count = folded.nodes[-1]
    assert (len(folded.nodes), count.name) == (8, "38 more datasets")
    assert [link.source for link in folded.links if link.target == count.id] == ["hub"]
    assert names(hub(44), opened={count.id: 1})[-1] == "28 more datasets"
    assert len(names(hub(44), opened={count.id: 4})) == 45


def test_a_long_chain_is_cut_on_each_side_of_the_focus():
    shown = names(chain(2000, "step_500"))
    assert shown[:-2] == [f"step_{n}" for n in range(498, 503)]
    assert shown[-2:] == ["1,497 more datasets", "498 more datasets"]


def test_with_no_focus_a_chain_is_shown_from_its_start_and_so_is_a_loop():
    graph = chain(2000)
    loop = graph_of(graph.nodes, [*graph.links, link("step_1999", "step_0")])
    assert names(graph)[:2] == names(loop)[:2] == ["step_0", "step_1"]
    assert names(graph)[2:] == ["1,998 more datasets"]
    assert len(names(loop)) < 10


def test_what_is_selected_lit_or_failed_stays_in_sight():
    graph = hub(100)
    special = [node("lit", lit=True), node("failed", status="failed")]
    links = [*graph.links, link("hub", "lit"), link("hub", "failed")]
    shown = names(graph_of([*graph.nodes, *special], links, "hub"), selected="reader_77")
    assert {"hub", "lit", "failed", "reader_77"} <= set(shown)
    assert "reader_78" not in shown


def test_a_path_that_fans_out_is_folded_too_and_its_count_is_lit():
    count = fold_crowds(hub(400, lit=True), None, {}).nodes[-1]
    assert (count.name, count.lit) == ("394 more datasets", True)
