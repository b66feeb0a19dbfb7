"""Computes features for discriminators on GPT-2: the mean of the pre-trained model's middle-layer states.

No adapter is merged in, so one head works for every GPT-2 infiller, even after that is retrained. The upper layers
specialise in predicting the next token, and a head on them is less accurate and twice as slow.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from transformers import GPT2Model

from core.networks.byte_pairs import BytePairs
from core.networks.packed import pack
from core.networks.pretrained import Pretrained

MAX_TOKENS = 128
_AT_ONCE = 16


class Gpt2Reader:
    def __init__(self, base: Pretrained, device: torch.device) -> None:
        self.name, self.device = base.name, device
        self.vocabulary = BytePairs(base.tokenizer(), "<|endoftext|>", base.name)
        self._gpt2 = base.model(GPT2Model, "gpt2")
        del self._gpt2.h[(len(self._gpt2.h) + 1) // 2 :]
        self._gpt2.to(device)
        for block in self._gpt2.h:
            block.mlp.act = nn.GELU("tanh")  # GPT-2's own function, in one kernel
        pack(self._gpt2)
        self.embeddings: Tensor = self._gpt2.wte.weight

    def means(self, texts: Sequence[Tensor]) -> Tensor:
        """[texts, D], from each text's embeddings [tokens, D]. It is differentiable in them.

        A text is read after the start token, whose own state is left out. Padding comes last, where nothing sees it.
        """
        start = self.embeddings[self.vocabulary.end, None]
        padded = nn.utils.rnn.pad_sequence([torch.cat([start, text]) for text in texts], batch_first=True)
        states = self._gpt2(inputs_embeds=padded, use_cache=False).last_hidden_state
        return torch.stack([row[1 : 1 + len(text)].mean(0) for row, text in zip(states, texts, strict=True)])

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, D]. A text is read as far as its first MAX_TOKENS tokens."""
        vocabulary = self.vocabulary
        ids = [vocabulary.encode(text[: 16 * MAX_TOKENS])[:MAX_TOKENS] or [vocabulary.end] for text in texts]
        order = sorted(range(len(ids)), key=lambda index: len(ids[index]))
        means = np.empty((len(ids), self.embeddings.shape[1]), np.float32)
        for first in range(0, len(order), _AT_ONCE):
            some = order[first : first + _AT_ONCE]
            means[some] = self.means([self.embeddings[ids[index]] for index in some]).cpu().numpy()
        return means
