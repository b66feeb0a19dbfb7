"""From answers to a blind sheet to counts, and the fit of the careful model's ranking."""

import json
from pathlib import Path

import pytest

from core.base.errors import InkfillError
from core.base.schema import FillResult
from core.evaluation import ranking
from core.evaluation.keep_rate import Answer, Case, Label, answer, blind_sheet, count
from core.evaluation.references import read_json_rows
from core.steering.fitted_ranking import fitted

DRAFT = "Ann has the key, so ask ___."
LABELLED = Path(ranking.__file__).parent / "requests" / "tuning-labelled.jsonl.gz"


def answered(unmodified, steered):
    def column(fills):
        return [{"text": DRAFT.replace("___", each), "fills": [each], "relevance": 0, "fluency": 0} for each in fills]

    blank = {"start": 24, "end": 27, "kind": "phrase", "alternatives": {"unmodified": [], "steered": []}}
    rest = {"notes": [], "seed": 0, "seconds": 0, "settings": {}, "versions": {}}
    result = FillResult(draft=DRAFT, blanks=[blank], unmodified=column(unmodified), steered=column(steered), **rest)
    return Answer(group="fact", request={"draft": DRAFT, "attributes": ["a:b"]}, expect=["ann"], result=result)


def labels(systems, *keepers):
    (row,) = blind_sheet(systems)
    kept = [f"[[{each}]]." for each in keepers]
    return {each["id"]: Label(id=each["id"], keep=each["text"].endswith(tuple(kept))) for each in row["candidates"]}


def test_the_sheet_does_not_tell_which_system_wrote_what():
    first, second = [answered(["me"], ["Ann", "Bo"])], [answered(["Bo"], ["Cy"])]
    (row,) = blind_sheet([first, second])
    assert [row] == list(blind_sheet([second, first]))
    assert sorted(each["text"][24:] for each in row["candidates"]) == ["[[Ann]].", "[[Bo]].", "[[Cy]].", "[[me]]."]


def test_systems_that_answered_different_requests_are_refused():
    given = answered(["me"], ["Ann"])
    for other in ([], [given, given], [given.model_copy(update={"request": {"draft": "Ask ___."}})]):
        for systems in ([[given], other], [other, [given]]):
            with pytest.raises(InkfillError, match="the same requests"):
                list(blind_sheet(systems))


def test_the_first_candidate_is_the_steered_one_and_a_refusal_is_a_miss():
    given = answered(["Ann"], ["Bo", "Ann"])
    figures = count([given, given.model_copy(update={"result": None})], labels([[given]], "Ann")).figures
    assert figures["fact: first kept"] == figures["fact: first holds what was expected"] == "0 of 2"
    assert figures["fact: any of three kept"] == figures["fills with an attribute: unmodified first kept"] == "1 of 2"


def test_a_candidate_without_a_label_is_an_error():
    with pytest.raises(InkfillError, match="has no label"):
        count([answered(["Ann"], [])], {})


def test_a_refused_request_has_no_result(tiny_engine, tiny):
    cases = [Case(group="phrase", request={"draft": draft}) for draft in ("The ___ sat.", "No blank.")]
    assert [each.result is None for each in answer(tiny_engine, cases, tiny)] == [False, True]


def test_the_shipped_weights_are_those_that_the_labelled_fills_give():
    weights, _ = ranking.fit(read_json_rows(LABELLED, ranking.Labelled))
    assert weights.keys() == fitted().keys()
    for task, own in weights.items():
        assert own == pytest.approx(fitted()[task], abs=0.05)


def test_collected_fills_can_be_labelled_and_read_back(tiny_engine, folders):
    rows = ranking.collect(tiny_engine, [Case(group="phrase", request={"draft": "A [word] ran."})], folders["lm"], 7)
    read = [ranking.Labelled.model_validate_json(json.dumps(row | {"keep": True})) for row in rows]
    assert {(each.case, each.evidence.task, each.evidence.after) for each in read} == {("0-7", "phrase", " ran.")}
