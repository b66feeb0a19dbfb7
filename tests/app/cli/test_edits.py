import json
from pathlib import Path

import pytest

from core.files.edits import AcceptRequest


@pytest.fixture(autouse=True)
def two_edits(store):
    for fill in ("cold", "[bold]warm\x1b"):
        store.edits.add(store.local_writer, AcceptRequest(draft="It was\n___.", fills=[fill], source="edited"))


def test_list(inkfill):
    lines = inkfill("edits", "list").out.splitlines()
    assert [line.split("  ")[-1] for line in lines] == ["It was [bold]warm.", "It was cold."]
    [edit] = json.loads(inkfill("edits", "list", "--json", "--search", "COLD").out)
    assert (edit["id"], edit["fills"], edit["source"]) == (1, ["cold"], "edited")
    assert len(inkfill("edits", "list", "--limit", 1).out.splitlines()) == 1


def test_a_match_shows_the_word_even_far_from_the_fill(inkfill, store):
    draft = "It was ___. " + "The tide came in. " * 40 + "A Zebra grazed."
    store.edits.add(store.local_writer, AcceptRequest(draft=draft, fills=["cold"], source="edited"))
    [line] = inkfill("edits", "list", "--search", "zebra cold").out.splitlines()
    assert line.endswith("A Zebra grazed.")


def test_delete(inkfill):
    assert inkfill("edits", "delete", 2).status == 0
    assert [edit["id"] for edit in json.loads(inkfill("edits", "list", "--json").out)] == [1]


def test_export_takes_its_format_from_the_name(inkfill):
    assert [inkfill("edits", "export", name).status for name in ("a.jsonl", "a.json", "a.CSV")] == [0, 0, 0]
    listed = json.loads(inkfill("edits", "list", "--json").out)
    assert [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()] == listed
    assert json.loads(Path("a.json").read_text()) == listed
    assert Path("a.CSV").read_bytes().startswith(b"\xef\xbb\xbfid,created_at,")
