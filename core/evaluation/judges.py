"""Outside models that judge results. They share no weights with the engine, and it never consults them."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

POLARITY_JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
FLUENCY_JUDGE = "openai-community/gpt2"
_BATCH = 16


@cache
def _load(kind: Any, name: str) -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(name), kind.from_pretrained(name, use_safetensors=True, dtype=torch.float32)


@torch.inference_mode()
def polarities(texts: Sequence[str]) -> list[str]:
    """ "positive" or "negative" for each text."""
    tokenizer, model = _load(AutoModelForSequenceClassification, POLARITY_JUDGE)
    labels = []
    for start in range(0, len(texts), _BATCH):
        batch = tokenizer(list(texts[start : start + _BATCH]), padding=True, truncation=True, return_tensors="pt")
        labels += [model.config.id2label[best].lower() for best in model(**batch).logits.argmax(-1).tolist()]
    return labels


@torch.inference_mode()
def perplexity(texts: Sequence[str]) -> float:
    """Over all the texts' tokens together. Each text is read from the start-of-text token."""
    tokenizer, model = _load(AutoModelForCausalLM, FLUENCY_JUDGE)
    rows = sorted((torch.tensor([tokenizer.bos_token_id, *tokenizer.encode(text)]) for text in texts), key=len)
    nats, tokens = 0.0, 0
    for start in range(0, len(rows), _BATCH):
        ids = torch.nn.utils.rnn.pad_sequence(rows[start : start + _BATCH], batch_first=True, padding_value=-100)
        logits = model(ids[:, :-1].clamp(min=0)).logits
        nats += torch.nn.functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten(), reduction="sum").item()
        tokens += int((ids[:, 1:] >= 0).sum())
    return math.exp(nats / tokens)
