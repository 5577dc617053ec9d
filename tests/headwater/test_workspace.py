import inspect

import pytest

from headwater import HeadwaterError, Workspace
from headwater.workspace.door import Calls


def test_every_operation_declares_the_right_that_it_needs(ws):
    groups = [ws, *(value for value in vars(ws).values() if isinstance(value, Calls))]
    undeclared = [
        name
        for group in groups
        for name, call in inspect.getmembers(type(group), inspect.isfunction)
        if not name.startswith("_") and not hasattr(call, "right")
    ]
    assert (len(groups) > 1, undeclared) == (True, [])


def test_only_an_administrator_adds_members_or_acts_as_one(ws):
    ws.add_member("ada@example.com", "Ada Example")
    ada = ws.acting_as("ADA@example.com")
    for call in (lambda: ada.add_member("b@example.com", "B"), lambda: ada.acting_as("local")):
        with pytest.raises(HeadwaterError, match="Only an administrator"):
            call()
    with pytest.raises(HeadwaterError, match="not a member"):
        ws.acting_as("stranger@example.com")


def test_the_local_name_is_the_login_name_until_it_is_set(ws, load, monkeypatch):
    monkeypatch.setenv("LOGNAME", "olive")
    load("t", "a\n1\n")
    ws.settings.update(user_name="Olive Owner")
    load("t", "a\n2\n", mode="append")
    assert [v.loaded_by.name for v in ws.datasets.versions("t").versions] == [
        "olive",
        "Olive Owner",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "merge"}, "mode"),
        ({"as_of": "31/10/2026"}, "as_of"),
        ({"options": {"sep": ";"}}, "sep"),
    ],
)
def test_a_wrong_argument_is_a_refusal_that_names_it(load, options, message):
    with pytest.raises(HeadwaterError, match=message):
        load("t", "a\n1\n", **options)


def test_trouble_with_a_file_is_a_refusal(ws, load, tmp_path):
    load("t", "a\n1\n")
    (tmp_path / "plain").write_text("")
    with pytest.raises(HeadwaterError, match="could not be read or written"):
        ws.export("t", tmp_path / "missing" / "t.csv")
    with pytest.raises(HeadwaterError, match="could not be read or written"):
        Workspace.open(tmp_path / "plain" / "workspace")


def test_a_folder_with_an_awkward_name_works(tmp_path):
    ws = Workspace.open(tmp_path / "it's [a] k=v 100% ?*")
    (path := tmp_path / "t.csv").write_text("id,n\n1,1\n2,2\n3,3\n")
    ws.load("../t", path, key="id")
    ws.datasets.correct("../t", {"id": 1}, {"n": "5"}, "Typo")
    assert ws.query('SELECT sum(n) FROM "../t"').frame.item() == 10
    assert ws.diff("../t", 1, 2).changed == 1
