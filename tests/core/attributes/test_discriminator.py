from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from core.attributes.discriminator import Discriminator
from core.attributes.fit import Labelled, fit_head
from core.attributes.library import Library, as_version
from core.attributes.words import count_words
from core.base.schema import FillRequest
from core.decoding.prior import Prior
from core.networks.t5.checkpoint import T5_BASE, Checkpoint
from core.text.guard import is_profane
from core.text.template import Example
from core.workshop.background import shipped_background


def test_the_head_learns_from_labels_that_mean_one_of_several():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=600)
    features = (4 * np.eye(3, 8)[truth] + random.normal(size=(600, 8))).astype(np.float32)
    allowed = np.eye(3, dtype=bool)[truth]
    allowed[:200][truth[:200] > 0, 1:] = True
    weight, bias = fit_head(features[:400], allowed[:400], features[400:500], allowed[400:500])
    assert ((features[500:] @ weight.T + bias).argmax(axis=1) == truth[500:]).mean() > 0.95


def test_word_counts_leave_out_names_and_negated_words():
    examples = Labelled(
        ["Fine soup with Rosa.", "It was not fine, but cold."] * 4, np.tile(np.eye(2, dtype=bool), (4, 1))
    )
    words, counts = count_words(examples, ["unseen", "the"])
    assert dict(zip(words, counts.tolist(), strict=True)) == {
        "cold": [0, 4],
        "fine": [4, 0],
        "soup": [4, 0],
        "unseen": [0, 0],
    }


def test_the_shipped_discriminator(library):
    discriminator, version = library.live("sentiment")
    assert version == 1
    assert not any(map(is_profane, discriminator.words))
    assert Discriminator.from_bytes(discriminator.to_bytes()).words == discriminator.words
    features = discriminator.held_out.astype(np.float32)
    mild, strong = (library.target([f"sentiment:{each}"]) for each in ("negative", "very-negative"))
    expected = discriminator.probabilities(features)
    assert np.exp(mild.log_probability(features)) == pytest.approx(expected[:, :2].sum(axis=1), abs=1e-5)
    assert np.exp(strong.log_probability(features)) == pytest.approx(expected[:, 0], abs=1e-5)


def test_no_word_speaks_for_the_middle_of_an_ordered_attribute(library):
    discriminator, _ = library.live("sentiment")
    neutral = dict(zip(discriminator.words, discriminator.word_scores("neutral"), strict=True))
    assert neutral["wonderful"] < max(neutral.values()) == 0
    assert discriminator.word_scores("negative").max() > 1


def test_a_newer_version_in_the_database_stays_live(store):
    shipped, _ = Library(store).live("sentiment")
    changed = replace(shipped, bias=shipped.bias + 1)
    store.discriminators.add(as_version(changed), "retrained", 1)
    assert Library(store).live("sentiment")[1] == 2


def test_the_prior_follows_words_of_several_tokens_and_negation(library):
    vocabulary = Checkpoint(T5_BASE).vocabulary
    prior = Prior(library.target(["sentiment:negative"]), vocabulary)

    def push(before, word):
        tokens, total = vocabulary.encode(word), 0.0
        for place, token in enumerate(tokens):
            text = "".join(vocabulary.pieces[each] for each in tokens[:place])
            total += prior.push(before, text, tuple(tokens[:place]), np.array([token]))[0]
        return total

    assert len(vocabulary.encode("soggy")) > 1
    assert push("It was ", "soggy") > 0.7
    assert push("It was ", "delightful") < -0.7
    assert push("It was not ", "delightful") > 0
    assert push("We ate. ", "Awful") > 0.5 > 0.1 > push("We ate at ", "Awful")
    assert abs(push("It was ", "the")) < 0.05


def test_shipped_priors_carry_no_profanity_names_or_tex(library):
    barred = {"jessica", "kevin", "trump", "obama", "scottsdale", "mathbb", "mathcal", "frac", "textit", "odinger"}
    names = [each.name for each in library.list()]
    assert names == ["emotion", "field", "formality", "politeness", "sentiment", "topic"]
    for discriminator, _ in map(library.live, names):
        assert barred.isdisjoint(discriminator.words)
        assert shipped_background().names.isdisjoint(discriminator.words)
        assert not is_profane(" ".join(discriminator.words))
    assert len(library.live("topic")[0].labels) == 13


@pytest.mark.parametrize(
    ("name", "label", "text"),
    [
        ("field", "quant-ph", "We show how entangled qubits can be protected from decoherence."),
        ("topic", "pets", "She took her puppy to the vet."),
        ("emotion", "fear", "I was terrified of what might be behind the door."),
        ("formality", "informal", "Yeah, that movie was kinda dumb lol."),
        ("politeness", "polite", "Thanks a lot! Could you please have another look?"),
    ],
)
def test_shipped_attributes_read_plain_cases(engine, name, label, text):
    (probabilities,) = engine.score(name, [text])
    assert max(probabilities, key=probabilities.get) == label


def test_a_blend_reaches_both_aims_and_a_negative_weight_steers_away(engine):
    def chances(*attributes):
        request = FillRequest(draft="The outcome of the meeting was ___.", attributes=attributes, seed=0)
        texts = [engine.fill(request).steered[0].text]
        return next(engine.score("emotion", texts))["joy"], next(engine.score("formality", texts))["formal"]

    joyful, formal = chances("emotion:joy", "formality:formal")
    joyless, informal = chances("emotion:joy=-1", "formality:formal=-1")
    assert joyful > joyless + 0.2
    assert formal > informal


def test_a_cue_sets_the_field_of_the_steered_column_alone(engine):
    def fill(**fields):
        return engine.fill(FillRequest(draft="We study [phrase: random].", seed=0, candidates=1, **fields))

    proposer = engine._models.proposer("t5")
    with patch.object(proposer, "propose", wraps=proposer.propose) as spy:
        result = fill(attributes=["field:quant-ph"])
    windows = [ask.leads[0].window for ask in spy.call_args_list[0].args[0]]
    assert ["quantum" in window.texts[0] for window in windows] == [False, True]
    assert result.unmodified[0].fills == fill().unmodified[0].fills
    infiller, (before, _, after) = engine._models.infiller("t5"), result.steered[0].fills[0].partition("random")
    template = windows[0].template
    scores = sum(infiller.log_probabilities(Example(template, (before.rstrip(), after))), [])
    assert result.steered[0].fluency == pytest.approx(np.exp(np.mean(scores) / 4), abs=1e-4)
