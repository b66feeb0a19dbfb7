"""The page's routes for drafts and the history, on input that the page itself would not send or cannot check."""

import json

import pytest

DEEP = json.loads("[" * 900 + "]" * 900)
RESULT = {"draft": "It was ___.", "unmodified": [], "steered": [], "notes": [], "seed": 0, "seconds": 0, "versions": {}}
BLANK = {"start": 7, "end": 10, "kind": "word", "alternatives": {"unmodified": [], "steered": []}}
ACCEPTED = {"draft": "It was ___.", "fills": ["cold"], "source": "edited"}


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("drafts/save", {"key": "k", "lineage": [["a", 1]], "name": "One", "text": "", "state": {"deep": DEEP}}),
        ("accept", ACCEPTED | {"result": RESULT | {"blanks": [BLANK], "settings": {"deep": DEEP}}}),
    ],
    ids=["draft", "accept"],
)
def test_json_that_is_nested_too_deeply_is_refused(server, route, body):
    answer = server.post(route, body)
    assert answer.status_code == 400 and "nested more than 50 deep" in answer.json()["error"]


def test_a_match_shows_each_word_and_an_export_follows_the_search(server):
    far = "A zebra grazed. " + "The tide came in. " * 40
    for draft in (f"{far}It was ___.", "It was ___."):
        server.post("accept", ACCEPTED | {"draft": draft})
    [row] = server.post("edits/list", {"search": "COLD zebra"}).json()["edits"]
    [(before, word, after)] = row["found"]
    assert (row["pieces"][1], before, word) == ("cold", "A ", "zebra") and after.startswith(" grazed.")
    exported = server.post("edits/export", {"format": "json", "search": "COLD zebra"})
    assert [edit["id"] for edit in exported.json()] == [row["id"]] and "content-length" not in exported.headers
