"""Gradient steering on the default model and on the shipped `atip`."""

import pytest

from core.base.schema import FillRequest


@pytest.mark.parametrize(("model", "rise"), [("t5", 0.3), ("atip", 0.2)])
def test_a_shift_turns_a_word_towards_the_target(engine, model, rise):
    asked = {"attributes": ["sentiment:negative"], "method": "gradient", "seed": 1, "candidates": 1, "model": model}
    result = engine.fill(FillRequest(draft="The kitchen was very [word].", relevance=1, fluency=0.2, **asked))
    (plain,), (steered,) = result.unmodified, result.steered
    assert steered.relevance > plain.relevance + rise
    assert any(token.changed and token.gain > result.settings["gradient"]["delta"] for token in steered.tokens[0])
