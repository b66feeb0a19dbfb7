from dataclasses import replace
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from core.attributes.discriminator import Discriminator
from core.attributes.taste import liking
from core.base.errors import InkfillError
from core.files.edits import AcceptRequest
from core.store.choices import Choice
from core.workshop import comparisons
from core.workshop.workshop import ENOUGH_NEW
from tests.core.workshop.conftest import PLAIN, SUBJECTS, hashed

LIKED = ["misty", "salty", "hazel"]
OTHERS = ["rocky", "windy", "sunny", "empty", "chill", "quiet", "vivid", "sharp", "plump"]
READER = SimpleNamespace(texts=hashed)


def accept(store, fill, unmodified, steered, further=(), dismissed=(), draft="It was ___.", source=None):
    def column(fills):
        return [{"text": "", "fills": [each], "relevance": None, "fluency": 0} for each in fills]

    start, alternatives = draft.index("___"), {"unmodified": unmodified, "steered": [*steered, *further]}
    result = {
        "draft": draft,
        "blanks": [{"start": start, "end": start + 3, "kind": "phrase", "alternatives": alternatives}],
        "unmodified": column(unmodified),
        "steered": column(steered),
        "settings": {"options": {"0": {"dismissed": list(dismissed)}}},
    } | {"notes": [], "seed": 1, "seconds": 1, "versions": {}}
    source = source or ("unmodified" if fill in unmodified else "steered")
    request = AcceptRequest(draft=draft, fills=[fill], attributes=["place:sea"], source=source, result=result)
    return store.edits.add("writer", request)


def choose(store, writer, count=100, seed=0, dismissing=False):
    """Each time, one of the six suggestions has a liked word."""
    random, ids = Random(seed), []
    for _ in range(count):
        adjectives = [random.choice(LIKED), *random.sample(OTHERS, 5)]
        fills = random.sample([f"{each} {random.choice(SUBJECTS['sea'].split())}" for each in adjectives], 6)
        fill, draft = writer(fills, random), f"The {' '.join(random.sample(PLAIN.split(), 2))} ___."
        if dismissing:
            ids.append(accept(store, fill, [], [fill], dismissed=set(fills) - {fill}, draft=draft))
        else:
            ids.append(accept(store, fill, fills[:3], fills[3:], draft=draft))
    return ids


def tasteful(fills, random):
    return next(fill for fill in fills if fill.split()[0] in LIKED)


def likings(library, label="sea", relevance=1.0):
    fills = [f"{word} gull" for word in LIKED + OTHERS]
    return liking(library.target([f"place:{label}"]), fills, np.full(len(fills), relevance), READER)


@pytest.fixture(autouse=True)
def place(workshop, rows):
    workshop.create("place", rows)


def test_a_comparison_holds_what_the_writer_saw(store, workshop):
    accept(store, "e", ["a", "b"], ["b", "c"], further=["d", "e", "unseen"], dismissed=["x"])
    accept(store, "mine", [], ["a"], further=["unseen"], source="edited")
    accept(store, "only", [], ["only"])
    own, deep = comparisons.gather(store, "place")
    assert (own.fills, own.places) == (["mine", "a"], [[], [("steered", 0)]])
    assert deep.fills == ["e", "a", "b", "c", "d", "x"]
    assert deep.places[:3] == [[("steered", 3)], [("unmodified", 0)], [("unmodified", 1), ("steered", 0)]]
    assert comparisons.gather(store, "sentiment") == []
    workshop.exclude("place", f"{deep.edit}.1")
    assert comparisons.gather(store, "place") == [own]


@pytest.mark.parametrize("dismissing", [False, True])
def test_a_taste_is_learnt_rolled_back_and_forgotten_with_its_edits(store, workshop, own_library, dismissing):
    edits = choose(store, tasteful, 60, dismissing=dismissing)
    outcome = workshop.retrain("place")
    assert (outcome.version, workshop.describe("place").taste) == (2, True)
    assert outcome.choices.before < 0.4 < 0.8 < outcome.choices.after
    for label in ("sea", "farm"):
        assert likings(own_library, label)[:3].min() > likings(own_library, label)[3:].max()
    assert not likings(own_library, relevance=0).any()
    assert not workshop.retrain("place").accepted
    assert workshop.import_file(workshop.export("place"), "copy").taste

    workshop.rollback("place")
    assert not likings(own_library).any()
    workshop.rollback("place", 2)
    for edit in edits:
        store.edits.delete(None, edit)
    assert "is dropped" in workshop.retrain("place").reason
    assert not likings(own_library).any()


def test_a_writer_who_chooses_at_random_changes_nothing_until_the_owner_gives_labels(store, workshop):
    choose(store, lambda fills, random: random.choice(fills))
    outcome = workshop.retrain("place")
    assert (outcome.accepted, outcome.version) == (False, 1)
    assert "look random" in outcome.reason
    workshop.relabel("place", workshop.lessons("place")[0].id, "sea")
    assert workshop.retrain("place").accepted
    assert not workshop.describe("place").taste


def test_always_taking_the_first_suggestion_teaches_labels_but_no_taste(store, workshop):
    choose(store, lambda fills, random: fills[3])
    assert workshop.retrain("place").accepted
    assert not workshop.describe("place").taste


def test_a_file_with_a_broken_taste_is_refused(own_library):
    live = own_library.live("place")[0]
    for taste in ([1.0], [np.nan] * 771):
        with pytest.raises(InkfillError, match="damaged"):
            Discriminator.from_bytes(replace(live, taste=taste).to_bytes())


def test_retraining_is_offered_when_enough_is_new_and_not_again_after_a_refusal(store, workshop):
    def add(key, outcome):
        choice = Choice(outcome=outcome, unmodified=3, steered=3, model="t5", versions={"place": 1, "gone": 1})
        store.choices.add("writer", key, choice)

    for number in range(ENOUGH_NEW - 1):
        add(str(number), "accepted")
    add("0", "accepted")
    add("a pass", "passed")
    assert workshop.due() == {}
    add("the last", "edited")
    assert workshop.due() == {"place": ENOUGH_NEW}
    assert not workshop.retrain("place").accepted
    assert workshop.due() == {}
