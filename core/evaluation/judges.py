"""Outside models that judge results. The engine never consults them, and no judge of labels shares its weights."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer, logging

from core.base.errors import InkfillError
from core.networks.embedder import Embedder
from core.networks.packed import pack

POLARITY_JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
FLUENCY_JUDGE = "openai-community/gpt2"
LABEL_JUDGE = "intfloat/e5-small-v2"
_BATCH = 16
_BATCH_TOKENS = 512  # Batches are small because each token has 50,257 logits.


@cache
def _load(kind: Any, name: str) -> tuple[Any, Any]:
    logging.disable_progress_bar()
    try:
        model = kind.from_pretrained(name, use_safetensors=True, dtype=torch.float32)
        pack(model.requires_grad_(False))
        return AutoTokenizer.from_pretrained(name), model
    except OSError as error:
        raise InkfillError(f"Could not download {name}. Check the network and the disk, and try again.") from error


def label_encoder() -> Callable[[Sequence[str]], np.ndarray]:
    """What a judge of labels is fitted on. The model's card asks for the prefix."""
    embed = Embedder(LABEL_JUDGE)
    return lambda texts: embed([f"query: {text}" for text in texts])


@torch.inference_mode()
def polarities(texts: Sequence[str]) -> list[str]:
    """ "positive" or "negative" for each text."""
    tokenizer, model = _load(AutoModelForSequenceClassification, POLARITY_JUDGE)
    labels = []
    for start in range(0, len(texts), _BATCH):
        batch = tokenizer(list(texts[start : start + _BATCH]), padding=True, truncation=True, return_tensors="pt")
        labels += [model.config.id2label[best].lower() for best in model(**batch).logits.argmax(-1).tolist()]
    return labels


def perplexity(texts: Sequence[str]) -> float:
    """Returns the perplexity over all the texts' tokens together."""
    nats, tokens = np.sum(surprisals(texts), axis=0)
    return math.exp(nats / tokens)


@torch.inference_mode()
def surprisals(texts: Sequence[str]) -> list[tuple[float, int]]:
    """Returns each text's total nats and its number of tokens. A text longer than the context is read in pieces."""
    tokenizer, model = _load(AutoModelForCausalLM, FLUENCY_JUDGE)
    rows = [[tokenizer.bos_token_id, *tokenizer.encode(text, verbose=False)] for text in texts]
    context = model.config.max_position_embeddings
    pieces = [(i, row[at : at + context + 1]) for i, row in enumerate(rows) for at in range(0, len(row) - 1, context)]
    pieces.sort(key=lambda piece: -len(piece[1]))
    nats, start = [0.0] * len(rows), 0
    while start < len(pieces):
        batch = pieces[start : start + max(1, _BATCH_TOKENS // len(pieces[start][1]))]
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for _, ids in batch], True, padding_value=-100)
        logits = model(ids[:, :-1].clamp(min=0), use_cache=False).logits
        losses = torch.nn.functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten(), reduction="none")
        for (index, _), loss in zip(batch, losses.view(len(batch), -1).sum(dim=1).tolist(), strict=True):
            nats[index] += loss
        start += len(batch)
    return [(each, len(row) - 1) for each, row in zip(nats, rows, strict=True)]
