"""The two GPT-2 formats, against transformers' own forward pass and against what each token may see."""

from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import GPT2LMHeadModel

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.engine.models import Models
from core.evaluation.infilling import bits_per_character
from core.infillers.baselines.gpt2.layout import InputColumns, lay_out
from core.infillers.baselines.gpt2.network import Gpt2Network
from core.infillers.baselines.gpt2.tree import Gpt2Tree
from core.infillers.registry import identify
from core.networks.pretrained import Pretrained
from core.text.template import Example, Template
from core.training.baselines.gpt2 import TrainableGpt2
from core.training.data import Examples
from core.training.plan import TrainingPlan
from core.training.run import _sources, run

both = pytest.mark.parametrize("family", ["atip", "ilm"])

TEMPLATE = Template(("She ", " on the ", "."), ("phrase", "word"))
EXAMPLE = Example(TEMPLATE, ("ran home", "mat"))


def states(network, example):
    rows, _ = lay_out(example, network.vocabulary, network.format)
    return network.read(network.embed(InputColumns(rows, network.device)), network.own_sights(rows))[0]


def test_positions_have_two_levels_in_atip_and_one_in_ilm(infillers):
    def laid(family):
        network = infillers[family].network
        return InputColumns(lay_out(EXAMPLE, network.vocabulary, network.format)[0], "cpu")

    # <start> She [Mask] on the [Mask] . <end> [Answer] ran home [Answer] mat
    atip, ilm = laid("atip"), laid("ilm")
    assert atip.position.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 1, 2, 3, 4, 5]
    assert atip.place.tolist() == [0] * 8 + [1, 2, 3, 1, 2]
    assert ilm.position.tolist() == list(range(13))
    assert not ilm.place.any()
    assert len({0, *ilm.kind[[2, 5]].tolist()}) == 3  # blanks are typed


def test_untrained_atip_goes_on_with_the_text_as_gpt2_does(folders):
    network = Gpt2Network(Pretrained(folders["gpt2"]), "atip")
    vocabulary = network.vocabulary
    ids = [vocabulary.end, *vocabulary.encode("She ran home")]
    expected = GPT2LMHeadModel.from_pretrained(folders["gpt2"])(torch.tensor([ids])).logits[0, 1:]
    expected[:, vocabulary.end] = expected[:, vocabulary.encode("on")[0]]
    expected = expected.log_softmax(-1)[[0, 1, 2], [*ids[2:], vocabulary.end]]
    assert network.score([EXAMPLE])[0][0].tolist() == pytest.approx(expected.tolist(), abs=1e-4)


def test_untrained_ilm_is_gpt2_on_one_sequence(folders):
    network = Gpt2Network(Pretrained(folders["gpt2"]), "ilm")
    ids = [row.token for row in lay_out(EXAMPLE, network.vocabulary, network.format)[0]]
    expected = GPT2LMHeadModel.from_pretrained(folders["gpt2"]).transformer(torch.tensor([ids])).last_hidden_state[0]
    assert torch.allclose(states(network, EXAMPLE), expected, atol=1e-4)


@both
def test_an_answer_sees_earlier_answers_and_no_later_one(family, infillers):
    network = infillers[family].network
    original = states(network, EXAMPLE)
    later = states(network, replace(EXAMPLE, fills=("ran home", "dog")))
    earlier = states(network, replace(EXAMPLE, fills=("ran rain", "mat")))
    assert (later != original).any(1).tolist() == [False] * 12 + [True]
    assert (earlier != original).any(1).tolist() == [False] * 10 + [True] * 3


@pytest.mark.parametrize(("family", "first_changed"), [("atip", 1), ("ilm", 6)])
def test_only_atip_reads_the_text_in_both_directions(family, first_changed, infillers):
    network = infillers[family].network
    other = replace(EXAMPLE, template=replace(TEMPLATE, texts=("She ", " on the ", "?")))
    changed = (states(network, other) != states(network, EXAMPLE)).any(1).tolist()
    assert changed == [False] * first_changed + [True] * (13 - first_changed)


@both
def test_the_training_loss_is_the_infillers_log_probability(family, folders, infillers):
    long = Example(Template(("The cat sat. " * 30, " It ran."), ("sentence",)), ("Tom was home.",))
    examples = [EXAMPLE, long, long, Example(Template(("", " oak", ""), ("lead", "tail")), ("", ", a tree."))]
    expected = -sum(sum(slot) for example in examples for slot in infillers[family].log_probabilities(example))
    assert TrainableGpt2(identify(folders[family]), full=False)(examples).nats.item() == pytest.approx(expected, 1e-5)


def test_the_sampled_gradient_follows_the_losss_own(folders):
    model = TrainableGpt2(identify(folders["atip"]), full=False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]

    def gradient(loss):
        return torch.cat([each.flatten() for each in torch.autograd.grad(loss, weights)])

    exact = gradient(-torch.cat(model.network.score([EXAMPLE] * 8)[0]).sum())
    assert (gradient(model([EXAMPLE] * 8).nats) - exact).norm() < 0.15 * exact.norm()


def test_a_layer_that_is_not_followed_keeps_the_states_and_gets_no_gradient(folders):
    network = TrainableGpt2(identify(folders["ilm"]), full=False).network
    states = network.answers([EXAMPLE], lambda part, layer: (part, layer) != ("mlp", 1)).states
    assert torch.equal(states, network.answers([EXAMPLE]).states)
    states[:, 0].sum().backward()
    assert [block.mlp.c_fc.up.grad is not None for block in network.gpt2.h] == [True, False]


@both
def test_the_cached_history_can_be_shifted_by_its_gradient(family, infillers):
    network = infillers[family].network
    tree, (cat,) = Gpt2Tree(network, TEMPLATE), network.vocabulary.encode("cat")
    (node,), _ = tree.grow([tree.root], [network.vocabulary.end])
    step = tree.step([node], [cat])
    shift = torch.zeros_like(step.history, requires_grad=True)
    unshifted = tree.predict(step._replace(history=step.history + shift))[0][0]
    (gradient,) = torch.autograd.grad(unshifted[cat], shift)
    assert tree.predict(step._replace(history=step.history + 0.1 * gradient))[0][0, cat] > unshifted[cat]
    assert torch.equal(tree.grow([node], [cat])[1][0], unshifted)


@pytest.mark.parametrize(("family", "full"), [("atip", False), ("ilm", True)])
def test_the_folder_holds_the_model_that_was_validated(family, full, folders, tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(f'{{"text": "The cat sat on a red mat {n}."}}\n' for n in range(20)))
    settings = {"tokens": 3000, "learning_rate": 0.005, "validations": 1, "validation_examples": 8}
    plan = TrainingPlan(model=f"{family}:{folders['gpt2']}", data=[tmp_path / "a.jsonl"], full=full, **settings)
    history = run(plan, tmp_path / "out", lambda _: None)
    (_, before), (_, after) = history.validation
    assert after < 0.8 * before
    assert (identify(str(tmp_path / "out")).family, identify(str(tmp_path / "out")).base) == (family, folders["gpt2"])
    (batch,) = Examples(_sources(plan)[1], plan, "held out").draw(8)
    infiller = Models(Settings(device="cpu")).infiller(str(tmp_path / "out"))
    assert bits_per_character(infiller, batch) == pytest.approx(after, rel=0.01)

    # Training can go on in the other way, and loses nothing of what was there.
    TrainableGpt2(identify(str(tmp_path / "out")), not full).export(tmp_path)
    onward = Models(Settings(device="cpu")).infiller(str(tmp_path))
    assert bits_per_character(onward, batch) == pytest.approx(after, rel=0.01)


@pytest.mark.parametrize("lost", ["added.gates", "gpt2.h.0.mlp.c_fc.weight.down"])
def test_an_adapter_with_a_tensor_missing_is_refused(lost, folders, tmp_path):
    tensors = load_file(f"{folders['atip']}/adapter.safetensors")
    del tensors[lost]
    save_file(tensors, tmp_path / "adapter.safetensors", {"format": "1", "base": folders["gpt2"], "family": "atip"})
    with pytest.raises(InkfillError, match="does not fit its base model"):
        Models(Settings(device="cpu")).infiller(str(tmp_path))
