"""Assignment, answers and the owner's changes."""

from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from core.base.errors import InkfillError
from core.store import study_rating
from core.store.models import Base, now
from core.studies import limits
from core.studies.prolific import Prolific
from core.studies.raters import conduct
from core.studies.records import LOSS, WIN, Output
from tests.core.studies.making import Sitter, asked_for, create, outputs

TOKEN = "0" * 32


@pytest.fixture
def wait(monkeypatch):
    """Moves the raters' clock on."""
    ahead = [timedelta()]
    monkeypatch.setattr(study_rating, "now", lambda: now() + sum(ahead, timedelta()))
    return lambda **time: ahead.append(timedelta(**time))


def judgements(store):
    return [rating for rating in store.studies.snapshot("pilot").ratings if rating.criterion == "fluency"]


def test_every_text_reaches_its_target_with_systems_balanced_by_rater_and_position(store):
    study = create(store, outputs(items=8), target=2, cap=4)
    for number in range(8):
        Sitter(store, study, f"r{number}").rate_all()
    with pytest.raises(InkfillError, match="all the raters"):
        Sitter(store, study, "late")
    given = judgements(store)
    assert list(Counter(rating.unit for rating in given).values()) == [2] * 16
    assert set(Counter((rating.rater, rating.unit.system) for rating in given).values()) == {2}
    assert set(Counter((rating.position, rating.unit.system) for rating in given).values()) == {4}
    assert len(store.studies.snapshot("pilot").raters) == 8


@pytest.mark.sqlite_only
def test_a_rater_meets_an_item_again_only_after_the_others(store):
    Sitter(store, create(store), "a").rate_all()
    assert len({rating.unit.item for rating in judgements(store)[:4]}) == 4


def test_sides_are_balanced_and_an_answer_is_stored_for_the_system(store):
    study = create(store, design="preference", target=3)
    for name in "abc":
        Sitter(store, study, name).rate_all(lambda texts: 1 if texts[0].endswith("0") else 3)  # walrus, on either side
    given = judgements(store)
    assert {rating.value for rating in given} == {WIN}
    assert Counter(rating.swapped for rating in given) == {True: 6, False: 6}
    assert set(Counter((rating.unit, rating.swapped) for rating in given).values()) == {1, 2}


@pytest.mark.sqlite_only
def test_going_back_shows_the_side_that_was_chosen(store):
    study = create(store, outputs(items=1), design="preference")
    for name in "ab":
        sitter = Sitter(store, study, name)
        sitter.answer(1)
        assert set(sitter.look(1)["choices"].values()) == {1}
    assert [rating.value for rating in judgements(store)] == [WIN, LOSS]


def test_a_repeat_stores_nothing_and_a_correction_replaces(store):
    sitter = Sitter(store, create(store), "a")
    first = sitter.item
    assert sitter.answer(2, first) == sitter.answer(2, first)
    assert sitter.answer(5, sitter.look(1))["position"] == 2
    with pytest.raises(InkfillError, match="changed in another tab"):
        sitter.answer(2, first)  # a late copy of the first answer
    assert [(rating.value, rating.corrections) for rating in store.studies.snapshot("pilot").ratings] == [(5, 1)] * 2


@pytest.mark.parametrize("choices", [{}, {"fluency": 3}, {"fluency": 6, "relevance": 3}, {"fluency": 3, "wit": 3}])
@pytest.mark.sqlite_only
def test_answers_must_fit_the_questions(store, choices):
    sitter = Sitter(store, create(store), "a")
    with pytest.raises(InkfillError, match="every question"):
        sitter.desk.answer(sitter.link, sitter.token, 1, 0, choices)


@pytest.mark.sqlite_only
def test_relevance_is_asked_only_where_there_is_an_attribute(store):
    study = create(store, [Output("1", "a", "One.", "sentiment:very-negative"), Output("2", "a", "Two.")])
    sitter = Sitter(store, study, "a")
    shown = {item["texts"][0]: (item["attribute"], item["criteria"]) for item in (sitter.item, sitter.answer(3))}
    assert shown == {"One.": ("sentiment: very-negative", ["fluency", "relevance"]), "Two.": ("", ["fluency"])}


@pytest.mark.sqlite_only
def test_the_code_comes_only_at_the_end_and_then_answers_are_final(store):
    sitter = Sitter(store, create(store, cap=2, code="C0DE"), "a")
    first = sitter.item
    with pytest.raises(InkfillError, match="still a text"):
        sitter.desk.finish(sitter.link, sitter.token)
    assert "C0DE" not in f"{sitter.view}{sitter.desk.about(sitter.link)}"
    assert sitter.rate_all() == sitter.desk.view(sitter.link, sitter.token, 1) == {"rater": "a", "code": "C0DE"}
    with pytest.raises(InkfillError, match="finished"):
        sitter.answer(1, first | {"revision": 1})


def test_an_abandoned_text_goes_to_another_and_a_late_answer_is_still_kept(store, wait):
    study = create(store, outputs(1, 1), target=1)
    slow = Sitter(store, study, "slow")
    with pytest.raises(InkfillError, match="all the raters"):
        Sitter(store, study, "next")
    wait(minutes=16)
    Sitter(store, study, "next").rate_all()
    slow.answer(5)
    assert sorted(rating.value for rating in judgements(store)) == [3, 5]


def test_coming_back_when_all_is_taken_ends_the_rater_s_list(store, wait):
    study = create(store, outputs(3, 1), target=1)
    other, away = Sitter(store, study, "other"), Sitter(store, study, "away")
    stale = away.answer(3)
    wait(minutes=20)
    assert other.answer(3)["texts"] == stale["texts"]
    assert away.look() is None and away.view["total"] == 1
    with pytest.raises(InkfillError, match="no longer yours"):
        away.answer(3, stale)


@pytest.mark.sqlite_only
def test_coming_back_to_a_text_that_filled_up_gives_another(store, wait):
    study = create(store, outputs(2, 1), target=1)
    away = Sitter(store, study, "away")
    stale = away.item
    wait(minutes=20)
    takers = {name: Sitter(store, study, name) for name in "xy"}
    store.studies.exclude("pilot", [name for name, each in takers.items() if each.item["texts"] != stale["texts"]])
    assert away.look()["texts"] != stale["texts"]
    with pytest.raises(InkfillError, match="changed in another tab"):
        away.answer(3, stale)  # it was meant for the earlier text


def test_an_id_resumes_only_with_its_token_or_its_prolific_session(store):
    study, desk = create(store), store.studies.rating
    plain, paid = Sitter(store, study, "Ann"), Sitter(store, study, "5f3c", Prolific("study", "session"))
    paid.answer(3)
    assert desk.join(study.link, "ann", plain.token)["rater"] == "Ann"
    assert Sitter(store, study, "5f3c", Prolific("study", "session")).item["position"] == 2
    for name, prolific in (("ann", None), ("Ann", Prolific("", "")), ("5f3c", None), ("5f3c", Prolific("study", "x"))):
        with pytest.raises(InkfillError, match="already joined"):
            desk.join(study.link, name, TOKEN, prolific)
    with pytest.raises(InkfillError, match="belongs to another"):
        desk.join(study.link, "Bo", plain.token)
    with pytest.raises(InkfillError, match="does not know you"):
        desk.view(create(store, name="other").link, plain.token)


@pytest.mark.sqlite_only
def test_raters_are_limited(store, monkeypatch):
    monkeypatch.setattr(limits, "RATERS", 1)
    study = create(store)
    Sitter(store, study, "a")
    with pytest.raises(InkfillError, match="all the raters"):
        Sitter(store, study, "b")


@pytest.mark.parametrize("design", ["ratings", "preference"])
@pytest.mark.sqlite_only
def test_checks_and_timing_flag_raters_and_keep_their_answers(store, wait, design):
    study = create(store, outputs(10), design=design, checks=2, cap=10, min_seconds=60)
    careful = Sitter(store, study, "careful")
    assert careful.view["total"] == 12
    while careful.item:
        wait(seconds=90)
        careful.answer(asked_for(careful.item) or 1 + careful.item["position"] % 2)
    Sitter(store, study, "idle").rate_all(lambda _: 3 if design == "ratings" else 2, attentive=False)
    good, bad = conduct(store.studies.snapshot("pilot")).values()
    assert (good.flags, good.rater.checks_passed, good.answered) == ([], 2, 10) and good.median_seconds >= 90
    assert (bad.flags, bad.rater.checks_failed, bad.answered) == (["failed-check", "fast", "same-answer"], 2, 10)


def test_excluding_a_rater_frees_their_texts_and_can_be_undone(store):
    study = create(store, outputs(1), target=1)
    Sitter(store, study, "Trial").rate_all()
    store.studies.exclude("PILOT", ["trial"])
    assert store.studies.list()[0].answered == 0
    Sitter(store, study, "real").rate_all()
    store.studies.exclude("pilot", [store.studies.snapshot("pilot").raters[0].pseudonym], False)
    [listed] = store.studies.list()
    assert listed.answered + listed.extra == len(judgements(store)) == 4


def test_closing_turns_new_raters_away_and_lets_the_others_finish(store):
    assert not store.studies.any_open()
    study = create(store)
    sitter = Sitter(store, study, "a")
    assert store.studies.any_open()
    store.studies.set_open("pilot", False)
    assert not store.studies.any_open()
    with pytest.raises(InkfillError, match="closed"):
        Sitter(store, study, "b")
    assert sitter.rate_all()["code"] == study.plan.code and len(judgements(store)) == 1


def test_settings_change_but_not_the_design_or_what_raters_have_read(store):
    study = create(store, outputs(1), target=1)
    assert store.studies.adjust("pilot", {"consent": "Ours."}).plan.consent == "Ours."
    Sitter(store, study, "a").rate_all()
    for changes, cause in (({"consent": "New."}, "have read"), ({"simulated": True}, "cannot"), ({"cap": 0}, "cap")):
        with pytest.raises(InkfillError, match=cause):
            store.studies.adjust("pilot", changes)
    store.studies.adjust("pilot", {"target": 2, "code": "NEW", "consent": "Ours."})
    assert Sitter(store, study, "b").rate_all()["code"] == "NEW"


def test_a_name_is_used_once_and_deleting_leaves_no_row(store):
    Sitter(store, create(store), "a").answer(3)
    with pytest.raises(InkfillError, match="already a study"):
        create(store, name=" Pilot ")
    store.studies.delete("pilot")
    tables = [table for name, table in Base.metadata.tables.items() if name.startswith("stud")]
    with store._database.read() as session:
        assert [session.scalar(select(func.count()).select_from(table)) for table in tables] == [0] * 6
