"""What a family that writes token by token owes to the sampler. A new line in the registry is tested here."""

import numpy as np
import pytest

from core.infillers.baselines.searched import SearchedSteps
from core.infillers.protocol import Move
from core.infillers.registry import FAMILIES, identify
from core.text.template import Example, Template

stepping = pytest.mark.parametrize("family", [name for name, each in FAMILIES.items() if not each.profile.prompted])

TEMPLATE = Template(("The ", " sat on the ", ". Tom ran home."), ("word", "phrase"))
EXAMPLE = Example(TEMPLATE, ("cat", "big red mat"))


def walk(infiller, example):
    """The log-probabilities of the true fills, a step at a time, in batches with a rival that goes elsewhere."""
    steps, slots = infiller.begin(example.template), []
    move = rival = steps.first
    for fill in example.fills:
        slots.append([])
        for token in [*infiller.vocabulary.encode(fill), None]:
            other, following = steps.follow([rival, move])
            place = 0 if token is None else following.tokens.tolist().index(token)
            slots[-1].append(following.log_probabilities[place])
            move = Move(following.node, int(following.tokens[place]), move.slot + (token is None))
            rival = Move(other.node, int(other.tokens[-1]), rival.slot)
    return slots


@pytest.mark.parametrize("family", FAMILIES)
def test_a_folder_is_known_by_its_files(family, folders):
    assert identify(folders[family]).family == family


@stepping
def test_steps_give_the_probabilities_of_whole_examples(family, infillers, monkeypatch):
    # tigs and blm score an example from left to right, without their search. Their mixture has a test of its own.
    monkeypatch.setattr(SearchedSteps, "follow", lambda steps, moves: steps._left_to_right.follow(moves))
    whole = infillers[family].log_probabilities(EXAMPLE)
    assert walk(infillers[family], EXAMPLE) == [pytest.approx(slot, abs=1e-4) for slot in whole]


@stepping
def test_a_step_is_a_distribution_that_starts_with_the_end(family, infillers):
    infiller = infillers[family]
    steps = infiller.begin(TEMPLATE)
    first, again = steps.follow([steps.first, steps.first])
    assert first is again is steps.follow([steps.first])[0]
    assert infiller.vocabulary.pieces[first.tokens[0]] == ""
    assert len(set(first.tokens)) == len(first.tokens)
    assert np.exp(first.log_probabilities).sum() == pytest.approx(1, abs=2e-3)


@stepping
def test_the_text_on_both_sides_counts(family, infillers):
    def first(*texts):
        return infillers[family].log_probabilities(Example(Template(texts, ("word",)), ("cat",)))[0][0]

    scores = [first("The big ", " sat home."), first("She big ", " sat home."), first("The big ", " sat rain.")]
    assert np.diff(sorted(scores)).min() > 1e-5


@stepping
def test_pieces_spell_the_text_and_no_control_token_can_be_typed(family, infillers):
    vocabulary = infillers[family].vocabulary
    text = "Tom's well-made mat, is it?"
    assert "".join(vocabulary.pieces[token] for token in vocabulary.encode(text)) == f" {text}"
    controls = {"t5": "</s>", "bert": "[MASK] [SEP]", "roberta": "<mask> </s>"}.get(family, "<|endoftext|> <eob>")
    assert all(vocabulary.pieces[token] for token in vocabulary.encode(controls))
    assert not any("\ufffd" in piece for piece in vocabulary.pieces)


@stepping
def test_a_word_is_nearest_to_itself(family, infillers):
    infiller = infillers[family]
    near = infiller.nearness(["storm"])
    assert len(near) >= len(infiller.vocabulary.pieces)
    assert infiller.vocabulary.pieces[near.argmax()] == " storm"
