"""What the page is told of a failure."""

import json

import pytest

from app.admission import Busy
from app.refusals import concerning, refusal
from core.base.errors import InkfillError
from core.files.examples import PASTED
from core.files.tables import BadRow


@pytest.mark.parametrize(
    ("draft", "code", "blanks"),
    [
        ("No gap.", "no-blank", []),
        ("___", "only-blanks", []),
        ("It was ___ and un___.", "blank-in-word", [1]),
        ("It was ___ and [word][word].", "blanks-touch", [1, 2]),
    ],
)
def test_a_stream_ends_with_the_code_and_the_blanks(server, draft, code, blanks):
    last = json.loads(server.post("fill", {"draft": draft}).text.splitlines()[-1])
    assert (last["code"], last["blanks"], "around" in last) == (code, blanks, bool(blanks))


def test_the_gate_gives_a_code_too(server):
    assert server.post("site", headers={"Origin": "http://elsewhere.example"}).json()["code"] == "forbidden"


def test_a_message_is_split_at_the_name_of_its_own_blanks():
    assert concerning("blank 12 is a keyword of blank 1.", [0])["around"] == ["blank 12 is a keyword of ", "."]
    assert concerning("Little for blanks 1, 3. Try more.", [0, 2])["around"] == ["Little for ", ". Try more."]
    assert concerning("There is no attribute blank 1.", []) == {"blanks": []}


def test_each_kind_of_failure_has_its_own_fields():
    assert refusal(InkfillError("No.")) == {"error": "No.", "code": "refused", "blanks": []}
    assert refusal(Busy("Wait.", 2.5)) == {"error": "Wait.", "code": "busy", "blanks": [], "retry": 3}
    assert refusal(BadRow(PASTED, 4, "it is empty."))["line"] == 4
    assert "line" not in refusal(BadRow("a.csv", 4, "it is empty."))
    unforeseen = refusal(KeyError("my secret"))
    assert unforeseen["code"] == "failed" and "secret" not in unforeseen["error"]
