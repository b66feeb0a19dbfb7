"""Sentence embeddings from a small encoder that takes no part in steering."""

from collections.abc import Sequence

import numpy as np

from core.base.errors import InkfillError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_TOKENS = 128
_BATCH = 32


class Embedder:
    def __init__(self, name: str = MINILM) -> None:
        from transformers import AutoModel, AutoTokenizer, logging

        from core.networks.packed import pack

        logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._model = AutoModel.from_pretrained(name, use_safetensors=True)
        except OSError as error:
            raise InkfillError(f"Could not download {name}. Check the network and the disk, and try again.") from error
        pack(self._model.requires_grad_(False))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Returns [texts, width]: each text's mean hidden state, scaled to length 1."""
        import torch

        order, rows = np.argsort([len(text) for text in texts], kind="stable"), []
        for start in range(0, len(texts), _BATCH):
            some = [texts[index][: 16 * _TOKENS] for index in order[start : start + _BATCH]]
            batch = self._tokenizer(some, padding=True, truncation=True, max_length=_TOKENS, return_tensors="pt")
            with torch.inference_mode():
                states = self._model(**batch).last_hidden_state
            rows.append(torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(dim=1)))
        return torch.cat(rows).numpy()[np.argsort(order)]
