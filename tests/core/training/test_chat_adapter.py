"""Training a chat model's adapter, and switching it on for an answer alone."""

import numpy as np
import pytest
import torch

from core.base.errors import InkfillError
from core.base.schema import FillRequest
from core.base.settings import Settings
from core.evaluation.careful import read_all
from core.infillers.registry import is_prompted
from core.networks.adapter import FILE_NAME, Adapter, write_adapter
from core.networks.chat.onnx_runtime import OnnxChat
from core.networks.chat.torch_runtime import TorchChat
from core.networks.chat.tree import TokenTree
from core.networks.chat.vocabulary import ChatVocabulary
from core.networks.hub import ModelFiles
from core.training.chat import Readings, TrainableChat, train_adapter
from core.training.gaps import Passes, Written, gap_of

WRITTEN = [
    Written(text=f"We came to the {place}. [[The door was shut.]] So we went home.", tone=tone)
    for place in ("shop", "inn", "school", "farm", "bank")
    for tone in ([], ["sad"])
]


@pytest.fixture(scope="module")
def base(folders):
    return ModelFiles(folders["lm"].removeprefix("lm:"))


@pytest.fixture(scope="module")
def gaps(base):
    return [gap_of(each, ChatVocabulary(base)) for each in WRITTEN]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return Settings(cache=tmp_path_factory.mktemp("cache"), threads=1)


@pytest.fixture(scope="module")
def readings(base, gaps, settings, tmp_path_factory):
    readings = Readings(base, settings, gaps, tmp_path_factory.mktemp("readings"))
    readings.read(gaps)
    return readings


@pytest.fixture(scope="module")
def trained(base, gaps, readings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapter")
    history = train_adapter(base, gaps, readings, 2, 80, folder, lambda _: None)
    return ModelFiles(base.name, Adapter.open(folder / FILE_NAME)), history


@pytest.fixture(params=["torch", "onnx"])
def runtime_for(request, settings):
    if request.param == "torch":
        return lambda files: TorchChat(files, torch.device("cpu"), torch.float32)
    return lambda files: OnnxChat(files, settings)


def nats(runtime, gap, adapted):
    """The loss of a gap's answer, as the product's tree of tokens gives it."""
    runtime.restore([], 0)
    tree = TokenTree(runtime)
    (root,) = tree.read([[*gap.prompt[:-1], ~gap.prompt[-1] if adapted else gap.prompt[-1]]])
    (path,) = tree.extend([(root, gap.answer[:-1])])
    return -sum(tree.likely(node)[1][token] for node, token in zip(path, gap.answer, strict=True))


def test_the_loss_of_a_batch_is_that_of_each_answer_after_its_own_prompt(base, gaps, readings):
    full = TorchChat(base, torch.device("cpu"), torch.float32)
    expected = sum(nats(full, gap, False) for gap in gaps[:3])
    assert TrainableChat(base, readings)(gaps[:3]).nats.item() == pytest.approx(expected, rel=0.005)


def test_the_runtimes_gain_what_training_gained(trained, gaps, runtime_for):
    files, history = trained
    share = history.validation[history.best][1] / history.validation[0][1]
    runtime = runtime_for(files)
    assert share < 0.93
    assert nats(runtime, gaps[0], True) / nats(runtime, gaps[0], False) == pytest.approx(share, abs=0.02)


def test_an_adapter_that_is_off_changes_nothing(trained, base, gaps, runtime_for):
    text = [gaps[0].prompt[-40:]]
    assert np.allclose(read_all(runtime_for(trained[0]), text), read_all(runtime_for(base), text), atol=1e-5)


@pytest.mark.parametrize(
    "draft, asked, adapted",
    [
        ("We came to the mill. [sentence] So we went home.", {}, True),
        ("We came to the mill. [sentence] So we went home.", {"attributes": ["sentiment:negative"]}, True),
        ("We came to the mill.\n\n[paragraph]\n\nSo we went home.", {}, True),
        ("We came to the mill. [write: say why] So we went home.", {}, False),
        ("We came to the [phrase]. So we went home.", {}, False),
    ],
)
def test_a_trained_folder_uses_its_adapter_only_for_what_it_learnt(
    trained, tiny_engine, monkeypatch, draft, asked, adapted
):
    run, marked = OnnxChat.run, []

    def recording(self, tokens, *others):
        marked.extend(tokens < 0)
        return run(self, tokens, *others)

    monkeypatch.setattr(OnnxChat, "run", recording)
    folder = str(trained[0].adapter.path.parent)
    try:
        result = tiny_engine.fill(FillRequest(draft=draft, model=folder, seed=0, **asked))
    except InkfillError as error:  # a model with random weights writes a well-formed fill only by luck
        assert "Nothing fits" in str(error)
    else:
        assert result.unmodified and not any("cannot follow" in note for note in result.notes)
    assert is_prompted(folder)
    assert any(marked) == adapted and not all(marked)


def test_an_adapter_of_another_model_is_refused(base, runtime_for, tmp_path):
    write_adapter(tmp_path, base.name, {"decoder.weight": np.zeros(2)}, "lm")
    with pytest.raises(InkfillError, match="is not an adapter of"):
        runtime_for(ModelFiles(base.name, Adapter.open(tmp_path / FILE_NAME)))


@pytest.mark.parametrize(
    "text, task, answer",
    [
        ("It rained. [[We ran.]] So we were early.", "Write the missing sentence.", " We ran."),
        ('"Why?"\n"[[I was late.]]"\n"Again?"', "Write the missing speech.", 'I was late."'),
        ("It rained.\n\n[[We ran. We hid.]]\n\nIt stopped.", "Write the missing paragraph.", "We ran. We hid."),
    ],
)
def test_an_example_hides_its_answer_from_the_prompt(text, task, answer, base):
    vocabulary = ChatVocabulary(base)
    gap = gap_of(Written(text=text), vocabulary)
    question = "".join(vocabulary.pieces[token] for token in gap.prompt).rpartition("<text>")[2]
    assert task in question and gap.fills[0] not in question
    assert gap.answer == (*vocabulary.encode_joined(answer), vocabulary.end)


def test_each_pass_has_every_example_once(gaps):
    passes = Passes(gaps, 2, 2)
    first, second = (
        [gap for step in steps for batch in passes.step(step) for gap in batch] for steps in (range(3), range(3, 6))
    )
    assert first != second and len(first) == len(second) == len(gaps) and set(first) == set(second) == set(gaps)
