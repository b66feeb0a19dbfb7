import numpy as np
import pytest
import torch
from transformers import T5ForConditionalGeneration

from core.networks.t5.checkpoint import Checkpoint
from core.networks.t5.network import ROOT, Decoder, Encoder, Tree
from core.networks.t5.onnx_graph import quantise
from core.networks.t5.onnx_runtime import OnnxRuntime
from core.networks.t5.torch_runtime import TorchRuntime

CONTEXT = np.random.default_rng(0).integers(3, 100, 150).tolist()
ANSWER = [0, *np.random.default_rng(1).integers(3, 100, 40).tolist()]


def decode(checkpoint, runtime, company=0):
    """The log-probabilities along ANSWER, in a batch with `company` other rows."""
    encoder = Encoder(checkpoint, runtime)
    context = encoder([CONTEXT, *[CONTEXT[: 9 + i] for i in range(company)]])[0]
    tree, nodes, rows = Tree(Decoder(checkpoint, encoder, runtime), context), [ROOT] * (1 + company), []
    for token in ANSWER:
        nodes, log_probabilities = tree.grow(nodes, [token, *range(5, 5 + company)], [None] * len(nodes))
        rows.append(log_probabilities[0])
    return np.array(rows)


@pytest.mark.parametrize("config", [{}, {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}])
def test_every_runtime_agrees_with_transformers(make_tiny, tmp_path, config):
    checkpoint = Checkpoint(str(make_tiny(num_decoder_layers=3, **config)))
    model = T5ForConditionalGeneration.from_pretrained(checkpoint.folder)
    with torch.no_grad():
        logits = model(input_ids=torch.tensor([CONTEXT]), decoder_input_ids=torch.tensor([ANSWER])).logits[0]
    expected = logits.log_softmax(-1).numpy()
    for runtime, tolerance in [
        (TorchRuntime("cpu", torch.float32), 1e-5),
        (TorchRuntime("cpu", torch.bfloat16), 0.02),
        (OnnxRuntime(tmp_path, 1), 0.03),
    ]:
        assert np.abs(decode(checkpoint, runtime) - expected).mean() < tolerance * expected.std(), runtime.name


def test_a_row_does_not_depend_on_its_batch(tiny, tmp_path):
    checkpoint, runtime = Checkpoint(tiny), OnnxRuntime(tmp_path, 2)
    assert np.array_equal(decode(checkpoint, runtime), decode(checkpoint, runtime, company=13))


def test_neighbouring_weights_cannot_saturate_sixteen_bits():
    weight = np.random.default_rng(0).normal(size=(200, 64)).astype(np.float32)
    values, scale = quantise(weight)
    assert 255 * np.abs(values[0::2].astype(int) + values[1::2]).max() <= 2**15 - 1
    assert (np.abs(values * scale - weight.T) <= scale / 2 + 1e-6).all()


def test_converted_weights_are_reused(tiny, tmp_path, monkeypatch):
    first = Encoder(Checkpoint(tiny), OnnxRuntime(tmp_path, 1))([CONTEXT])
    monkeypatch.setattr("core.networks.t5.onnx_graph.trace", None)
    assert np.array_equal(first[0], Encoder(Checkpoint(tiny), OnnxRuntime(tmp_path, 1))([CONTEXT])[0])


def test_a_step_waits_for_the_device_once_however_many_rows(tiny, monkeypatch):
    runtime, waits = TorchRuntime("cpu", torch.float32), []
    monkeypatch.setattr(runtime, "to_numpy", lambda value: waits.append(1) or value.numpy())
    decode(Checkpoint(tiny), runtime, company=3)
    assert len(waits) == 1 + len(ANSWER)
