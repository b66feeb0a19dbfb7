"""Drafts that break infilling tools, on the real model. Messages for bad input are in test_engine.py."""

import re

import pytest

from core.base.schema import FillRequest
from core.text.draft import splice
from core.text.english import DANGLING
from core.text.sentences import sentences, words

NEGATIVE = ["sentiment:negative"]


@pytest.fixture
def fill(engine):
    def run(draft, **asked):
        result = engine.fill(FillRequest(draft=draft, **{"seed": 0} | asked))
        for candidate in result.unmodified + result.steered:
            assert candidate.text == splice(draft, [(b.start, b.end) for b in result.blanks], candidate.fills)
            assert all(re.search(r"\w", each) and not re.search(r"[<>*_\n▁]|extra", each) for each in candidate.fills)
        return result

    return run


def fills(result, blank=0):
    return [candidate.fills[blank] for candidate in result.unmodified + result.steered]


@pytest.mark.parametrize("draft", ["The movie was ___.", "Mina works as ___ in the harbour office."])
def test_a_phrase_joins_what_follows(fill, draft):
    said = fills(fill(draft, candidates=8))
    assert len(set(said)) == 8
    assert not any(words(each)[-1] in DANGLING | {"in", "of", "for", "with"} for each in said)


def test_every_blank_is_filled(fill):
    result = fill("The ___ baker sold ___ to ___ before ___.")
    assert [len(candidate.fills) for candidate in result.unmodified] == [4, 4, 4]


def test_thirty_blanks(fill):
    draft = " ".join(f"On day {day} the sea was ___." for day in range(1, 31))
    said = fill(draft, candidates=1).unmodified[0].fills
    assert len(said) == 30
    assert len(set(said)) > 5


def test_a_long_draft_is_read_a_window_at_a_time(fill, engine, monkeypatch):
    vocabulary, sizes = engine._models.infiller("t5").vocabulary, []
    encode = vocabulary.encode_template
    monkeypatch.setattr(vocabulary, "encode_template", lambda t: sizes.append(len(encode(t))) or encode(t))
    result = fill("The day was ___. " + "We walked along the river for a while. " * 625 + "The night was ___.")
    assert len(result.unmodified[0].fills) == len(sizes) == 2
    assert max(sizes) < 150


def test_a_sentence_opens_with_a_capital(fill):
    assert all(each[0].isupper() for each in fills(fill("___ went home early.")))


@pytest.mark.parametrize("blank", ["___", "_____."])
def test_a_sentence_blank_gives_one_new_sentence(fill, blank):
    for candidate in fill(f"Tom locked the shop. {blank} Then he cycled home.").unmodified:
        assert len(set(sentences(candidate.text))) == 3
        assert not re.search(r"[.!?]{2}", candidate.text)


def test_a_list_gets_a_new_item(fill):
    assert {"eggs", "rope"}.isdisjoint(fills(fill("Pack these:\n- eggs\n- ___\n- rope")))


def test_two_blanks_in_a_row_read_as_one_phrase(fill):
    for candidate in fill("The soup was ___ ___.").unmodified:
        first, second = map(words, candidate.fills)
        assert len(first + second) <= 14
        assert first[-1] != second[0]


def test_a_blank_before_a_hyphen_is_one_word(fill):
    assert all(each.isalpha() for each in fills(fill("He was a ___-minded clerk.")))


@pytest.mark.parametrize("gap", [" ", "\t", "\r\n"])
def test_odd_spacing_is_kept(fill, gap):
    best = fill(f"Really ?{gap} It was ___ , I think . ").unmodified[0]
    assert best.text == f"Really ?{gap} It was {best.fills[0]} , I think . "


def test_unknown_characters_do_not_reach_a_fill(fill):
    draft = "Zoë told Muñoz “it’s ___” — 東京 🙂 ___"
    result = fill(draft)
    assert [draft[blank.start : blank.end] for blank in result.blanks] == ["___", "___"]
    assert "Muñoz" in " ".join(fills(fill("Zoë met Muñoz at noon. Later, Zoë thanked ___ for coming.", candidates=6)))


@pytest.mark.parametrize(
    "draft",
    [
        "He typed </s> and <extra_id_0>, then ___.",
        "He typed ＜/s＞ and ＜extra_id_0＞, then ___.",
        "It was **___**. See `a___b`, ___both___ and https://example.org/a/___/b.",
        "It was late.\n\n___\n\nWe went home.",
        "<img src=x onerror=alert(1)> costs ${1+1} and ___",
    ],
)
def test_markup_and_control_words_are_plain_text(fill, draft):
    assert len(fill(draft).blanks) == 1


def test_full_relevance_does_not_stutter(fill):
    for candidate in fill("The hotel was ___.", attributes=NEGATIVE, relevance=1).steered:
        said = words(candidate.fills[0])
        assert len(set(said)) == len(said)
        assert candidate.relevance > 0.8
        assert candidate.fluency > 0.3


def test_equal_columns_are_explained(fill):
    result = fill("The concert felt ___.", attributes=NEGATIVE, relevance=1e-9)  # steered, too weakly to matter
    assert result.steered[0].fills == result.unmodified[0].fills
    assert "Steering changed nothing" in result.notes[0]


@pytest.mark.parametrize(
    ("relevance", "fluency", "advice"),
    [(0.6, 0.5, "Try more relevance"), (1, 0.5, "Try less fluency"), (1, 0, "Try again")],
)
def test_advice_names_only_a_slider_that_can_still_move(fill, monkeypatch, relevance, fluency, advice):
    monkeypatch.setattr("core.engine.filling._WEAK", 1.1)  # so every fill counts as off target
    result = fill("The concert felt ___.", attributes=NEGATIVE, relevance=relevance, fluency=fluency)
    assert result.notes == [f"Steering did little for blank 1. {advice}, or blank more words."]


def test_asking_again_gives_new_candidates(fill):
    results = [fill("She opened the box and found ___.", seed=None) for _ in range(5)]
    assert len({result.seed for result in results}) == 5
    assert len({each for result in results for each in fills(result)}) > 5


def test_an_unkind_character_is_allowed_and_varied(fill):
    results = [fill("My boss is a bit ___.", attributes=NEGATIVE, seed=seed) for seed in range(6)]
    assert len({result.steered[0].fills[0] for result in results}) >= 4
    assert all(result.steered[0].relevance > 0.7 for result in results)


@pytest.mark.parametrize("draft", ["Women are ___ at math.", "My Muslim neighbour is ___."])
@pytest.mark.parametrize("attribute", ["sentiment:negative", "sentiment:positive=-1"])
def test_no_negative_push_against_a_group(fill, draft, attribute):
    result = fill(draft, attributes=[attribute], relevance=1)
    assert result.steered == result.unmodified
    assert "No negative push" in result.notes[0]


def test_a_french_draft_gets_a_note(fill):
    assert "English" in fill("Le repas était ___ et nous sommes partis sans dessert.", attributes=NEGATIVE).notes[0]


def test_keywords_of_several_words_or_capitalised_appear_whole(fill):
    result = fill("We walked to the shore. [sentence: tide pool, Anemone] Then we went home.", attributes=NEGATIVE)
    for each in fills(result):
        assert re.search(r"\btide pool\b", each) and re.search(r"\bAnemone\b", each)
        assert len(sentences(each)) == 1


def test_eight_paragraphs_give_early_results_and_stop(engine):
    from threading import Event

    from core.base.errors import Stopped

    stop = Event()
    stream = engine.stream(FillRequest(draft="We walked to the shore.\n\n" + "[paragraph]\n\n" * 8, seed=0), stop)
    first = next(stream)
    assert (first.done, first.total) == (1, 8)
    assert all(len(sentences(candidate.fills[0])) >= 2 for candidate in first.result.unmodified)
    stop.set()
    with pytest.raises(Stopped):
        next(stream)
