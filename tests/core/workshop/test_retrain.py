from unittest.mock import patch

import pytest

from core.attributes.library import Library
from core.base.errors import InkfillError
from core.files.edits import AcceptRequest
from core.text.draft import find_blanks
from core.workshop.lessons import gather

NEW_WORDS = {"sea": "kelp reef brine dinghy", "farm": "silo barley goat orchard", "city": "tram kiosk plaza neon"}


def accept(store, draft="It was ___.", fills=("grim",), asked=("sentiment:negative",), source="steered", **more):
    offered, settings = more.pop("offered", None), more.pop("settings", {})
    if offered:
        alternatives = dict(zip(("unmodified", "steered"), offered, strict=True))
        blanks = [
            {"start": b.start, "end": b.end, "kind": b.kind, "alternatives": alternatives} for b in find_blanks(draft)
        ]
        empty = {"unmodified": [], "steered": [], "notes": [], "seed": 1, "seconds": 1, "versions": {}}
        more["result"] = {"draft": draft, "blanks": blanks, "settings": settings} | empty
    return store.edits.add("writer", AcceptRequest(draft=draft, fills=fills, attributes=asked, source=source, **more))


def teach(store, write, labels=NEW_WORDS, seed=1):
    for label, vocabulary in zip(labels, NEW_WORDS.values(), strict=True):
        for text in write(vocabulary, 12, seed):
            accept(store, "The ___", [text.removeprefix("The ")], [f"place:{label}"])


@pytest.mark.parametrize(
    ("edit", "label"),
    [
        ({}, "negative"),
        ({"asked": ["Sentiment:Very Negative=2", "formality:formal"]}, "very-negative"),
        ({"source": "unmodified"}, None),
        ({"asked": ["sentiment:negative=-1"]}, None),
        ({"asked": ["sentiment:negative", "sentiment:neutral"]}, None),
        ({"asked": ["sentiment:gloomy"]}, None),
        ({"offered": (["fine"], ["grim"])}, "negative"),
        ({"offered": (["grim"], ["grim"])}, None),
        ({"offered": (["fine"], ["grim"]), "settings": {"relevance": 0}}, None),
        ({"offered": (["fine", "grim"], ["dire"]), "source": "edited"}, None),
        ({"offered": (["fine"], ["dire"]), "source": "edited"}, "negative"),
        ({"source": "edited", "text": "It was not grim."}, None),
        ({"draft": "It was [phrase | sentiment:neutral]."}, "neutral"),
        ({"offered": ([], ["grim"]), "settings": {"options": {"0": {"attributes": ["sentiment:neutral"]}}}}, "neutral"),
        ({"offered": ([], ["grim"]), "settings": {"options": 3}}, "negative"),
    ],
)
def test_which_edits_count(store, edit, label):
    accept(store, **edit)
    (lesson,) = gather(store, "sentiment", ["very-negative", "negative", "neutral"])
    assert (lesson.text, lesson.label) == ("It was grim.", label)


def test_a_lesson_is_a_sentence_and_the_owner_has_the_last_word(store, workshop):
    first = accept(store, "We came. The ___ was ___. We left. It rained ___.", ["old inn", "grim", "hard"])
    second = accept(store, "It rained ___.", ["hard"])
    assert store.lessons.offer("sentiment", "study one", [("Fine.", "positive")] * 2) == 1

    def labels():
        return {lesson.id: (lesson.text, lesson.label) for lesson in workshop.lessons("sentiment")}

    assert labels() == {
        "offer.1": ("Fine.", "positive"),
        f"{second}.1": ("It rained hard.", "negative"),
        f"{first}.1": ("The old inn was grim.", "negative"),
        f"{first}.3": ("It rained hard.", None),
    }
    workshop.relabel("sentiment", f"{first}.3", "Neutral")
    workshop.exclude("sentiment", "offer.1")
    workshop.exclude("sentiment", f"{first}.1")
    assert [label for _, label in labels().values()] == [None, None, None, "neutral"]
    workshop.reset("sentiment", "offer.1")
    store.edits.delete(None, first)
    assert [label for _, label in labels().values()] == ["positive", "negative"]
    assert store.lessons.verdicts("sentiment") == {}
    for lesson in (f"{first}.1", f"{second}.2", "offer.9", "x"):
        with pytest.raises(InkfillError, match="no e|no longer"):
            workshop.exclude("sentiment", lesson)


def test_retraining_learns_keeps_versions_and_reaches_other_processes(store, workshop, rows, write):
    workshop.create("place", rows)
    server = Library(store)
    assert "too few examples" in workshop.retrain("place").reason
    assert "kelp" not in server.target(["place:sea"]).word_scores()
    teach(store, write)
    outcome = workshop.retrain("place")
    assert (outcome.accepted, outcome.version, outcome.lessons) == (True, 2, 36)
    assert outcome.new.after > outcome.new.before + 0.2
    assert outcome.old.after >= outcome.old.before
    assert server.target(["place:sea"]).word_scores()["kelp"] > 0.5
    assert "already learnt" in workshop.retrain("place").reason

    for lesson in workshop.lessons("place"):
        if "kelp" in lesson.text:
            workshop.exclude("place", lesson.id)
    assert workshop.retrain("place").version == 3
    assert "kelp" not in server.target(["place:sea"]).word_scores()
    assert [workshop.rollback("place"), workshop.rollback("place"), server.live("place")[1]] == [2, 1, 1]
    with pytest.raises(InkfillError, match="nothing to roll back"):
        workshop.rollback("place")
    assert [(each.version, each.live) for each in workshop.versions("place")] == [(3, False), (2, False), (1, True)]


@pytest.mark.parametrize("wrong", ["swapped", "random"])
def test_wrong_labels_are_refused(store, workshop, rows, wrong):
    workshop.create("place", rows[::2] + rows[1::4])
    for place, row in enumerate(rows[3::4]):
        label = {"sea": "farm", "farm": "city", "city": "sea"}[row.label]
        accept(
            store,
            "The ___",
            [row.text.removeprefix("The ")],
            [f"place:{label if wrong == 'swapped' else list(NEW_WORDS)[place % 3]}"],
        )
    outcome = workshop.retrain("place")
    assert (outcome.accepted, outcome.version, len(workshop.versions("place"))) == (False, 1, 1)


def test_a_failure_at_the_last_step_leaves_the_old_version_live(store, workshop, rows, write):
    workshop.create("place", rows)
    teach(store, write)
    with patch("sqlalchemy.orm.Session.merge", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        workshop.retrain("place")
    assert [(each.version, each.live) for each in workshop.versions("place")] == [(1, True)]


@pytest.mark.parametrize("way", ["examples", "voice"])
def test_accuracy_is_measured_on_the_same_examples_after_retraining(store, workshop, rows, write, way):
    if way == "voice":
        before = workshop.create_voice("place", [" ".join(row.text for row in rows)])
        teach(store, write, ["like"] * 3)
    else:
        before = workshop.create("place", rows)
        teach(store, write)
    assert workshop.retrain("place").accepted
    after = workshop.describe("place")
    assert [sum(row) for row in after.confusion] == [sum(row) for row in before.confusion]
    assert after.accuracy == pytest.approx(before.accuracy, abs=0.05)


def test_verdicts_outlast_an_export_a_delete_and_an_import(store, workshop, rows, write):
    workshop.create("place", rows)
    teach(store, write)
    store.lessons.offer("place", "study one", [("A calm sea.", "sea")])
    offered, first, second, *_ = workshop.lessons("place")
    workshop.relabel("place", offered.id, "farm")
    workshop.relabel("place", first.id, "farm")
    workshop.exclude("place", second.id)
    reviewed, exported = workshop.lessons("place"), workshop.export("place")
    workshop.delete("place")
    workshop.import_file(exported)
    assert workshop.lessons("place") == reviewed
