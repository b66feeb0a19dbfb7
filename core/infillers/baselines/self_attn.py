"""`self-attn` (Zhu, Hu and Xing, 2019): a transformer decoder that attends to the template and fills blanks in turn.

The template is not encoded: the decoder attends to its embeddings. Positions are segment-aware. The texts and the
blanks are the segments, and a token is placed by its segment and its offset in it, so a fill moves nothing after it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from core.infillers.baselines import weights
from core.infillers.baselines.network import Baseline
from core.infillers.baselines.rows import PlacedColumns, PlacedToken, Script, encode_texts, padded, role_number
from core.infillers.baselines.scratch import Scratch, attend, new_layers
from core.infillers.loader import Loader
from core.infillers.registry import Source
from core.networks.pretrained import torch_device
from core.text.template import Template


def load(source: Source, loader: Loader) -> "Baseline[SelfAttention]":
    adapter = weights.required(source)
    network, _ = weights.read(adapter, SelfAttention)
    return Baseline(network.to(torch_device(loader.settings)), adapter.digest())


class Memory(NamedTuple):
    text: Tensor  # [B, M, W]
    padding: Tensor


class SelfAttention(Scratch):
    def __init__(self, settings: weights.Settings) -> None:
        super().__init__(settings)
        self.text_norm = nn.LayerNorm(settings["width"])
        self.layers = new_layers(nn.TransformerDecoderLayer, settings["layers"], settings)

    def script(self, template: Template) -> Script:
        """Lays out the text. A token's positions are its segment and its offsets from that segment's start and end."""
        segments = encode_texts(template, self.vocabulary)
        segments[0].insert(0, self.bos)
        segments[-1].append(self.eos)
        text = []
        for index, ids in enumerate(segments):
            if index:
                text.append(PlacedToken(self.blank, 2 * index - 1, role=role_number(template.roles[index - 1])))
            text += [PlacedToken(token, 2 * index, offset, len(ids) - offset) for offset, token in enumerate(ids)]
        return self.scripted(template, text)

    def remember(self, scripts: Sequence[Script]) -> Memory:
        text, padding = padded([script.text for script in scripts], self.device)
        return Memory(self.text_norm(self.embed(text)), padding)

    def condition(self, script: Script) -> Memory:
        return self.remember([script])

    def read(
        self, context: Memory, rows: PlacedColumns, seen: Tensor, past: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        x, kept = self.embed_fills(rows), []
        for index, layer in enumerate(self.layers):
            kept.append(own := layer.norm1(x))
            x = x + attend(layer.self_attn, own, own if past is None else torch.cat([past[index], own], 1), seen, None)
            x = x + attend(layer.multihead_attn, layer.norm2(x), context.text, None, context.padding)
            x = x + layer.linear2(layer.activation(layer.linear1(layer.norm3(x))))
        return self.norm(x), kept
