"""`atip` and `ilm`: GPT-2 reads the corrupted text, then writes the answers in order.

The model only says where an answer ends. The next marker is put in for it, so there is always one answer a blank.
"""

from collections.abc import Sequence

import numpy as np
import torch

from core.base.errors import InkfillError
from core.infillers.baselines.gpt2.network import Gpt2Network
from core.infillers.baselines.gpt2.tree import Gpt2Tree
from core.infillers.baselines.gpt2.weights import merge
from core.infillers.loader import Loader
from core.infillers.protocol import Move, Next
from core.infillers.registry import FAMILIES, Source
from core.infillers.steps import KnownSteps, nearness, shortlist
from core.networks.packed import pack
from core.networks.pretrained import Pretrained, centred, runtime_name, torch_device
from core.text.template import Example, Template


def load(source: Source, loader: Loader) -> "Gpt2Infiller":
    if not source.adapter:
        start = source.family if source.base == FAMILIES[source.family].base else f"{source.family}:{source.base}"
        raise InkfillError(
            f"{source.base} needs trained weights to fill blanks as {source.family}, and there are none. Run "
            f"`inkfill train --model {start} --data FILE --out my-model`, then choose the model my-model."
        )
    base = Pretrained(source.base, source.adapter)
    network = Gpt2Network(base, source.family)
    merge(network, source.adapter)
    pack(network.requires_grad_(False).to(torch_device(loader.settings)))
    return Gpt2Infiller(network, base.version)


class Gpt2Infiller:
    def __init__(self, network: Gpt2Network, version: str) -> None:
        self.network, self.vocabulary = network, network.vocabulary
        self.version, self.runtime = version, runtime_name(network.device)

    def begin(self, template: Template) -> "Gpt2Steps":
        return Gpt2Steps(Gpt2Tree(self.network, template), self.vocabulary.end, len(self.vocabulary.pieces))

    @torch.no_grad()
    def log_probabilities(self, example: Example) -> list[list[float]]:
        return [slot.tolist() for slot in self.network.score([example])[0]]

    def nearness(self, words: Sequence[str]) -> np.ndarray:
        return nearness(centred(self.network.gpt2.wte.weight), self.vocabulary, words)[: len(self.vocabulary.pieces)]


class Gpt2Steps(KnownSteps):
    def __init__(self, tree: Gpt2Tree, end: int, size: int) -> None:
        super().__init__(Move(tree.root, end, 0))
        self.tree, self._end, self._size = tree, end, size

    def _make(self, moves: list[Move]) -> list[Next]:
        nodes, rows = self.tree.grow([move.parent for move in moves], [move.token for move in moves])
        return [shortlist(*pair, self._end, self._size) for pair in zip(nodes, rows.cpu().numpy(), strict=True)]
