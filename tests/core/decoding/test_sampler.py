"""The sampler on a model small enough to work out by hand."""

from collections import Counter
from threading import Event

import numpy as np
import pytest

from core.base.errors import Stopped
from core.decoding import sampler
from core.decoding.form import Form
from core.decoding.rules import FillRules
from core.decoding.sampler import Search, Start
from core.decoding.windows import OpenBlank
from core.infillers.profile import SPAN_MODEL
from core.infillers.protocol import Move, Next


class Tokens:
    pieces = ["", " red", " big", " old"]

    def normalise(self, text):
        return text


class Table:
    """Each row gives the probabilities of the end, red, big and old, after those words."""

    first, breadth = Move(0, 0, 0), 1.0
    ROWS = {(): [0, 0.5, 0.3, 0.2], (1,): [0.6, 0, 0.4, 0], (2,): [0.1, 0, 0, 0.9]}

    def __init__(self):
        self.prefixes, self.batches = [()], 0

    def follow(self, moves):
        self.batches += 1
        nexts = []
        for parent, token, _ in moves:
            self.prefixes.append(self.prefixes[parent] + ((token,) if token else ()))
            row = np.array(self.ROWS.get(self.prefixes[-1], [1, 0, 0, 0])) + 1e-12
            nexts.append(Next(len(self.prefixes) - 1, np.arange(4), np.log(row)))
        return nexts


EXACT = {" red": 0.3, " red big": 0.2, " big": 0.03, " big old": 0.27, " old": 0.2}
TOKENS = Tokens()


def search(steps, count, seed, bias=None, likeliest=None):
    form = Form(FillRules(OpenBlank(0, "phrase"), "It was ", ".", (), SPAN_MODEL), TOKENS)
    return Search(
        [Start(steps, steps.first, form, bias)],
        count,
        TOKENS.pieces,
        1.0,
        None if seed is None else np.random.default_rng([seed]),
        likeliest=likeliest,
    )


def first_draws(bias=None, runs=1500):
    searches = [search(Table(), 2, seed, bias) for seed in range(runs)]
    sampler.run(searches)
    drawn = Counter(max(each.whole, key=lambda sample: sample.key).text for each in searches)
    return {text: count / runs for text, count in drawn.items()}


def test_the_first_draw_follows_the_model():
    assert first_draws() == pytest.approx(EXACT, abs=0.035)


@pytest.mark.parametrize(
    "likeliest, kept, batches", [(None, set(EXACT), 3), (2, {" red", " big old"}, 3), (1, {" red"}, 2)]
)
def test_a_fill_is_given_up_once_enough_whole_ones_are_likelier(likeliest, kept, batches):
    steps = Table()
    steps.ROWS = Table.ROWS | {(1,): [0.7, 0, 0.3, 0]}
    sampler.run([drawn := search(steps, 5, 0, likeliest=likeliest)])
    assert ({beam.text for beam in drawn.whole}, steps.batches) == (kept, batches)


def test_a_bias_multiplies_the_odds():
    # "old" at the first step becomes 0.2 * 4 / (0.8 + 0.2 * 4).
    drawn = first_draws(lambda sample, tokens, _: np.log(4) * (tokens == 3) * (sample.text == ""))
    assert drawn[" old"] == pytest.approx(0.5, abs=0.035)


def test_draws_are_distinct_and_carry_the_unsteered_probability():
    each = search(Table(), 5, 0, lambda _, tokens, __: 1.0 * (tokens == 2))
    sampler.run([each])
    assert len(each.whole) == 5
    assert {sample.text: np.exp(sample.log_probability) for sample in each.whole} == pytest.approx(EXACT)


@pytest.mark.parametrize(("width", "found"), [(1, {" red"}), (2, {" red", " big old"})])
def test_without_a_seed_it_is_beam_search(width, found):
    each = search(Table(), width, None)
    sampler.run([each])
    assert {sample.text for sample in each.whole} == found


def test_costly_steps_get_fewer_samples():
    steps = Table()
    steps.breadth = 0.25
    each = search(steps, 8, None)
    sampler.run([each])
    assert len(each.whole) == 2


def test_searches_share_each_batch():
    steps = Table()
    sampler.run([search(steps, 5, 0), search(steps, 5, 1)])
    assert steps.batches == 3


def test_stop_ends_the_loop_within_a_step():
    steps, stop = Table(), Event()
    with pytest.raises(Stopped):
        sampler.run([search(steps, 5, 0, lambda _, tokens, __: stop.set() or 0.0 * tokens)], stop)
    assert steps.batches == 1
