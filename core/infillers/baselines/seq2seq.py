"""`seq2seq`, the LSTM baseline of Zhu, Hu and Xing (2019). `tigs` and `maskgan` use the same network.

A two-way LSTM reads the template. A second LSTM writes the blanks in turn, and attends to what the first has read.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from core.base.errors import InkfillError
from core.infillers.baselines import weights
from core.infillers.baselines.network import Baseline
from core.infillers.baselines.rows import PlacedColumns, PlacedToken, Script, encode_texts, padded, role_number
from core.infillers.baselines.scratch import Scratch
from core.infillers.loader import Loader
from core.infillers.registry import Source, identify
from core.networks.pretrained import torch_device
from core.text.template import Template

State = tuple[Tensor, Tensor]
"""The decoder's hidden state and cell, each [1, B, H]."""


def load(source: Source, loader: Loader) -> "Baseline[Seq2Seq]":
    adapter = weights.required(source)
    network, _ = weights.read(adapter, Seq2Seq)
    return Baseline(network.to(torch_device(loader.settings)), adapter.digest())


def with_base_weights(source: Source) -> Source:
    """`tigs:MODEL` and `maskgan:MODEL` start from the weights of a seq2seq model."""
    if source.adapter or source.base == "new":
        return source
    base = identify(source.base)
    if base.family != "seq2seq":
        raise InkfillError(f"{source.family} starts from a seq2seq model, and {source.base} is a {base.family} model.")
    return replace(source, adapter=weights.required(base))


class EncodedTemplate(NamedTuple):
    states: Tensor  # [B, M, 2E]
    padding: Tensor
    blanks: Tensor
    """The state at each slot's <m>, [B, slots, 2E]."""


class Seq2Seq(Scratch):
    def __init__(self, settings: weights.Settings) -> None:
        super().__init__(settings)
        width, reading, writing = settings["width"], settings["encoder"], settings["decoder"]
        self.forwards, self.backwards = (nn.LSTM(width, reading, batch_first=True) for _ in range(2))
        self.blank_input = nn.Linear(2 * reading, width)
        self.decoder = nn.LSTM(2 * width, writing, batch_first=True)
        self.query = nn.Linear(writing, 2 * reading, bias=False)
        self.output = nn.Linear(writing + 2 * reading, width)

    def script(self, template: Template) -> Script:
        first, *later = encode_texts(template, self.vocabulary)
        text = [PlacedToken(token) for token in [self.bos, *first]]
        for role, ids in zip(template.roles, later, strict=True):
            text += [PlacedToken(self.blank, role=role_number(role)), *map(PlacedToken, ids)]
        return self.scripted(template, [*text, PlacedToken(self.eos)])

    def encode(self, scripts: Sequence[Script]) -> EncodedTemplate:
        text, padding = padded([script.text for script in scripts], self.device)
        x, lines = self.embed(text), torch.arange(len(scripts), device=self.device)[:, None]
        # Each line is reversed without its padding. A packed sequence would do this too, but is slow on a CPU.
        mirror = ((~padding).sum(1, keepdim=True) - 1 - torch.arange(x.shape[1], device=self.device)) % x.shape[1]
        states = torch.cat([self.forwards(x)[0], self.backwards(x[lines, mirror])[0][lines, mirror]], -1)
        places = (text.role == 0).int().argsort(dim=1, stable=True)[:, : max(len(each.openings) for each in scripts)]
        return EncodedTemplate(states, padding, self.blank_input(states[lines, places]))

    def condition(self, script: Script) -> EncodedTemplate:
        return self.encode([script])

    def decode(
        self, template: EncodedTemplate, inputs: Tensor, slots: Tensor, state: State | None = None
    ) -> tuple[Tensor, State]:
        """Reads embedded rows [B, T, W] of the given slots. One template may serve all B lines."""
        blanks = template.blanks.expand(len(inputs), -1, -1).take_along_dim(slots[..., None], 1)
        hidden, after = self.decoder(torch.cat([inputs, blanks], -1), state)
        scores = self.query(hidden) @ template.states.mT
        attended = scores.masked_fill(template.padding[:, None], -torch.inf).softmax(-1) @ template.states
        return self.norm(self.output(torch.cat([hidden, attended], -1))), after

    def read(
        self, context: EncodedTemplate, rows: PlacedColumns, seen: Tensor, past: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """Without `past`, the rows follow one another, and only the state after the last is kept.

        With it, each row is one step on from the latest earlier row that it sees.
        """
        inputs = self.embed_fills(rows)
        if past is None:
            states, after = self.decode(context, inputs, rows.slot)
        else:
            earlier = past.shape[2]
            parents = (seen[:, :earlier] * torch.arange(1, earlier + 1, device=self.device)).argmax(1)
            hidden, cell = past[:, :, parents]
            states, after = self.decode(context, inputs.transpose(0, 1), rows.slot.T, (hidden, cell))
            states = states.transpose(0, 1)
        return states, list(after)
