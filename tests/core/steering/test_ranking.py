"""The ranking, on fills and scores that are written out here."""

import numpy as np
import pytest

from core.attributes.target import Aim, Target
from core.decoding.proposer import Fit, Proposal
from core.decoding.windows import OpenBlank
from core.infillers.profile import SPAN_MODEL
from core.steering.ranking import Ranker, WindowCandidate, choose
from core.steering.sliders import Sliders

UNMODIFIED = Sliders()


def ranked(fills, draft="The room was ___.", kind="phrase", sliders=UNMODIFIED, reader=None, **options):
    """`fills` maps each text to its log-probability, or to None where the model gives no scores."""
    sides = [tuple(draft.split("___"))]
    ranker = Ranker(OpenBlank(0, kind, **options), [WindowCandidate(0)], sides, sliders, SPAN_MODEL, reader)
    ranker.add([Proposal(0, text, None if score is None else Fit(score, 2)) for text, score in fills.items()])
    return ranker


def order(*arguments, **options):
    return [each.fills[-1] for each in ranked(*arguments, **options).ranked]


def test_the_likelier_fill_comes_first():
    assert order({"cold": -5.0, "small": -3.0}) == ["small", "cold"]


def test_a_longer_fill_is_allowed_for_its_words():
    assert order({"cold": -3.0, "cold and damp": -5.0}) == ["cold and damp", "cold"]


def test_a_fill_that_echoes_its_sentence_loses():
    assert order({"a room": -3.0, "a cellar": -4.0}) == ["a cellar", "a room"]


def test_a_sentence_that_retells_its_neighbour_loses():
    fills = {"Tom locked the shop again.": -6.0, "A fox crossed his path.": -7.0}
    assert order(fills, "Tom locked the shop. ___ He went home.", "sentence")[0] == "A fox crossed his path."


def test_fills_without_scores_are_ranked_by_their_text():
    assert order({"a room": None, "a cellar": None}) == ["a cellar", "a room"]


def test_a_fill_counts_once_in_any_letter_case():
    assert order({"cold": -3.0, "Cold": -1.0}) == ["cold"]


class OneWordReader:
    """Reads any fill with "zork" in it as negative, and all others as positive."""

    def __init__(self, discriminator):
        self._negative = np.linalg.pinv(discriminator.weight) @ (10.0 * discriminator.meets("negative") - 5)

    def fills(self, marked):
        features = np.array([self._negative * (1 if "zork" in fill else -1) for _, fill, _ in marked])
        return features, features


@pytest.fixture
def steering(library):
    discriminator, version = library.live("sentiment")
    return {"target": Target((Aim(discriminator, version, "negative", 1.0),)), "reader": OneWordReader(discriminator)}


@pytest.mark.parametrize(
    ("relevance", "fluency", "first"), [(0.05, 0.5, "blip"), (0.6, 0.5, "zork"), (0.3, 0, "zork"), (0.3, 1, "blip")]
)
def test_the_sliders_weigh_the_discriminator_against_fit(steering, relevance, fluency, first):
    assert order({"blip": -2.0, "zork": -9.0}, sliders=Sliders(relevance, fluency), **steering)[0] == first


def test_it_knows_when_every_fill_misses_the_target(steering):
    assert ranked({"blip": -2.0}, sliders=Sliders(0.6, 0.5), **steering).off_target
    assert not ranked({"blip": -2.0, "zork": -9.0}, sliders=Sliders(0.6, 0.5), **steering).off_target


def test_the_chosen_candidates_differ():
    scores = {"very cold": 0.0, "so cold": -0.5, "tiny": -1.0}
    candidates = [WindowCandidate(0, (fill,), score) for fill, score in scores.items()]
    assert [each.fills[0] for each in choose(candidates, 2, variety=2.0)] == ["very cold", "tiny"]
    assert [each.fills[0] for each in choose(candidates, 2, variety=0.0)] == ["very cold", "so cold"]


def test_a_fill_that_changes_only_punctuation_or_capitals_is_chosen_last():
    scores = {"You lost them!": 0.0, "You lost them?": -0.1, "you lost them": -0.2, "Where are they?": -50.0}
    ranked = [WindowCandidate(0, (fill,), score) for fill, score in scores.items()]
    assert [each.fills[0] for each in choose(ranked, 3, 2.0)] == ["You lost them!", "Where are they?", "You lost them?"]
