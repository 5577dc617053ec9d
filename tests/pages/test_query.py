from tests.pages.screens import MARKUP, assert_shown_as_text, links, press, words


def test_an_empty_workspace_can_be_queried(ws, open_page):
    app = open_page("query", sql="SELECT 42 AS answer")
    assert list(app.dataframe[0].value["answer"]) == [42]
    assert "Upload a file" in words(app)


def test_a_query_runs_at_a_snapshot_and_names_the_versions_read(ws, load, open_page):
    first = load("orders", "id\n1\n")
    load("orders", "id\n1\n2\n")
    app = open_page("query", sql="SELECT count(*) AS n FROM orders", at=first.snapshot)
    assert list(app.dataframe[0].value["n"]) == [1]
    assert "orders version 1" in links(app)
    press(app, "Now")
    assert list(app.dataframe[0].value["n"]) == [2]
    assert "orders version 2" in links(app)


def test_an_error_is_marked_on_its_line(demo, open_page):
    app = open_page("query", sql="SELECT region,\n\tamonut\nFROM sales", at="never")
    assert "Line 2, column 2" in words(app)
    line, mark = app.code[0].value.splitlines()
    assert line[mark.index("^") :] == "amonut"


def test_a_long_result_says_that_it_is_cut_and_downloads_whole(ws, open_page):
    app = open_page("query", sql="SELECT * FROM range(2500)")
    assert "The first 1,000 rows" in words(app)
    app.session_state["file"] = True
    assert app.run().get("download_button")[0].proto.label == "Download 2,500 rows"


def test_saving_never_replaces_a_dataset(demo, open_page):
    before = demo.definitions.of("sales").current
    app = open_page("query", sql="SELECT region, count(*) AS n FROM customers GROUP BY region")
    press(app, "Save as a dataset")
    app.text_input(key="new-dataset-name").set_value("SALES").run()
    assert "already a dataset called 'sales'" in words(app)
    assert "Save the dataset" not in words(app)

    app.text_input(key="new-dataset-name").set_value("regions").run()
    app.button_group(key="new-dataset-lane").set_value("gold").run()
    press(app, "Use the suggested key: region")
    press(app, "Save the dataset")
    assert (demo.lineage("regions").lane, demo.schema("regions").key) == ("gold", ["region"])
    assert demo.definitions.of("sales").current == before


def test_the_reference_lists_columns_as_text_and_starts_a_query(ws, load, open_page):
    load(f'{MARKUP} "', f"{MARKUP}\n7\n")
    app = open_page("query")
    entry = f"reference-{ws.catalog().items[0].id}"
    app.session_state[entry] = True
    assert_shown_as_text(app.run())
    app.session_state[entry] = True
    assert press(app, "Query it").dataframe[0].value.iloc[0, 0] == 7
