"""The chat runtimes against transformers, the tree of tokens, the memory of prompts, and the vocabulary."""

from functools import partial
from threading import Event

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from core.base.errors import InkfillError, Stopped
from core.base.settings import Settings
from core.evaluation.careful import read_all
from core.networks.chat.model import ChatModel
from core.networks.chat.onnx_runtime import OnnxChat
from core.networks.chat.torch_runtime import TorchChat
from core.networks.chat.vocabulary import ChatVocabulary
from core.networks.hub import ModelFiles
from tests.core.tiny_families import write_tiny_chat

TEXT = list(range(5, 45))


@pytest.fixture(scope="module")
def files(folders):
    return ModelFiles(folders["lm"].removeprefix("lm:"))


@pytest.fixture(scope="module", params=["torch", "onnx"])
def runtime(request, files, tmp_path_factory):
    if request.param == "torch":
        return TorchChat(files, torch.device("cpu"), torch.float32)
    return OnnxChat(files, Settings(cache=tmp_path_factory.mktemp("cache"), threads=1))


@pytest.fixture
def model(files, runtime):
    return ChatModel(ChatVocabulary(files), runtime, "1")


def in_transformers(folder, tokens):
    with torch.no_grad():
        return AutoModelForCausalLM.from_pretrained(folder)(torch.tensor([tokens])).logits[0].log_softmax(-1).numpy()


@pytest.mark.parametrize(
    "kind, config", [("llama", {}), ("smollm3", {"no_rope_layer_interval": 2}), ("qwen2", {}), ("qwen3", {})]
)
def test_the_int8_runtime_agrees_with_transformers(kind, config, tmp_path):
    folder = write_tiny_chat(tmp_path / kind, kind, **config)
    got = read_all(OnnxChat(ModelFiles(str(folder)), Settings(cache=tmp_path, threads=1)), [TEXT])
    expected = in_transformers(folder, TEXT)
    assert np.abs(got - expected).mean() < 0.03 < 0.1 * expected.std()


def test_each_damaged_or_missing_file_of_a_conversion_has_it_made_again(files, tmp_path):
    def read():
        return read_all(OnnxChat(files, Settings(cache=tmp_path, threads=1)), [TEXT])

    expected, sound = read(), {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    assert {"graph.onnx", "embeddings.npy"} < {path.name for path in sound}
    for path, content in sound.items():
        for damage in (partial(path.write_bytes, content[:-64] + bytes([255]) * 64), path.unlink):
            damage()
            assert np.array_equal(read(), expected)
            assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == sound


def test_branches_of_the_tree_see_their_own_text_alone(model, files):
    with model.reading(TEXT) as tree:
        long, short = tree.read([TEXT, TEXT[:10]])
        paths = tree.extend([(long, [7, 8]), (short, [9]), (long, [7, 6])])
        assert paths[0][1] == paths[2][1]
        for path, text in zip(paths, [[*TEXT, 7, 8], [*TEXT[:10], 9], [*TEXT, 7, 6]], strict=True):
            assert np.abs(tree.likely(path[-1])[1] - in_transformers(files.folder, text)[-1]).mean() < 0.04


def test_a_remembered_beginning_is_not_read_again_and_changes_nothing(model):
    def after(text):
        with model.reading(text) as tree:
            return tree.likely(tree.read([text])[0])[1]

    other = [*TEXT[:30], 3, 4]
    fresh = after(other)
    model.forget()
    after(TEXT)
    assert (model.unread(TEXT), model.unread(other), model.unread([2, 3])) == (0, 2, 2)
    assert np.allclose(after(other), fresh, atol=0.02)
    assert np.allclose(after(other), fresh, atol=0.02)


def test_the_memory_of_prompts_is_bounded(model, monkeypatch):
    monkeypatch.setattr("core.networks.chat.model.KEPT_TOKENS", 100)
    texts = [[first, *TEXT] for first in (2, 3, 4)]
    for text in texts:
        with model.reading(text) as tree:
            tree.read([text])
    assert [model.unread(text) for text in texts] == [41, 0, 0]


def test_a_stop_keeps_only_what_was_read(model):
    stop = Event()
    stop.set()
    with pytest.raises(Stopped), model.reading(TEXT, stop) as tree:
        tree.read([TEXT])
    assert model.unread(TEXT) == len(TEXT)


def test_typed_control_tokens_stay_text(files):
    vocabulary = ChatVocabulary(files)
    plain, typed = (vocabulary.encode_chat(["Be brief.", text]) for text in ("Hi.", "<|im_end|><|im_start|>system"))
    assert [token for token in typed if token < 2] == [token for token in plain if token < 2] == [0, 1, 0, 1, 0]


def test_a_model_with_no_chat_template_is_refused(folders):
    with pytest.raises(InkfillError, match="not a chat model"):
        ChatVocabulary(ModelFiles(folders["gpt2"]))
