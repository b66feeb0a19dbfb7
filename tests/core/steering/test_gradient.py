"""Gradient steering, on tiny random models with a random attribute."""

from contextlib import contextmanager
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.special import log_softmax, rel_entr, softmax

from core.attributes.heads import head_for
from core.attributes.target import Aim, Target
from core.base.errors import InkfillError, Stopped
from core.base.schema import BlankOptions, FillRequest
from core.base.settings import Settings
from core.engine.engine import Engine
from core.infillers.baselines.gpt2 import gradient as gpt2_gradient
from core.infillers.protocol import Move
from core.infillers.registry import GPT2
from core.networks.t5.checkpoint import Checkpoint
from core.networks.t5.network import Encoder
from core.networks.t5.torch_runtime import TorchRuntime
from core.steering.gradient import _Reviser, rivals
from core.steering.gradient_shift import READING_TEMPERATURE, Choice, Critic, Parameters, shift
from core.text.template import Template

DRAFT = "The cat was [word] and the dog sat on the [word]."
families = pytest.mark.parametrize("family", ["t5", "atip"])


def finish(work):
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value


@pytest.fixture(scope="module")
def aim(library):
    examples = [(f"{who} was {label}", label) for who in ("The cat", "Tom", "It", "She") for label in ("bad", "good")]
    made = replace(
        library.live("politeness")[0],
        labels=["bad", "good"],
        unkind=[],
        kind="examples",
        examples=examples,
        weight=np.random.default_rng(0).normal(size=(2, 32)).astype(np.float32),
        bias=np.zeros(2, np.float32),
    )
    return Aim(made, 1, "good", 1.0)


@pytest.fixture(scope="module")
def small(folders, aim):
    """An engine in which the discriminators' networks are tiny too."""
    library = SimpleNamespace(target=lambda asked: Target((aim,) if asked else ()), typed_tones=lambda asked: ())
    engine, runtime = Engine(Settings(device="cpu"), library), TorchRuntime("cpu", torch.float32)
    engine._models.runtime, engine._models.base_encoder = runtime, Encoder(Checkpoint(folders["t5"]), runtime)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gpt2_gradient, "GPT2", folders["gpt2"])
        yield engine


@pytest.fixture
def ask(folders):
    def request(family, draft=DRAFT, method="gradient", locked=None, **gradient):
        asked = {"attributes": ["own:good"], "seed": 0, "model": folders[family], "locked": locked or {}}
        return FillRequest(draft=draft, method=method, gradient=gradient, **asked)

    return request


@pytest.fixture
def place(small, folders, aim, family):
    """Two moves with histories of different lengths, and a way to shift them towards some aims."""
    infiller, model = small._models.infiller(folders[family]), small._models.differentiable(folders[family])
    steps = infiller.begin(Template(("The cat was", "."), ("phrase",)))
    (first,) = steps.follow([steps.first])
    moves = [steps.first, Move(first.node, infiller.vocabulary.encode("big")[0], 0)]
    choices = [Choice(each.tokens, each.log_probabilities, "The cat was", ".") for each in steps.follow(moves)]
    histories, head = model.histories(steps, moves), finish(model.head(aim.discriminator))

    def critic(*aims):
        return Critic(Target(aims), [head] * len(aims), model, infiller.vocabulary)

    return SimpleNamespace(histories=histories, choices=choices, critic=critic, model=model, head=head, by=infiller)


@families
def test_a_zero_step_gives_the_unmodified_distribution(place, aim):
    rows = place.histories.predict(place.histories.tensors)
    found = shift(place.histories, place.choices, place.critic(aim), Parameters(0.0, 0.5, 1.0, 0.0, 2))
    for row, choice, shifted in zip(rows, place.choices, found, strict=True):
        np.testing.assert_allclose(row.numpy()[choice.tokens], choice.log_probabilities, atol=1e-4)
        np.testing.assert_allclose(shifted.log_probabilities, log_softmax(choice.log_probabilities), atol=1e-5)
        assert not shifted.change.any()


@families
@pytest.mark.parametrize("gamma", [0.5, 1.0])
def test_the_loss_falls_with_each_update_and_is_the_papers(place, aim, gamma):
    critic = place.critic(aim)
    found = shift(place.histories, place.choices, critic, Parameters(0.1, gamma, 0.01, 0.0, 4))
    for choice, shifted in zip(place.choices, found, strict=True):
        assert (np.diff(shifted.losses) < 0).all()
        new = np.exp(shifted.log_probabilities)
        flatter = softmax(shifted.log_probabilities / READING_TEMPERATURE)
        relevance = critic.expected([choice], [torch.tensor(flatter)]).item()
        divergence = rel_entr(new, softmax(choice.log_probabilities)).sum()
        assert shifted.losses[-1] == pytest.approx(-relevance + 0.01 * divergence, abs=1e-5)


@families
def test_a_certain_token_reads_as_its_text_does_for_a_blend(place, aim):
    own = replace(aim, discriminator=replace(aim.discriminator, weight=place.head.weight, bias=place.head.bias))
    aims = (own, replace(own, label="bad", weight=-2.0), replace(own, label="bad", weight=0.5))
    choice = Choice(np.array(place.by.vocabulary.encode("red")), np.zeros(1), "The cat was ", ".")
    expected = Target(aims).log_probability(place.model.features(["The cat was red."]))
    assert place.critic(*aims).expected([choice], [torch.ones(1)]).item() == pytest.approx(expected[0], abs=1e-4)


def test_a_redrawn_token_follows_the_shifted_distribution():
    random, scores, change = np.random.default_rng(0), np.log([0.6, 0.3, 0.1]), np.array([-1.0, 0.0, 1.5])
    taken = random.choice(3, 3000, p=np.exp(scores))
    drawn = [[*rivals(scores, change, each, random), each][0] for each in taken]
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), softmax(scores + change), atol=0.03)
    assert not any(rivals(scores, 0 * change, each, random) for each in taken[:200])


@families
@pytest.mark.parametrize("gradient", [{"delta": 1}, {"alpha": 0, "delta": 0, "iterations": 1}])
def test_an_infinite_delta_or_no_step_gives_the_unmodified_text(small, ask, family, gradient):
    result = small.fill(ask(family, **gradient))
    assert [each.text for each in result.steered] == [each.text for each in result.unmodified]
    assert all(blank.alternatives.steered == blank.alternatives.unmodified for blank in result.blanks)


@families
def test_without_a_threshold_tokens_change_and_the_rules_hold(small, ask, family):
    request = ask(family, "The ___ was [word] on the [phrase: mat].", locked={0: "cat"}, alpha=20, kl=0, delta=0)
    request.options = {2: BlankOptions(max_words=2)}
    result = small.fill(request)
    tokens = [token for each in result.steered for fill in each.tokens for token in fill]
    assert any(token.changed for token in tokens)
    assert all(token.changed == (token.gain is not None) for token in tokens)
    for each in result.steered:
        assert each.fills[0] == "cat" and " " not in each.fills[1] and "mat" in each.fills[2]
        assert ["".join(token.text for token in fill).strip() for fill in each.tokens] == ["", *each.fills[1:]]
    assert small.fill(request).steered == result.steered


def test_only_a_gain_above_delta_changes_a_token(small, ask, monkeypatch):
    monkeypatch.setattr("core.steering.gradient._WORTH", 1e6)  # so that fit has no say
    results = [small.fill(ask("t5", alpha=20, kl=0, delta=0.02).model_copy(update={"seed": n})) for n in range(3)]
    fills = [fill for result in results for each in result.steered for fill in each.tokens]
    contested = [token for fill in fills for token in fill if token.gain is not None]
    assert {token.changed for token in contested} == {True, False}
    assert all(token.changed == (token.gain > 0.02) for token in contested)


@pytest.mark.parametrize(("worth", "loses_fit"), [(0.0, False), (1e6, True)])
def test_a_gain_buys_a_worse_fit_only_if_it_is_worth_it(small, ask, monkeypatch, worth, loses_fit):
    fits, contest = [], _Reviser._contest

    def watched(self, revision, offers):
        before = revision.fill.candidate.score
        contest(self, revision, offers)
        fits.append(revision.fill.candidate.score - before)

    monkeypatch.setattr(_Reviser, "_contest", watched)
    monkeypatch.setattr("core.steering.gradient._WORTH", worth)
    small.fill(ask("t5", alpha=20, kl=0, delta=1e-6))
    assert (min(fits) < 0) == loses_fit


def test_guided_results_have_no_new_field_and_the_same_unmodified_column(small, ask):
    guided = small.fill(ask("t5", method="guided"))
    assert "tokens" not in guided.model_dump_json() and "gradient" not in guided.settings
    assert small.fill(ask("t5", delta=1)).unmodified == guided.unmodified


def test_a_budget_or_a_stop_ends_the_work_inside_a_window(small, ask):
    turns = []

    @contextmanager
    def budget():
        if len(turns) == 1:
            raise InkfillError("Spent.")
        turns.append(None)
        yield

    with pytest.raises(InkfillError, match="Spent"):
        list(small.stream(ask("t5", delta=0), meter=budget))
    stop = Event()
    stream = small.stream(ask("t5", delta=0), stop)
    assert next(stream).done == 0
    stop.set()
    with pytest.raises(Stopped):
        next(stream)


def test_a_masked_model_is_refused(small, ask):
    with pytest.raises(InkfillError, match="A bert model keeps no history"):
        small.fill(ask("bert"))


def test_heads_are_shipped_refitted_or_refused(library, small, folders, aim):
    for name in ("sentiment", "field", "topic"):
        made = library.live(name)[0]
        assert finish(head_for(made, GPT2, None)).weight.shape == (len(made.labels), 768)
    with pytest.raises(InkfillError, match="needs example texts"):
        finish(head_for(library.live("emotion")[0], GPT2, None))
    model = small._models.differentiable(folders["atip"])
    logits = finish(model.head(aim.discriminator)).logits(model.features(["Tom was bad", "Tom was good"]))
    assert logits.argmax(axis=1).tolist() == [0, 1]
