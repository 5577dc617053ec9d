import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from headwater import Workspace
from headwater.cli import main
from tests.histories import check_outcome, check_row_histories, manifest_of

DEFINITIONS = """
- {kind: dataset, name: paid, key: [id], sql: "SELECT * FROM orders WHERE status = 'paid'"}
- {kind: metric, name: revenue, dataset: paid, expression: "sum(amount)"}
"""


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("one.csv").write_text("id,amount,status\n1,1.10,paid\n2,5.00,open\n")
    Path("two.csv").write_text("id,amount,status\n1,1.10,paid\n2,5.00,paid\n")
    Path("definitions.yaml").write_text(DEFINITIONS)
    return lambda *words: CliRunner().invoke(main, ["--workspace", "workspace", *map(str, words)])


@pytest.fixture
def answer(cli):
    def run(*words):
        result = cli(*words, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


@pytest.fixture
def shop(answer):
    answer("load", "orders", "one.csv", "--key", "id", "--as-of", "2026-10-31")
    answer("define", "definitions.yaml", "--approve")
    answer("load", "orders", "two.csv")


def test_json_has_the_same_fields_as_python(answer, shop):
    ws = Workspace.open("workspace")
    history = answer("row-history", "orders", "id=2")
    assert history == ws.row_history("orders", {"id": 2}).model_dump(mode="json")
    assert history["versions"][1]["changes"] == [{"column": "status", "from": "open", "to": "paid"}]
    assert history["versions"][1]["source"] == "cli"
    assert answer("metric", "revenue")["value"] == "6.10"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("query|SELECT sum(amount) FROM paid|--versions|paid=1", "1.10"),
        ("schema|orders", "decimal (2 places)"),
        ("versions|orders", "1 row changed"),
        ("diff|orders|1|2", "status (before)"),
        ("row-history|orders|id=2", "status: open → paid"),
        ("lineage|orders", "on the command line"),
        ("lineage|source:orders", "2 files"),
        ("graph|revenue|--upstream|1", "paid (silver)"),
        ("catalog", "usages"),
        ("search|amo", "amount"),
        ("recent", "loaded two.csv into orders"),
        ("column-origins|paid", "orders.amount"),
        ("impact|orders|--column|status", "to filter"),
        ("test-key|orders|--key|id,status", "tells all 2 rows apart"),
        ("restructure|orders|--remove|amount|--dry-run", "affects paid and revenue"),
        ("restructure|orders|--rename|amount=net", "renamed to 'net'"),
        ("correct|orders|id=1|--set|amount=1.20|--note|Typo", "Rebuilt paid"),
        ("load|orders|one.csv|--dry-run", "6.10    1.10"),
        ("undo|orders", "data version 3"),
        ("export|orders|out.xlsx|--data-version|1", "Wrote 2 rows"),
        ("rename|orders|sales", "Renamed"),
        ("delete|revenue", "Deleted"),
        ("refresh", "Nothing is behind"),
        ("snapshot", "5"),
        ("verify", "matches its hash"),
        ("settings|--user-name|Olive Owner", "Olive Owner"),
        ("add-member|ada@example.com|Ada Example", "ada@example.com"),
    ],
)
def test_each_command_answers_in_words(cli, shop, words, expected):
    result = cli(*words.split("|"))
    assert (result.exit_code, result.stderr) == (0, "")
    assert expected in result.stdout


def test_a_refusal_goes_to_stderr_with_status_one_and_its_lines_to_a_file(cli):
    result = cli("load", "orders", "two.csv", "--key", "status", "--problems", "lines.csv")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "status = paid is repeated" in result.stderr
    assert Path("lines.csv").read_text().splitlines()[1:] == [
        "2,status,paid,repeated key",
        "3,status,paid,repeated key",
    ]


def test_a_waiting_load_is_approved_without_its_file(cli, answer, shop):
    Path("three.csv").write_text("id;amount;status;due\n1;1,10;paid;04.07.2023\n2;5,00;paid;\n")
    assert cli("load", "orders", "three.csv", "--date-order", "dmy").exit_code == 1
    (proposal,) = answer("proposals")["proposals"]
    assert answer("approve", proposal["id"])["changed"] == 1
    assert answer("query", "SELECT max(due) AS due FROM orders")["rows"] == [{"due": "2023-07-04"}]


@pytest.mark.parametrize("words", [["catalog"], ["verify"], ["load", "t", "one.csv", "--dry-run"]])
def test_a_command_that_only_reads_creates_no_workspace(cli, words):
    assert cli(*words).exit_code == (0 if "--dry-run" in words else 1)
    assert not Path("workspace").exists()


def test_users_text_cannot_steer_the_terminal(cli):
    Path("loud.csv").write_text("id,note\n1,a\x1b[2Jb\n")
    cli("load", "loud", "loud.csv")
    assert "a\\x1b[2Jb" in cli("query", "FROM loud").stdout


def test_serving_beyond_this_machine_is_refused(cli):
    result = cli("serve", "--demo", "--host", "0.0.0.0")
    assert (result.exit_code, Path("workspace").exists()) == (1, False)


def test_the_demo_fills_only_an_empty_workspace(cli, monkeypatch):
    monkeypatch.setattr("headwater.server.serve", lambda *_: None)
    cli("load", "orders", "one.csv")
    cli("serve", "--demo")
    CliRunner().invoke(main, ["serve", "--demo"], env={"HEADWATER_WORKSPACE": None})
    assert Workspace.open("workspace").snapshot() == 1
    demo = Workspace.open("headwater-demo")
    assert {item.lane for item in demo.catalog().items} == {
        "sources",
        "bronze",
        "silver",
        "gold",
        "usages",
    }
    assert len({v.loaded_by.name for v in demo.datasets.versions("orders").versions}) > 1


@pytest.mark.parametrize("name", ["currencies", "sp500"])
def test_a_history_loaded_through_the_command_line_matches_its_manifest(cli, shared_data, name):
    folder, manifest = manifest_of(shared_data, name)
    for expected in manifest["versions"]:
        key = ",".join(manifest["key"])
        result = cli(
            "load", name, folder / expected["file"], "--key", key, "--accept-structure", "--json"
        )
        if result.exit_code:
            check_outcome(expected, refusal=result.stderr)
        else:
            check_outcome(expected, result=json.loads(result.stdout))
    check_row_histories(Workspace.open("workspace"), name, manifest)


def test_help_needs_no_heavy_library():
    code = (
        "import sys, headwater.cli; print({'polars', 'pydantic', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_command_has_help_and_is_documented():
    manual = "".join(path.read_text() for path in (Path(__file__).parents[2] / "docs").glob("*.md"))
    for name, command in main.commands.items():
        assert command.help, name
        assert f"`{name}" in manual or f"headwater {name}" in manual, name
