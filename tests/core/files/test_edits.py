import json

import pytest

from core.base.errors import InkfillError
from core.base.schema import validate
from core.files.edits import AcceptRequest, check_accept

DRAFT = "The room was clean."


def result(spans=((13, 18),), draft=DRAFT):
    alternatives = {"unmodified": ["tidy"], "steered": ["damp"]}
    return {
        "draft": draft,
        "blanks": [{"start": a, "end": b, "kind": "phrase", "alternatives": alternatives} for a, b in spans],
        "unmodified": [{"text": "The room was tidy.", "fills": ["tidy"], "relevance": 0.1, "fluency": 0.8}],
        "steered": [{"text": "The room was damp.", "fills": ["damp"], "relevance": 0.9, "fluency": 0.7}],
        "notes": [],
        "seed": 7,
        "seconds": 0.5,
        "settings": {"relevance": 0.6},
        "versions": {"model": "t5"},
    }


def accept(**changes):
    request = {"draft": "The room was ___.", "fills": ["damp"], "source": "steered"} | changes
    return check_accept(validate(AcceptRequest, request))


def test_a_rewrite_uses_the_spans_of_its_result_and_keeps_no_copies_of_the_draft():
    edit = accept(draft=DRAFT, result=result())
    assert (edit.spans, edit.text) == ([(13, 18)], "The room was damp.")
    assert (edit.settings, edit.versions) == ({"relevance": 0.6, "seed": 7}, {"model": "t5"})
    assert edit.shown["steered"] == [{"fills": ["damp"], "relevance": 0.9, "fluency": 0.7}]
    assert "The room" not in json.dumps(edit.shown)


def test_an_edited_accept_may_change_the_whole_text():
    assert accept(source="edited", text="Our room was damp!").text == "Our room was damp!"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fills": ["a", "b"]}, "one fill for each blank"),
        ({"fills": [" "]}, "empty"),
        ({"fills": ["\ud800"]}, "broken character"),
        ({"draft": DRAFT}, "no blank"),
        ({"source": "model"}, "source"),
        ({"text": "Something else."}, 'set source to "edited"'),
        ({"result": result()}, "another draft"),
        ({"draft": DRAFT, "result": result([(13, 99)])}, "outside the draft"),
        ({"draft": DRAFT, "result": result([(4, 12), (9, 18)])}, "overlap"),
        ({"draft": DRAFT, "result": result([]), "fills": []}, "nothing to accept"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InkfillError, match=message):
        accept(**changes)
