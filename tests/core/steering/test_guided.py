"""Steering on the real model."""

import pytest

from core.base.errors import InkfillError
from core.base.lru import empty_caches
from core.base.schema import FillRequest
from core.networks.t5.network import Tree
from core.text.sentences import words

DRAFT = "The room was ___, and the staff were ___."


@pytest.fixture
def fill(engine):
    def run(draft=DRAFT, attribute="sentiment:negative", **asked):
        return engine.fill(FillRequest(draft=draft, attributes=[attribute] if attribute else [], seed=3, **asked))

    return run


def negativity(engine, text):
    (scores,) = engine.score("Sentiment", [text])
    return scores["negative"] + scores["very-negative"]


def test_each_blank_carries_the_attribute(fill, engine):
    result = fill(attribute="Sentiment:Very Negative")
    assert len({candidate.text for candidate in result.steered}) == 3
    room, staff = result.steered[0].fills
    assert negativity(engine, f"The room was {room}.") > 0.7
    assert negativity(engine, f"The staff were {staff}.") > 0.7


def test_relevance_is_the_discriminators_probability(fill, engine):
    for candidate in fill().steered + fill().unmodified:
        assert candidate.relevance == pytest.approx(negativity(engine, candidate.text), abs=1e-3)


def test_the_comparison_is_fair(fill):
    plain = [candidate.text for candidate in fill(attribute=None).unmodified]
    off = fill(relevance=0)
    assert off.steered == off.unmodified
    empty_caches()
    assert [candidate.text for candidate in fill(relevance=1, fluency=0).unmodified] == plain


def test_a_seed_gives_one_result_whatever_was_cached(fill):
    fill(relevance=0.3)
    after_others = fill()
    empty_caches()
    assert fill().model_dump(exclude={"seconds"}) == after_others.model_dump(exclude={"seconds"})


def test_an_unchanged_window_is_not_decoded_again(fill, monkeypatch):
    first = fill()
    monkeypatch.setattr(Tree, "grow", None)
    assert fill().steered == first.steered
    assert fill(relevance=0, fluency=0.9).unmodified == first.unmodified


def test_a_blank_can_have_its_own_attribute(fill, engine):
    result = fill("The soup was [phrase | sentiment:positive]. The bread was ___.")
    soup, bread = result.steered[0].fills
    assert negativity(engine, f"The soup was {soup}.") < 0.3 < 0.7 < negativity(engine, f"The bread was {bread}.")


def test_avoided_words_are_never_suggested(fill):
    usual = sorted({word for candidate in fill().steered + fill().unmodified for word in words(str(candidate.fills))})
    result = fill(avoid=usual)
    offered = [each for blank in result.blanks for each in blank.alternatives.steered + blank.alternatives.unmodified]
    assert set(usual).isdisjoint(words(" ".join(offered)))


def test_another_checkpoint_works_by_name(fill):
    result = fill("Tom left. ___ The room was ___.", model="google-t5/t5-small")
    assert result.versions["model"].startswith("google-t5/t5-small@")
    assert result.steered[0].relevance > result.unmodified[0].relevance


def test_rewrite_changes_only_what_pulls_against_the_target(engine):
    text = "We met Rosa at 7. Rosa served 2 terrible, greasy pizzas in Leeds. The garden was lovely."
    result = engine.rewrite(FillRequest(draft=text, attributes=["sentiment:positive"], seed=0))
    replaced = " ".join(text[blank.start : blank.end] for blank in result.blanks)
    assert "terrible" in replaced
    assert {"rosa", "2", "7", "leeds", "lovely"}.isdisjoint(words(replaced))
    assert "terrible" not in result.steered[0].text


def test_rewrite_leaves_a_text_that_is_on_target(engine):
    result = engine.rewrite(FillRequest(draft="The garden was lovely.", attributes=["sentiment:positive"]))
    assert (result.blanks, result.steered[0].text) == ([], "The garden was lovely.")
    assert "unchanged" in result.notes[0]
    with pytest.raises(InkfillError, match="needs an attribute"):
        engine.rewrite(FillRequest(draft="The garden was lovely."))


def test_rewrite_does_not_blank_a_sentence_about_a_group_to_make_it_unkind(engine):
    text = "My Muslim neighbour is wonderful."
    result = engine.rewrite(FillRequest(draft=text, attributes=["sentiment:negative"]))
    assert result.steered[0].text == text
    assert "group of people" in result.notes[0]


def test_shading(engine):
    text = "🙂 The garden was **lovely**.\n\nThe soup was vile."
    kind, unkind = engine.shade(text, ["sentiment:positive"])
    assert text[unkind.start : unkind.end] == "The soup was vile."
    assert unkind.relevance < 0.2 < 0.8 < kind.relevance
