"""Raters who return, are screened, or meet a study that is closed or full; and how their work is counted."""

from datetime import timedelta

import pytest

from core.base.errors import InkfillError
from core.store import study_rating
from core.store.models import now
from core.studies import display
from core.studies.plan import Plan
from core.studies.prolific import Prolific
from core.studies.raters import loose_id
from core.studies.report import make_report
from tests.core.studies.making import Sitter, create, outputs

TOKEN = "0" * 32
PAID = Prolific("study", "session")
SCREENING = ["Do you write? | +Daily | +Weekly | Never", "Do you own a boat? | +Yes | +No"]


def report(store):
    return make_report(store.studies.snapshot("pilot"))


def test_spellings_of_an_id_match_but_different_ids_do_not():
    assert {loose_id(each) for each in ("Zoë Lee", "zoe_lee", "ZOE.LEE", "zoelee", "Zoe\u0308-Lee")} == {"zoelee"}
    different = ["1-23", "12-3", "123", "P1", "P01", "a@b.org", "ab.org", "-", "--", "किम", "कीम", "🙂", "🙃"]
    assert len({loose_id(each) for each in different}) == len(different)


def test_another_spelling_of_an_id_never_makes_a_second_rater(store):
    study, desk = create(store), store.studies.rating
    ann = Sitter(store, study, "Ann Lee")
    with pytest.raises(InkfillError, match="already joined"):
        desk.join(study.link, "ann_lee", TOKEN)
    assert desk.join(study.link, "ann_lee", TOKEN, held=[ann.token])["token"] == ann.token
    assert [each["rater"] for each in desk.recognise(study.link, [TOKEN, ann.token])] == ["Ann Lee"]
    assert desk.recognise(study.link, [TOKEN], "Ann Lee", PAID) == []


@pytest.mark.sqlite_only
@pytest.mark.parametrize("takes_the_code", [False, True])
def test_a_rater_goes_on_when_a_closed_study_opens_again(store, takes_the_code):
    study = create(store, outputs(6))
    sitter = Sitter(store, study, "a")
    sitter.answer(3)
    store.studies.set_open("pilot", False)
    assert sitter.answer(3) is None and (sitter.view["answered"], sitter.view["total"]) == (2, 12)
    if takes_the_code:
        assert sitter.desk.finish(sitter.link, sitter.token) == {"rater": "a", "code": study.plan.code}
    store.studies.set_open("pilot", True)
    assert report(store).progress.finished == 0
    assert sitter.look()["position"] == 3
    sitter.rate_all()
    assert (report(store).progress.finished, report(store).progress.answered) == (1, 12)


def test_the_counts_agree_through_excluding_and_counting_again(store):
    study = create(store, outputs(2), target=1)
    first = Sitter(store, study, "first")
    first.answer(3)
    store.studies.exclude("pilot", ["first"])
    Sitter(store, study, "second").rate_all()
    assert display.progress_line(report(store)).startswith("4 of 4 judgements, and 0 under way")
    assert store.studies.list()[0].counted == report(store).progress.raters == 1
    store.studies.exclude("pilot", ["first"], False)
    made, [listed] = report(store), store.studies.list()
    assert display.progress_line(made).startswith("4 of 4 judgements, 1 more beyond the target, and 0 under way")
    assert (listed.answered, listed.extra, listed.counted) == (4, 1, 2)
    assert sum(score.ratings for score in made.results.scores if score.criterion == "fluency") == 5


def test_a_full_study_says_so_before_consent_until_a_reservation_runs_out(store, monkeypatch):
    study, desk = create(store, outputs(1, 1), target=1), store.studies.rating
    assert not desk.about(study.link)["refusal"]
    Sitter(store, study, "slow")
    assert "all the raters" in desk.about(study.link)["refusal"]
    monkeypatch.setattr(study_rating, "now", lambda: now() + timedelta(minutes=16))
    assert not desk.about(study.link)["refusal"]


def test_screening_ends_a_study_for_good_and_takes_no_place(store):
    study = create(store, outputs(1, 1), target=1, screening=SCREENING, code="DONE", screen_out_code="OUT")
    desk = store.studies.rating
    assert desk.about(study.link)["screening"][0] == {
        "prompt": "Do you write?",
        "options": ["Daily", "Weekly", "Never"],
    }
    for choices in ([], [1], [4, 1], [0, 1], [1, 1, 1]):
        with pytest.raises(InkfillError, match="every question"):
            desk.join(study.link, "out", TOKEN, PAID, choices)
    ending = desk.join(study.link, "out", TOKEN, PAID, [3, 1])
    assert ending["redirect"] == "https://app.prolific.com/submissions/complete?cc=OUT"
    assert desk.join(study.link, "out", TOKEN, PAID, [1, 1]) == ending
    assert "DONE" not in f"{desk.view(study.link, TOKEN)}{desk.finish(study.link, TOKEN)}"
    assert "redirect" not in Sitter(store, study, "in", choices=[2, 2]).rate_all()
    made = report(store)
    assert (made.progress.raters, made.progress.screened_out, made.progress.answered) == (1, 1, 1)
    assert "passed 2 screening questions, which ruled out 1 other applicant" in made.methods


@pytest.mark.parametrize("typed", ["Well?", "Well? | +Yes", "Well? | Yes | No", " | +Yes | No", "Well? | + | No"])
def test_a_screening_question_that_cannot_work_is_refused(typed):
    with pytest.raises(InkfillError, match="needs 2 to 12 answers"):
        Plan(screening=[typed])


@pytest.mark.sqlite_only
def test_a_code_may_be_pasted_as_prolific_s_url_and_stays_one_parameter(store):
    study = create(store, outputs(1, 1), code="https://app.prolific.com/submissions/complete?cc=C1A2")
    assert Sitter(store, study, "a", PAID).rate_all()["code"] == "C1A2"
    store.studies.adjust("pilot", {"code": "a&b c"})
    assert Sitter(store, study, "b", PAID).rate_all()["redirect"].endswith("/complete?cc=a%26b+c")


@pytest.mark.sqlite_only
def test_a_faulty_setting_is_named_in_plain_words(store):
    create(store)
    for changes, message in [
        ({"hold_minutes": 0}, "The time after which a text is reassigned must be more than 0."),
        ({"cap": 2.5}, "The cap on texts for one rater must be a whole number."),
        ({"cap": 5001}, "The cap on texts for one rater must be at most 5,000."),
        ({"consent": "x" * 10_001}, "The consent has a text that is over the limit of 10,000 characters."),
        ({"screening": SCREENING}, "The list of screening questions cannot change"),
    ]:
        with pytest.raises(InkfillError, match=message):
            store.studies.adjust("pilot", changes)
