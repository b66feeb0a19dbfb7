import math
from random import Random
from types import SimpleNamespace

import pytest

from core.evaluation.infilling import bits_per_character
from core.evaluation.steering import _only_negation, blank_half
from core.text.template import Example, Template


def test_half_the_words_go_in_two_spans():
    for seed in range(100):
        left = blank_half("One, two three's four five six seven eight nine ten.", Random(seed))
        assert left.count("___") == 2
        assert len(left.split()) == 5 + 2
        assert "___ ___" not in left.replace(",", "")


def test_bits_per_character_worked_by_hand():
    # Two tokens at 1/4 and an end marker at 1/2 are 5 bits; "cold" and its marker are 5 characters.
    infiller = SimpleNamespace(log_probabilities=lambda _: [[math.log(0.25), math.log(0.25), math.log(0.5)]])
    assert bits_per_character(infiller, [Example(Template(("It was ", "."), ("word",)), ("cold",))]) == pytest.approx(1)


def test_a_flip_by_negation_alone():
    assert _only_negation({"was", "wasn't"})
    assert not _only_negation({"not", "good", "superb"})
