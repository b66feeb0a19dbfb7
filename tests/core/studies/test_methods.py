"""The methods paragraph and the notes say what happened, and nothing else."""

from dataclasses import replace

import pytest

from core.base.errors import InkfillError
from core.studies.drafts import Batch, Recipe
from core.studies.plan import Plan
from core.studies.records import Output
from tests.app.fake_engine import FakeEngine
from tests.core.studies.making import Sitter, add, create, outputs, report


def filled(*systems, drafts=b"It was ___.\nIt is ___."):
    recipe = Recipe(systems=list(systems), attribute="sentiment:negative", seed=7)
    batch = Batch(drafts, "drafts.txt", recipe, Plan())
    list(batch.run(FakeEngine().fill, None))
    return batch.outputs


@pytest.mark.parametrize(
    ("answers", "claim"),
    [
        ([4], "Each pair was shown in one order only, and a pair's first-named system was text A in 2 of 4"),
        ([4, 1], "Raters saw 1 of the 4 pairs in both orders"),
        ([4, 4], "Each pair was shown both ways round, and a pair's first-named system was text A in 4 of 8"),
    ],
)
def test_sides_are_reported_as_they_fell(store, answers, claim):
    study = create(store, design="preference")
    for number, count in enumerate(answers):
        sitter = Sitter(store, study, f"r{number}")
        for _ in range(count):
            sitter.answer(1)
    assert claim in report(store).methods


def test_one_answer_claims_no_order_check_interval_test_or_agreement(store):
    Sitter(store, create(store, filled("t5", "other"), checks=2), "a").answer(3)
    made = report(store)
    [system] = made.as_json()["means"]["fluency"]
    assert not [word for word in ("order", "check", "interval", "test", "alpha", "practice") if word in made.methods]
    assert f"The texts of {system} (fake; relevance 0.6; fluency 0.5) were" in made.methods
    assert "3 other texts, with no judgement" in made.methods and "1 rater who had not finished" in made.methods


def test_sliders_are_given_for_each_system_that_used_them(store):
    Sitter(store, create(store, filled("t5@relevance=0.9", "t5:unmodified")), "a").rate_all()
    assert (
        "t5:guided@relevance=0.9 (fake; relevance 0.9; fluency 0.5) and t5:unmodified (fake; not steered) were "
        "Inkfill's first candidates, made with one seed an item (7 to 8)"
    ) in report(store).methods


def test_a_criterion_of_some_texts_and_wording_that_names_a_system_are_not_passed_over(store):
    texts = [Output("1", "walrus", "One.", "sentiment:negative"), Output("2", "walrus", "Two.")]
    for name, title in (("blind", ""), ("named", "Is walrus good?")):
        Sitter(store, create(store, texts, name, title=title), "a").rate_all()
        assert "on fluency and relevance (for 1 of them)" in report(store, name).methods
        assert ("without the names of the systems" in report(store, name).methods) == (name == "blind")


def test_imported_raters_are_given_no_procedure(store):
    add(store, "item,system,rater,criterion,rating,flags\n1,a,ann,wit,2,fast\n2,a,ann,wit,4,fast\n")
    paragraph = report(store).methods
    assert "keeps 1 flagged rater" in paragraph and "clustered by item, with" in paragraph
    assert not [word for word in ("consent", "median", "randomised", "names") if word in paragraph]


def test_a_report_without_results_says_why(store):
    study = create(store, outputs(2), checks=1)
    assert report(store).notes == ["No rater has answered yet."]
    Sitter(store, study, "idle").rate_all(attentive=False)
    assert "is flagged" in report(store, without_flagged=True).notes[0]
    store.studies.exclude("pilot", ["idle"])
    assert "is excluded" in report(store).notes[0]


def test_a_stored_study_that_steered_to_one_attribute_and_showed_another_is_pointed_out(store):
    texts = filled("t5", drafts=b"It was [word|sentiment:positive].")
    create(store, texts)
    create(store, [replace(output, attribute="sentiment:negative") for output in texts], "older")
    assert ["do not measure steering" in report(store, name).notes[-1] for name in ("pilot", "older")] == [False, True]


def test_a_draft_that_one_system_cannot_fill_is_left_out_for_all_and_named(store):
    def fill(request):
        if request.model == "other" and "odd" in request.draft:
            raise InkfillError("Nothing fits blank 1.", "nothing-fits")
        return FakeEngine().fill(request)

    def made(drafts):
        batch = Batch(drafts, "drafts.txt", Recipe(systems=["t5", "other"], attribute="sentiment:negative"), Plan())
        assert list(batch.run(fill, None))[-1] == len(batch)
        return batch.outputs

    texts = made(b"An odd ___.\nIt is ___.\nIt was ___.")
    assert [output.item for output in texts] == ["2", "2", "3", "3"]
    study = create(store, texts)
    assert any("other:guided could not fill item 1: Nothing fits" in note for note in report(store).notes)
    Sitter(store, study, "a").rate_all()
    assert "We left out 1 further draft that a system could not fill." in report(store).methods
    with pytest.raises(InkfillError, match="No draft could be filled by every system. other:guided could not"):
        made(b"An odd ___.")


def test_a_chat_model_is_a_system_and_steering_that_the_guard_withheld_is_not_claimed(store, engine, folders):
    drafts = b"draft,task\nThe cat was ___.,fill\nThe women are ___.,fill\nThe dog was good.,rewrite\n"
    systems = [folders["lm"], f"{folders['lm']}:unmodified"]
    batch = Batch(drafts, "drafts.csv", Recipe(systems=systems, attribute="sentiment:negative"), Plan(design="keep"))
    list(batch.run(engine.fill, engine.rewrite))
    assert len(batch.outputs) == 6 and all(each.text and "___" not in each.text for each in batch.outputs)
    Sitter(store, create(store, batch.outputs, design="keep"), "a").rate_all(lambda texts: 1)
    paragraph = report(store).methods
    assert f"{folders['lm']}:guided (" in paragraph and "withheld by the guard in 1 text)" in paragraph
