import pytest

from core.text.inflection import Reading, inflect, readings
from core.text.relations import are_opposite
from core.text.synonyms import ShapesInPlace, repeats, reverses, synonyms


@pytest.mark.parametrize(
    ("lemma", "part", "form", "word"),
    [
        ("hop", "v", "past", "hopped"),
        ("hope", "v", "past", "hoped"),
        ("visit", "v", "ing", "visiting"),
        ("permit", "v", "ing", "permitting"),
        ("panic", "v", "past", "panicked"),
        ("tie", "v", "ing", "tying"),
        ("carry", "v", "s", "carries"),
        ("undertake", "v", "participle", "undertaken"),
        ("give up", "v", "past", "gave up"),
        ("woman", "n", "s", "women"),
        ("human", "n", "s", "humans"),
        ("crisis", "n", "s", "crises"),
        ("point of view", "n", "s", "points of view"),
        ("happy", "a", "est", "happiest"),
        ("good", "a", "er", "better"),
    ],
)
def test_a_word_is_inflected_and_read_back(lemma, part, form, word):
    assert inflect(lemma, part, form) == word
    assert Reading(lemma, part, form) in readings(word)


def test_a_form_that_english_lacks_is_not_made_up():
    assert inflect("information", "n", "s") is None
    assert inflect("enormous", "a", "er") == "more enormous"


def test_synonyms_have_the_inflection_of_the_word():
    assert "purchased" in [each.text for each in synonyms("bought")[:4]]
    assert {"children", "youngsters"} <= {each.text for each in synonyms("kids")[:8]}
    assert "a large house" in [each.text for each in synonyms("a big house")]
    assert synonyms("zxqv") == synonyms("…") == []


def test_the_fills_that_fit_show_the_part_of_speech():
    as_verb = ShapesInPlace("saw", {"noticed": 0.0, "watched": -1.0, "blade": -18.0})
    assert as_verb.allow("spotted") and not as_verb.allow("blade") and not as_verb.allow("noticing")
    assert ShapesInPlace("saw", {"blade": 0.0, "axe": -1.0, "noticed": -18.0}).allow("knife")


@pytest.mark.parametrize("fill", ["Colour", "colors", "bright color"])
def test_the_original_is_known_in_any_form(fill):
    assert repeats("color", fill) and not repeats("deep color", fill)


def test_an_adverb_repeats_its_adjective():
    assert repeats("quietly", "quiet") and repeats("quiet", "quietly") and not repeats("early", "ear")


@pytest.mark.parametrize(
    ("original", "fill", "expected"),
    [
        ("huge", "tiny", True),
        ("increased", "fell", True),
        ("happy", "not glad", True),
        ("really good", "truly awful", True),
        ("not good", "poor", False),
        ("huge", "vast", False),
    ],
)
def test_reversal(original, fill, expected):
    assert reverses(original, fill) == expected


def test_opposites_are_mutual():
    assert are_opposite("wet", "dry") and are_opposite("dry", "wet") and not are_opposite("wet", "damp")
