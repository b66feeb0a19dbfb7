"""The careful path from request to result, on the smallest real chat model."""

import numpy as np
import torch

from core.base.schema import FillRequest
from core.base.settings import Settings
from core.decoding.chat_steps import ChatSteps
from core.decoding.proposer import Ask, Effort, Lead
from core.decoding.sampler import Beam
from core.decoding.windows import OpenBlank, Rewrite, Window
from core.evaluation.careful import read_all
from core.networks.chat.onnx_runtime import OnnxChat
from core.networks.chat.torch_runtime import TorchChat
from core.networks.chat.vocabulary import ChatVocabulary
from core.networks.hub import CHAT_FILES, ModelFiles
from core.text.sentences import sentences

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROSE = (
    "The ferry was late again, so we waited in the little cafe by the harbour and watched the gulls fight over a "
    "dropped sandwich. By the time it came, the rain had stopped and the island was in plain sight."
)


def request(draft, **asked):
    return FillRequest(draft=draft, model=f"lm:{SMALL}", seed=0, **asked)


def test_the_int8_runtime_agrees_with_transformers():
    files = ModelFiles(SMALL, also=CHAT_FILES)
    tokens = [ChatVocabulary(files).encode_joined(PROSE)]
    full = read_all(TorchChat(files, torch.device("cpu"), torch.float32), tokens)
    quantised = read_all(OnnxChat(files, Settings(device="cpu")), tokens)
    assert (np.exp(full) * (full - quantised)).sum(axis=1).mean() < 0.1


def test_steering_moves_a_sentence_either_way(engine):
    draft = "We had dinner at the new place on Friday. [sentence]"
    for label in ("positive", "negative"):
        first = engine.fill(request(draft, attributes=[f"sentiment:{label}"], relevance=0.9)).steered[0]
        assert sentences(first.fills[0]) == first.fills
        assert first.relevance > 0.5


def test_a_name_comes_from_the_notebook(engine):
    result = engine.fill(request("I called our dog, ___, and she came running.", note="Our dog is called Pepita."))
    assert result.unmodified[0].fills == ["Pepita"]


def test_a_keyword_is_used(engine):
    result = engine.fill(request("She opened the [phrase: garden] and went out."))
    assert all("garden" in each.fills[0] for each in result.unmodified)


def test_a_rewrite_replaces_whole_sentences_and_keeps_their_number(engine):
    draft = "# Plan\n\nWe need 12 chairs for the party."
    first = engine.rewrite(request(draft, goal="rephrase")).unmodified[0]
    assert first.text != draft and first.text.startswith("# ") and "12" in first.text


def test_a_sound_sentence_is_left_alone_without_a_search(engine, monkeypatch):
    monkeypatch.delattr("core.decoding.sampler.run")
    draft = "The train left the station at nine."
    assert engine.rewrite(request(draft, goal="correct")).unmodified[0].text == draft


def test_a_rewrite_is_pushed_to_the_writers_longer_words_until_it_has_them(engine):
    proposer = engine._models.proposer(f"lm:{SMALL}")
    blank = OpenBlank(0, "sentence", like="It broke again in the night.", rewrite=Rewrite())
    ask = Ask((Lead(Window(("", ""), (blank,), 1)),), Effort(1, cling=2.0))
    tokens = np.array(proposer.model.vocabulary.encode_joined(" broke again the night morning"))
    pushes = proposer._bias(ask, "", Beam(0, ChatSteps.first, " It broke"), tokens, np.zeros(len(tokens)))
    assert pushes.tolist() == [0, 2, 0, 2, 0]
