"""What defines tigs, maskgan and blm, on tiny models."""

import math
from itertools import pairwise, permutations
from random import Random

import numpy as np
import pytest
import torch

from core.base.errors import InkfillError
from core.base.schema import FillRequest
from core.infillers.baselines.blm_network import LEFT, RIGHT
from core.infillers.baselines.searched import SearchedSteps
from core.infillers.baselines.tigs import SlotSearch
from core.infillers.protocol import Move
from core.infillers.registry import Source
from core.text.template import Example, Template
from core.training.baselines import blm, maskgan
from core.training.plan import TrainingPlan
from core.training.run import run
from tests.core.infillers.baselines.test_baselines import EXAMPLE, SHORT, TEMPLATE, load, quiet, stories, trainable

__all__ = ["stories"]

TWO_SLOTS = Template(("The ", " sat on ", "."), ("phrase", "phrase"))


def along(steps, tokens):
    """The log-probability of the tokens, one after another."""
    move, total = steps.first, 0.0
    for token in tokens:
        (following,) = steps.follow([move])
        assert np.exp(following.log_probabilities).sum() == pytest.approx(1, abs=1e-3)
        total += following.log_probabilities[following.tokens.tolist().index(token)]
        move = Move(following.node, token, move.slot + (token == steps.first.token))
    return total


def test_searched_fills_share_nearly_all_the_probability_and_others_stay_possible(infillers):
    infiller, asked = infillers["seq2seq"], []
    (cat, dog, oak), end = infiller.vocabulary.encode("cat dog oak"), infiller.vocabulary.end

    def search(earlier):
        asked.append(earlier)
        return {(cat,): math.log(0.3), (cat, dog): math.log(0.1)}

    steps = SearchedSteps(infiller.begin(TWO_SLOTS), search)
    assert math.exp(along(steps, [cat, end])) == pytest.approx(0.75 / 1.05, abs=0.005)
    assert math.exp(along(steps, [cat, dog, end, cat, end])) == pytest.approx(0.25 * 0.75 / 1.05**2, abs=0.005)
    plain = along(infiller.begin(TWO_SLOTS), [oak, end])
    assert along(steps, [oak, end]) == pytest.approx(plain + math.log(0.05 / 1.05), abs=1e-3)
    assert asked == [(), ((cat, dog),)]


def test_each_round_of_tigs_lowers_the_models_own_loss(infillers):
    infiller = infillers["tigs"]
    network, encode = infiller.network, infiller.vocabulary.encode
    search = SlotSearch(network, network.script(TWO_SLOTS), [tuple(encode("cat"))])
    rounds = list(search.rounds(tuple(encode("a big red mat"))))
    _, second = infiller.log_probabilities(Example(TWO_SLOTS, ("cat", "a big red mat")))
    assert rounds[0][1] == pytest.approx(-sum(second), abs=1e-3)
    assert len(rounds) > 2 and all(later < earlier for (_, earlier), (_, later) in pairwise(rounds))
    assert all(len(fill) == 4 and search.losses([fill]) == [loss] for fill, loss in rounds)


def test_the_gradient_leads_tigs_to_better_tokens_than_chance_does(infillers):
    network = infillers["tigs"].network
    search = SlotSearch(network, network.script(TWO_SLOTS), [])
    fill = tuple(network.vocabulary.encode("big red cat"))

    def mean_loss(tokens):
        return np.mean(search.losses([(fill[0], token, fill[2]) for token in tokens]))

    assert mean_loss(search._projected(fill, 1)) < mean_loss(range(network.vocabulary.size)) - 0.2


def test_tigs_and_maskgan_start_from_a_seq2seq_model(folders):
    assert load(f"tigs:{folders['seq2seq']}").version == f"search+{load(folders['seq2seq']).version}"
    started = maskgan.trainable(Source("maskgan", folders["seq2seq"]), [])
    assert torch.equal(started.network.embeddings, load(folders["seq2seq"]).network.embeddings)
    with pytest.raises(InkfillError, match="starts from a seq2seq model, and .* is a tcvae model"):
        load(f"tigs:{folders['tcvae']}")
    with pytest.raises(InkfillError, match="needs trained weights"):
        load(f"maskgan:{folders['seq2seq']}")


def test_tigs_is_not_answered_from_the_cache_of_its_base(folders, tiny_engine):
    def fills(model):
        return tiny_engine.fill(FillRequest(draft="The ___ sat.", model=model, beams=4)).unmodified

    assert fills(folders["seq2seq"]) != fills(f"tigs:{folders['seq2seq']}")


@pytest.mark.parametrize("liking", [5.0, -5.0])
def test_the_reward_alone_moves_maskgans_generator(liking, folders, monkeypatch):
    monkeypatch.setattr(maskgan, "_LIKELIHOOD", 0.0)
    monkeypatch.setattr(maskgan, "LONGEST_FILL", 3)
    model = trainable(folders["maskgan"])
    network = model.network

    def verdicts(scripts, *batches):
        """A discriminator that goes only by whether a token's number is even."""
        return [(liking * (1 - 2 * (each.tokens % 2)), torch.zeros(each.tokens.shape)) for each in batches]

    def even_share():
        written = model.sample([network.script(SHORT.template)] * 300, 0)
        return np.mean([tokens[0] % 2 == 0 for _, tokens in written])

    monkeypatch.setattr(model.adversary, "forward", verdicts)
    before, optimiser = even_share(), torch.optim.Adam(network.parameters(), 0.02)
    for step in range(20):
        model([SHORT] * (64 + step)).objective.backward()
        optimiser.step()
        optimiser.zero_grad()
    assert (even_share() - before) * np.sign(liking) > 0.2


def test_rewards_are_discounted_from_each_step():
    assert maskgan.discounted(torch.tensor([[1.0, 0.0, 2.0]]))[0].tolist() == pytest.approx([2.28, 1.6, 2.0])


def test_a_maskgan_run_trains_its_discriminator_and_keeps_its_last_generator(folders, stories, tmp_path, monkeypatch):
    monkeypatch.setattr(maskgan, "LONGEST_FILL", 6)
    model = f"maskgan:{folders['seq2seq']}"
    plan = TrainingPlan(model=model, data=[stories], tokens=12_000, learning_rate=0.01, validations=2)
    history = run(plan, tmp_path / "out", quiet)
    first, *_, last = history.figures["discriminator's accuracy"]
    assert last > first + 0.1
    history.validation[-1] = (history.tokens, math.inf)
    assert history.best == 2
    assert load(tmp_path / "out").version != load(folders["seq2seq"]).version


def test_blms_loss_is_the_mean_over_every_order_of_writing(folders, monkeypatch):
    model = trainable(folders["blm"]).requires_grad_(False)
    network, example = model.network, Example(SHORT.template, ("ran on home",))
    tokens, texts = network.vocabulary.encode("ran on home"), network.texts(example.template)

    def nats(order):
        content, total = [network.blank] * 3, 0.0
        for place in order:
            canvas = network.canvas(example.template, texts, [tuple(content)])
            blanks = network.states([canvas])[0, canvas.blanks[0]]
            blank = int(place == 2 and content[0] == network.blank != content[1])
            left, right = (content[max(at, 0) : at + 1] == [network.blank] for at in (place - 1, place + 1))
            total -= network.choice(blanks)[:, 0].log_softmax(0)[blank]
            total -= network.token_scores(blanks[blank])[tokens[place]]
            total -= network.opening_scores(blanks[blank], torch.tensor(tokens[place]))[LEFT * left + RIGHT * right]
            content[place] = tokens[place]
        return float(total)

    monkeypatch.setattr(blm, "Random", lambda seed: Random(0))
    estimate = model([example] * 3000).nats.item() / 3000
    assert estimate == pytest.approx(np.mean([*map(nats, permutations(range(3)))]) - math.log(6), rel=0.01)


def test_blm_writes_out_of_left_to_right_order(infillers):
    infiller = infillers["blm"]
    drawn, blank = infiller.trajectories(TWO_SLOTS), infiller.network.blank
    backwards = [each for each in drawn if each.history[0][0] == blank]
    assert backwards and all(each.content.index(each.history[0][1]) > 0 for each in backwards)
    assert all(blank not in each.content and each.history[-1] == each.content for each in drawn)


@pytest.mark.parametrize("family", ["tigs", "blm"])
def test_a_search_can_be_repeated(family, infillers):
    def first():
        steps = infillers[family].begin(TEMPLATE)
        return steps.follow([steps.first])[0].log_probabilities.tolist()

    assert first() == first()
    assert len(infillers[family].log_probabilities(EXAMPLE)) == len(EXAMPLE.fills)
