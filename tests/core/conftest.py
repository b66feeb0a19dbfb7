import json
import string

import pytest

from core.attributes.library import Library
from core.base.settings import Settings
from core.engine.engine import Engine
from core.store import Store
from tests.core.tiny_families import folders, infillers, proposers, small_shapes  # noqa: F401 (fixtures)

TINY_WORDS = "the a cat dog sat ran on mat home was is and good bad red big The Tom She It rain storm oak tree"


def write_tiny_t5(folder, **config):
    """A T5 with random weights and about 130 tokens."""
    import torch
    from transformers import T5Config, T5ForConditionalGeneration

    pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in TINY_WORDS.split())]
    pieces += [*string.ascii_letters, *string.digits, *".,!?'\"-/>_", *(f"<extra_id_{i}>" for i in range(20))]
    shape = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_heads": 4, "num_layers": 2, "decoder_start_token_id": 0}
    torch.manual_seed(0)
    model = T5ForConditionalGeneration(T5Config(vocab_size=len(pieces), dropout_rate=0.0, **shape | config))
    model.save_pretrained(folder)
    tokenizer = {"added_tokens": [], "model": {"unk_id": 2, "vocab": [[piece, -1.0] for piece in pieces]}}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture(scope="session")
def make_tiny(tmp_path_factory):
    return lambda **config: write_tiny_t5(tmp_path_factory.mktemp("tiny"), **config)


@pytest.fixture(scope="session")
def tiny(make_tiny):
    return str(make_tiny())


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    store = Store.open(Settings(home=tmp_path_factory.mktemp("library")))
    yield Library(store)
    store.close()


@pytest.fixture(scope="session")
def tiny_engine(library, tmp_path_factory):
    """For tiny models, whose conversions stay out of the user's cache."""
    return Engine(Settings(cache=tmp_path_factory.mktemp("cache"), device="cpu", threads=1), library)


@pytest.fixture(scope="session")
def engine(library):
    return Engine(Settings(), library)
