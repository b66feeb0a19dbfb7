"""The network of the Blank Language Model (Shen, Quach, Barzilay and Jaakkola, 2020).

A *canvas* is a text with blanks. An *action* chooses a blank, writes a token in it, and opens a new blank on either
side of that token, on both or on neither.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor, nn

from core.infillers.baselines import weights
from core.infillers.baselines.rows import PlacedToken, encode_texts, padded, role_number
from core.infillers.baselines.scratch import Scratch, new_layers
from core.infillers.baselines.searched import Fill
from core.text.template import Template

LEFT, RIGHT = 2, 1
"""The four ways to open blanks beside a token are numbered by the sum of these."""


class Canvas(NamedTuple):
    rows: list[PlacedToken]
    blanks: list[list[int]]
    """For each slot, the rows that are its blanks."""


class BlankModel(Scratch):
    def __init__(self, settings: weights.Settings) -> None:
        super().__init__(settings)
        width, self._heads, hidden = settings["width"], settings["heads"], settings["opening"]
        self.layers = new_layers(nn.TransformerEncoderLayer, settings["layers"], settings)
        self.choice = nn.Linear(width, 1)
        self.opening_state, self.opening_token = nn.Linear(width, hidden), nn.Linear(width, hidden, bias=False)
        self.opening = nn.Linear(hidden, 4)

    def texts(self, template: Template) -> list[list[int]]:
        texts = encode_texts(template, self.vocabulary)
        return [[self.bos, *texts[0]], *texts[1:-1], [*texts[-1], self.eos]]

    def canvas(self, template: Template, texts: Sequence[Sequence[int]], slots: Sequence[Fill]) -> Canvas:
        """`slots` has the content of the first slots, where a run of <m> is one blank. Any later slot is one blank."""
        cells = [(token, 0, 0) for token in texts[0]]
        blanks = []
        for slot, (role, text) in enumerate(zip(template.roles, texts[1:], strict=True)):
            content = slots[slot] if slot < len(slots) else (self.blank,)
            tokens = [token for key, run in groupby(content) for token in ([key] if key == self.blank else run)]
            blanks.append([len(cells) + place for place, token in enumerate(tokens) if token == self.blank])
            written = len(tokens) - len(blanks[-1])
            cells += [*((token, role_number(role), written) for token in tokens), *((token, 0, 0) for token in text)]
        sides = [self.bos, *(token for token, *_ in cells), self.eos]
        rows = [
            PlacedToken(token, inner=written, role=role, before=sides[place], after=sides[place + 2])
            for place, (token, role, written) in enumerate(cells)
        ]
        return Canvas(rows, blanks)

    def states(self, canvases: Sequence[Canvas]) -> Tensor:
        """[B, T, W]."""
        rows, padding = padded([canvas.rows for canvas in canvases], self.device)
        bias = self._distance_bias(padding.shape[1]).masked_fill(padding[:, None, None], -torch.inf).flatten(0, 1)
        x = self.embed_fills(rows)
        for layer in self.layers:
            own = layer.norm1(x)
            x = x + layer.self_attn(own, own, own, attn_mask=bias, need_weights=False)[0]
            x = x + layer.linear2(layer.activation(layer.linear1(layer.norm2(x))))
        return self.norm(x)

    def _distance_bias(self, length: int) -> Tensor:
        """[1, heads, T, T]. Each head favours near tokens on one side, since an action moves every later position."""
        places, heads = (torch.arange(count, device=self.device) for count in (length, self._heads))
        ahead = (places - places[:, None]) * (1 - 2 * (heads % 2))[:, None, None]
        slopes = 0.5 * 0.2 ** (heads // 2)[:, None, None]
        return -(slopes * ahead.abs() + 3.0 * (ahead < 0))[None]

    def token_scores(self, states: Tensor) -> Tensor:
        """[..., V]: the log-probability of each token in a blank. The end marker leaves a slot empty."""
        return nn.functional.linear(states, self.embeddings, self.bias).log_softmax(-1)

    def opening_scores(self, states: Tensor, tokens: Tensor) -> Tensor:
        """[..., 4]: the log-probability of each way to open blanks beside the tokens."""
        embedded = nn.functional.layer_norm(self.words(tokens), states.shape[-1:])
        return self.opening((self.opening_state(states) + self.opening_token(embedded)).relu()).log_softmax(-1)
