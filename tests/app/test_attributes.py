"""The Attributes page's routes."""

import base64
import json
import threading

import pytest

from app.routes.attributes import HANDLERS
from core.attributes.library import Library
from core.base.errors import Stopped
from core.files.documents import save_document
from core.files.examples import pasted_examples
from core.workshop.workshop import Workshop
from tests.app.attribute_fakes import PASTED, TEXTS, accept_edits, hashed, with_workshop
from tests.app.servers import PATIENCE

OPEN_TO_ALL = {"attributes/list", "attributes/describe"}


@pytest.fixture
def ask(server, store, monkeypatch):
    """A route's answer, or a job's result or error."""
    with_workshop(server, store, monkeypatch)

    def ask(route, **body):
        response = server.post(f"attributes/{route}", body)
        if "ndjson" not in response.headers["content-type"]:
            return response.json()
        lines = [json.loads(line) for line in response.text.splitlines()]
        return lines[-1] if "error" in lines[-1] else next(line["item"] for line in lines if "item" in line)

    return ask


def file(name, data):
    return {"name": name, "data": base64.b64encode(data).decode()}


def test_a_visitor_sees_no_ones_words_and_changes_nothing(public_server, store, monkeypatch):
    with_workshop(public_server, store, monkeypatch)
    workshop = Workshop(store, Library(store), hashed)
    workshop.create("place", pasted_examples(PASTED))
    workshop.import_file(workshop.export("sentiment"), "copy")
    for route in HANDLERS.keys() - OPEN_TO_ALL:
        assert public_server.post(route, {"name": "place"}).status_code == 403, route
    assert "place" in [each["name"] for each in public_server.post("attributes/list").json()]
    described = {
        name: public_server.post("attributes/describe", {"name": name}) for name in ("place", "copy", "sentiment")
    }
    assert described["place"].json()["accuracy"] > 0.9
    assert "harbour" in workshop.describe("place").telling["sea"] and "harbour" not in described["place"].text
    assert described["copy"].json()["telling"] == {} != described["sentiment"].json()["telling"]


def test_a_voice_and_keywords_and_a_round_trip_through_a_file(ask, server):
    pages = [file("a.docx", save_document(TEXTS[:2000], "a.docx"))]
    assert ask("create", name="My voice", way="voice", text="It rained all day.", files=pages)["name"] == "my-voice"
    assert "anchor" in ask("create", name="sea", way="keywords", text="anchor, tide\nsail")["telling"]["about"]
    exported = file("", server.post("attributes/export", {"name": "sea"}).content)["data"]
    assert "already" in ask("import", name="", data=exported)["error"]
    ask("delete", name="sea")
    assert "no attribute" in ask("describe", name="sea")["error"]
    assert ask("import", name="", data=exported)["labels"] == ["about", "other"]


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("create", {"way": "examples", "text": " "}, "nothing to learn from"),
        ("create", {"way": "examples", "files": [file("b.csv", b"text,label\na,")]}, "b.csv, line 2: the label"),
        ("create", {"way": "voice", "text": "Half \udcff a pair."}, "broken"),
        ("create", {"way": "voice", "files": [file("b.pdf", b"%PDF")]}, "b.pdf is not a .txt"),
        ("discover", {"name": "sentiment", "text": TEXTS}, "comes with Inkfill"),
        ("create-from-topics", {"names": ["a"], "texts": ["b"], "key_sentences": ["b"], "assigned": [1]}, "match"),
        ("import", {"data": "AAAA"}, "attribute"),
    ],
)
def test_bad_input_names_its_cause_and_saves_nothing(ask, server, route, body, cause):
    before = ask("list")
    answer = server.http.post(f"/inkfill/attributes/{route}", content=json.dumps({"name": "mine"} | body))
    assert cause in json.loads(answer.text.splitlines()[-1])["error"]
    assert ask("list") == before


def test_retraining_reports_progress_and_hanging_up_stops_it(ask, server, store, monkeypatch):
    ask("create", name="place", way="examples", text=PASTED)
    accept_edits(store, "place")
    stopped = threading.Event()

    def stalls(texts, stop):
        yield from hashed(texts[:5])
        if stop.wait(PATIENCE):
            stopped.set()
        raise Stopped

    monkeypatch.setattr(server.engine, "_read", stalls)
    with server.http.stream("POST", "/inkfill/attributes/retrain", json={"name": "place"}) as response:
        assert any(json.loads(line)["progress"] == [5, 18] and "5 of 18" in line for line in response.iter_lines())
    assert stopped.wait(PATIENCE)
    assert [each["version"] for each in ask("versions", name="place")] == [1]
