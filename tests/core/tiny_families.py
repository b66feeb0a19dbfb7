"""Tiny random models of every family, with tiny tokenizers."""

import string
from contextlib import contextmanager

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForMaskedLM, PreTrainedTokenizerFast

from core.base.settings import Settings
from core.decoding.sampling_proposer import SamplingProposer
from core.engine.models import Models
from core.infillers.registry import FAMILIES, Source
from core.networks.t5.torch_runtime import TorchRuntime
from core.training.baselines import blm, inset, maskgan, scratch, seq2seq
from core.training.baselines.gpt2 import TrainableGpt2

WORDS = "the a cat dog sat ran on mat home was is and good bad red big The Tom She It rain storm oak tree".split()  # noqa: SIM905
BERT = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
TINY = {"width": 32, "inner": 64, "layers": 2, "encoder": 16, "decoder": 24, "opening": 16}
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)


def byte_pairs(controls):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=controls, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([f" {word}" for word in [*WORDS, "..."]], trainer)
    return tokenizer


def word_pieces():
    controls = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = [*controls, *WORDS, *string.ascii_letters, *".,!?'-$\"[]5", *(f"##{c}" for c in string.ascii_letters)]
    tokenizer = Tokenizer(models.WordPiece({token: id_ for id_, token in enumerate(dict.fromkeys(tokens))}))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(controls)
    return tokenizer


def write_tiny_chat(folder, kind="llama", **config):
    tokenizer = byte_pairs(["<|im_start|>", "<|im_end|>"])
    torch.manual_seed(0)
    ids = {"vocab_size": tokenizer.get_vocab_size(), "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
    config = AutoConfig.for_model(kind, initializer_range=0.15, num_key_value_heads=2, **ids, **BERT | config)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, chat_template=CHAT_TEMPLATE).save_pretrained(folder)
    return folder


@contextmanager
def tiny_shapes(encoder):
    """New models that are trained from scratch, and inset, are tiny while this lasts."""
    with pytest.MonkeyPatch.context() as patch:
        for shapes in scratch.SHAPES.values():
            for name, shape in shapes.items():
                patch.setitem(shapes, name, shape | {key: size for key, size in TINY.items() if key in shape})
        patch.setattr(inset, "SETTINGS", inset.SETTINGS | {"encoder": encoder, "width": 16, "bottleneck": 16})
        yield


@pytest.fixture
def small_shapes(folders):
    with tiny_shapes(folders["encoder"]):
        yield


@pytest.fixture(scope="session")
def folders(tmp_path_factory, tiny):
    """By family, with `gpt2` and `encoder` for the bases of others. No weight that training would set is zero."""
    made = {"t5": tiny}
    for name, kind, tokenizer, shape in [
        ("gpt2", AutoModelForCausalLM, byte_pairs(["<|endoftext|>"]), {"n_embd": 32, "n_layer": 2, "n_head": 4}),
        ("bert", AutoModelForMaskedLM, word_pieces(), BERT),
        ("encoder", AutoModel, word_pieces(), BERT | {"hidden_size": 24}),
        ("roberta", AutoModelForMaskedLM, byte_pairs(["<s>", "<pad>", "</s>", "<mask>"]), BERT),
    ]:
        torch.manual_seed(0)
        ids = {"vocab_size": tokenizer.get_vocab_size(), "bos_token_id": 0, "eos_token_id": 0}
        made[name] = str(tmp_path_factory.mktemp(name))
        config = AutoConfig.for_model(name.replace("encoder", "bert"), initializer_range=0.15, **ids, **shape)
        kind.from_config(config).save_pretrained(made[name])
        tokenizer.save(f"{made[name]}/tokenizer.json")
    for family in ("atip", "ilm"):
        model, folder = TrainableGpt2(Source(family, made["gpt2"]), full=False), tmp_path_factory.mktemp(family)
        for weight in model.parameters():
            if weight.requires_grad:
                weight.data = (0.02 * torch.randn_like(weight)).half().float()
        model.export(folder)
        made[family] = str(folder)
    for family, module, base in [
        ("self-attn", scratch, "new"),
        ("tcvae", scratch, "new"),
        ("inset", inset, made["gpt2"]),
        ("seq2seq", seq2seq, "new"),
        ("tigs", seq2seq, "new"),
        ("maskgan", maskgan, "new"),
        ("blm", blm, "new"),
    ]:
        with tiny_shapes(made["encoder"]):
            model, folder = module.trainable(Source(family, base), [*WORDS, "..."]), tmp_path_factory.mktemp(family)
        for weight in model.parameters():
            if weight.requires_grad:
                weight.data += 0.02 * torch.randn_like(weight)
        # These two write whole fills by themselves, which with random weights would seldom end.
        if family == "tigs":
            model.network.bias.data[model.network.vocabulary.end] += 4
        if family == "blm":
            model.network.opening.bias.data[0] += 1.5
        model.export(folder)
        made[family] = str(folder)
    made["lm"] = f"lm:{write_tiny_chat(tmp_path_factory.mktemp('lm'))}"
    return made


@pytest.fixture(scope="session")
def proposers(folders, tmp_path_factory):
    models = Models(
        Settings(device="cpu", cache=tmp_path_factory.mktemp("cache"), threads=1), TorchRuntime("cpu", torch.float32)
    )
    return {family: models.proposer(folder) for family, folder in folders.items() if family in FAMILIES}


@pytest.fixture(scope="session")
def infillers(proposers):
    return {family: each.infiller for family, each in proposers.items() if isinstance(each, SamplingProposer)}
