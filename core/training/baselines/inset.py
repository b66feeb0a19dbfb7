"""Trains INSET. Its three parts learn side by side from the same passages, and share no gradient.

- The decoder writes the masked sentence from its vector, which is made noisy in two ways: 15% of it is dropped, and it
  is moved some or all of the way to the predicted vector, the only kind that it will get when filling.
- The keyword encoder is distilled: from a few of a sentence's words, it is to give the encoder's vector of the whole.
- The sentence-level transformer predicts each sentence of the passage in turn from the others.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from core.infillers.baselines import weights
from core.infillers.baselines.inset import Inset, gaps_in
from core.infillers.baselines.inset_vectors import gap_at
from core.infillers.baselines.rows import UNSCORED, PlacedColumns, PlacedToken, padded, sights, split
from core.infillers.registry import Source
from core.networks.embedder import MINILM
from core.networks.pretrained import Pretrained
from core.text.english import content_words
from core.text.template import Example
from core.training.loop import Loss, Trainable

SETTINGS: weights.Settings = {"encoder": MINILM, "width": 256, "heads": 4, "layers": 2, "bottleneck": 128}

_CACHED_VECTORS = 300_000  # about 600 MB
_DROPPED = 0.15
_KEYWORD_COUNTS = (0, 0, 0, 0, 0, 1, 2, 2, 3, 6)
# The cosine loss alone pulls every prediction towards the average sentence. So a contrastive loss also rewards picking
# the true sentence out from the sentences of other passages.
_CONTRAST = 0.5
_SHARPNESS = 20.0
_COUNTED_PASSAGES = 4000
_COMMON_TOKENS = 5000
_DRAWN_TOKENS = 1000


class TrainableInset(Trainable):
    batch, batches = 16, 1
    figures = ("cosine", "cosine of the context's mean", "cosine from keywords alone")

    def __init__(self, source: Source, texts: Sequence[str]) -> None:
        super().__init__()
        base = Pretrained(source.base, source.adapter)
        self._base = str(base.folder.resolve()) if Path(source.base).is_dir() else source.base
        if source.adapter:
            self.network, self._settings = weights.read(source.adapter, lambda kept: Inset(base, kept, _CACHED_VECTORS))
        else:
            self.network, self._settings = Inset(base, SETTINGS, _CACHED_VECTORS), SETTINGS
        self.version = f"{base.version} {self.network.planner.encoder.version}"
        self.summary = f"Adapters on `{source.base}`, and two transformers over `{self._settings['encoder']}`'s vectors"
        some = Random(0).sample(texts, min(len(texts), _COUNTED_PASSAGES))
        counts = Counter(token for text in some for token in self.network.vocabulary.encode(text))
        self._common = {token for token, _ in counts.most_common(_COMMON_TOKENS)}

    def forward(self, examples: Sequence[Example]) -> Loss:
        random = Random(repr(examples))  # Seeding with the examples makes a resumed run draw the same numbers.
        passages = [_completed(example) for example in examples]
        planning, figures = self._plan([[sentence for sentence, _ in passage] for passage in passages], random)
        true = self.network.planner.encoder([sentence for passage in passages for sentence, own in passage if own])
        generator = torch.Generator().manual_seed(random.getrandbits(63))
        noise = torch.rand(len(true), 1 + true.shape[1], generator=generator).to(true.device)
        # A quarter stay the true vector, and a quarter become the predicted one.
        shares = (2 * noise[:, :1] - 0.5).clamp(0, 1)
        vectors = (true * (noise[:, 1:] > _DROPPED)).lerp(self._predicted(examples), shares)
        states, rows, targets, tokens = self._decode(examples, normalize(vectors))
        nats = self._sampled_nats(states, rows, targets, random)
        return Loss(nats, tokens, nats + planning, figures)

    def held_out(self, examples: Sequence[Example]) -> Loss:
        """Measures the loss as filling would see it: from the predicted vector, and over the whole vocabulary."""
        passages = [[sentence for sentence, _ in _completed(example)] for example in examples]
        _, figures = self._plan(passages, Random(repr(examples)))
        states, rows, targets, tokens = self._decode(examples, self._predicted(examples))
        return Loss(cross_entropy(self.network.logits(states, rows), targets, reduction="sum"), tokens, None, figures)

    @torch.no_grad()
    def _predicted(self, examples: Sequence[Example]) -> Tensor:
        return self.network.planner([gap for example in examples for gap in gaps_in(example.template)])

    def _plan(self, passages: list[list[str]], random: Random) -> tuple[Tensor, tuple[float, ...]]:
        """The summed losses of the keyword encoder and the sentence-level transformer, and `figures`."""
        planner, gaps = self.network.planner, []
        for passage in passages:
            for index, sentence in enumerate(passage):
                words = list(dict.fromkeys(content_words(sentence)))
                chosen = random.sample(words, min(len(words), random.choice(_KEYWORD_COUNTS)))
                gaps.append(gap_at(index, dict(enumerate(passage)), chosen))
        true = planner.encoder([sentence for passage in passages for sentence in passage])
        hints = planner.keywords(gaps)
        predicted = planner(gaps, hints.detach())
        hinted = torch.tensor([bool(gap.keywords) for gap in gaps], device=true.device)
        owners = torch.tensor([index for index, passage in enumerate(passages) for _ in passage], device=true.device)
        itself = torch.eye(len(gaps), dtype=torch.bool, device=true.device)
        siblings = (owners[:, None] == owners) & ~itself
        picks = (_SHARPNESS * predicted @ true.T).masked_fill(siblings, -torch.inf).log_softmax(1).diagonal()
        cosines, distilled = (predicted * true).sum(1), (hints * true).sum(1)[hinted]
        means = (normalize(siblings.float() @ true) * true).sum(1)
        loss = (1 - cosines).sum() - _CONTRAST * picks.sum() + (1 - distilled).sum()
        shown = cosines[~hinted], means[~hinted], distilled
        return loss, tuple(each.sum().item() / max(1, len(each)) for each in shown)

    def _decode(self, examples: Sequence[Example], vectors: Tensor) -> tuple[Tensor, PlacedColumns, Tensor, int]:
        """Decodes all the examples as one unpadded sequence.

        Returns the states of the scored rows, those rows, their targets, and the number of rows read.
        """
        network, line, targets = self.network, list[PlacedToken](), []
        for example in examples:
            rows, own = network.script(example.template).lay_out(example)
            earlier = line[-1].stream + 1 if line else 0
            line += [row._replace(stream=earlier + row.stream) for row in rows]
            targets += own
        table, _ = padded([line], network.device)
        states, _ = network.read(vectors, table, sights(table.stream[0]))
        wanted = torch.tensor([targets], device=network.device)
        scored = wanted != UNSCORED
        return states[scored], table[scored], wanted[scored], len(line)

    def _sampled_nats(self, states: Tensor, rows: PlacedColumns, targets: Tensor, random: Random) -> Tensor:
        """Estimates the loss with a sampled softmax, since the full one would cost as much as the rest of distilgpt2.

        It covers the end token, the common tokens, the targets, and a sample of the others that is weighted to stand
        for them all.
        """
        network, end = self.network, self.network.vocabulary.end
        certain = self._common.union(targets.tolist(), [end])
        others = [token for token in range(len(network.embeddings)) if token not in certain]
        drawn = random.sample(others, min(len(others), _DRAWN_TOKENS))
        tokens = torch.tensor([*sorted(certain), *drawn], device=states.device)
        counts = states.new_tensor([1.0] * len(certain) + [len(others) / len(drawn) for _ in drawn])
        logits = states @ network.embeddings[tokens].T + counts.log()
        logits = torch.where(tokens == end, network.end_logits(states, rows)[:, None], logits)
        return cross_entropy(logits, torch.searchsorted(tokens[: len(certain)], targets), reduction="sum")

    def export(self, folder: Path) -> None:
        weights.write(folder, "inset", self._base, self._settings, self.network)


def _completed(example: Example) -> list[tuple[str, bool]]:
    """The passage's sentences with the true fills put back, and whether each had a slot."""
    fills, found = iter(example.fills), []
    for part in split(example.template):
        text = part.texts[0] + "".join(next(fills) + following for following in part.texts[1:])
        found.append((" ".join(text.split()) if part.roles else text, bool(part.roles)))
    return found


trainable = TrainableInset
