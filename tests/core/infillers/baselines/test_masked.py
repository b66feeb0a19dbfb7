"""A masked model's steps, against transformers' own forward pass."""

import json
import shutil

import numpy as np
import pytest
import torch
from scipy.stats import nbinom
from tokenizers import Tokenizer
from transformers import AutoModelForMaskedLM

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.engine.models import Models
from core.infillers.protocol import Move
from core.text.template import Example, Template


@pytest.mark.parametrize(
    ("family", "text"), [("bert", "[CLS] The cat sat on{}.[SEP]"), ("roberta", "<s> The cat sat on{}.</s>")]
)
def test_a_fill_of_one_token_has_the_masked_models_probability_times_the_priors(family, text, folders, infillers):
    tokenizer = Tokenizer.from_file(f"{folders[family]}/tokenizer.json")
    ids = tokenizer.encode(text.format("[MASK]" if family == "bert" else "<mask>")).ids
    with torch.no_grad():
        logits = AutoModelForMaskedLM.from_pretrained(folders[family])(torch.tensor([ids])).logits[0, -3]
    logits[ids[-1]] = -torch.inf
    expected = logits.softmax(0)[tokenizer.encode(" home").ids[0]].item() * nbinom.pmf(0, 6, 6 / 8)

    example = Example(Template(("The ", " sat on ", "."), ("word", "phrase")), ("cat", "home"))
    assert np.exp(sum(infillers[family].log_probabilities(example)[1])) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("mark", "joined", "apart"), [("-", "red", None), ("'", "s", " red")])
def test_bert_writes_no_space_inside_a_compound_or_contraction(mark, joined, apart, infillers):
    infiller = infillers["bert"]
    steps, pieces = infiller.begin(Template(("The ", " sat."), ("phrase",))), infiller.vocabulary.pieces
    (following,) = steps.follow([steps.first])
    for piece in (" dog", mark):
        (following,) = steps.follow([Move(following.node, pieces.index(piece), 0)])
    offered = {pieces[token] for token in following.tokens}
    assert joined in offered and f" {joined}" not in offered
    assert apart is None or apart in offered


def test_an_uncased_model_is_refused(folders, tmp_path):
    folder = shutil.copytree(folders["bert"], tmp_path / "uncased")
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["normalizer"]["lowercase"] = True
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    with pytest.raises(InkfillError, match="cannot write capital letters"):
        Models(Settings(device="cpu")).infiller(str(folder))
