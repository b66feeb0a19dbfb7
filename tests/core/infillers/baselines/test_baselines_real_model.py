"""The shipped weights of the baselines that have networks of their own."""

import numpy as np
import pytest

from core.base.schema import FillRequest
from core.base.settings import Settings
from core.engine.models import Models
from core.evaluation import baselines
from core.evaluation.infilling import bits_per_character
from core.infillers.baselines.tigs import SlotSearch
from core.infillers.registry import shipped
from core.text.template import Example, Template

BEFORE = "Nora wanted to bake a cake for her brother. She had no eggs at home."
MISSING = "She went to the store to buy some."
AFTER = "Then she baked the cake. Her brother loved it."

TABLE = ["seq2seq", "maskgan", "blm"]
families = pytest.mark.parametrize("family", ["self-attn", "tcvae", "inset", *TABLE])


@pytest.fixture(scope="module")
def models():
    return Models(Settings())


@families
def test_the_weights_are_under_ten_megabytes(family):
    assert (shipped(family) / "adapter.safetensors").stat().st_size < 10_000_000


def test_the_weights_for_the_papers_table_are_under_twenty_megabytes_together():
    assert sum(path.stat().st_size for family in TABLE for path in shipped(family).iterdir()) < 20_000_000


def test_trained_tigs_improves_on_sampled_fills(models):
    network = models.infiller("tigs").network
    search = SlotSearch(network, network.script(Template(("Tom went to ", " with his friends."), ("phrase",))), [])
    searches = [list(search.rounds(fill)) for fill in search.first_fills(np.random.default_rng(0))]
    assert np.mean([rounds[0][1] - rounds[-1][1] for rounds in searches]) > 2


def test_trained_blm_writes_some_fills_out_of_order(models):
    infiller = models.infiller("blm")
    drawn = infiller.trajectories(Template((f"{BEFORE} ", f" {AFTER}"), ("sentence",)))
    assert any(each.history[0][0] == infiller.network.blank for each in drawn)


@pytest.mark.parametrize(
    ("family", "texts", "role", "fill", "most"),
    [
        ("self-attn", ("The food was great and ", " very friendly."), "phrase", "the staff was", 0.8),
        ("tcvae", (f"{BEFORE} ", f" {AFTER}"), "sentence", MISSING, 1.8),
        ("inset", (f"{BEFORE} ", f" {AFTER}"), "sentence", MISSING, 0.9),
        *[
            (family, ("She had no eggs, so she ", " to buy some."), "phrase", "went to the store", 1.2)
            for family in TABLE
        ],
    ],
)
def test_each_predicts_its_own_kind_of_text(models, family, texts, role, fill, most):
    assert bits_per_character(models.infiller(family), [Example(Template(texts, (role,)), (fill,))]) < most


@pytest.mark.parametrize("family", ["self-attn", "tcvae", "inset", "tigs", *TABLE])
def test_each_is_steered_by_ranking_and_keeps_a_keyword(engine, family):
    draft = "We went out for dinner. The waiter was ___. [sentence: home]"
    request = FillRequest(draft=draft, model=family, attributes=["sentiment:negative"], relevance=1, seed=0)
    result = engine.fill(request)
    assert result.steered[0].relevance > result.unmodified[0].relevance
    assert all("home" in each.fills[1] for each in result.steered + result.unmodified)


def test_the_latent_is_in_use(models):
    figures = baselines.measure_latent(models.infiller("tcvae"), [f"{BEFORE} {MISSING} {AFTER}"], 1).figures
    assert figures["KL, nats a sentence"] > 1
    assert figures[f"different sentences from {baselines.DRAWS} draws of z"] > 1


def test_the_predicted_vector_prefers_the_sentence_that_belongs(models):
    true, stray = models.infiller("inset").coherence(BEFORE, [MISSING, "He went to the gym to lift weights."], AFTER)
    assert true > stray + 0.1


def test_interpolation_leaves_one_subject_for_the_other(models):
    first, *_, last = baselines.interpolate(models.infiller("inset"), "I baked a cake.", "The dog barked all night.", 1)
    assert "cake" in first and "dog" not in first
    assert "dog" in last and "cake" not in last
