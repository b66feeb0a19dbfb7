"""INSET's sentence vectors: the frozen encoder, the keyword encoder and the sentence-level transformer.

Every vector has length 1 and lies in the encoder's space, so any two can be compared by their product.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers import BertModel

from core.base.lru import LRU
from core.infillers.baselines.weights import Settings
from core.networks.pretrained import Pretrained

REACH = 4
"""How many sentences on each side are read."""
_TOKENS = 64
_BATCH = 16
# Adam changes all weights at about the same rate, so these factors set how fast each weight takes effect.
_SHARE_GAIN = 5.0
_CORRECTION_GAIN = 0.1


class Gap(NamedTuple):
    """A missing sentence."""

    context: tuple[tuple[int, str], ...]
    """The sentences that are there, each with its offset from the gap."""
    keywords: tuple[str, ...] = ()


def gap_at(index: int, known: Mapping[int, str], keywords: Sequence[str] = ()) -> Gap:
    near = [offset for offset in range(-REACH, REACH + 1) if offset and index + offset in known]
    return Gap(tuple((offset, known[index + offset]) for offset in near), tuple(keywords))


class SentenceEncoder(nn.Module):
    """Encodes sentences as the mean state of a frozen BERT. That is most of a prediction's cost, so they are cached."""

    def __init__(self, name: str, cached: int) -> None:
        super().__init__()
        base = Pretrained(name)
        self.version, self.bert = base.version, base.model(BertModel, "bert")
        self._tokenizer = base.tokenizer()
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.enable_truncation(_TOKENS)
        self._tokenizer.enable_padding()
        self._vectors: LRU[str, Tensor] = LRU(cached)

    def forward(self, texts: Sequence[str]) -> Tensor:
        """[texts, S]."""
        if not texts:
            return torch.zeros(0, self.bert.config.hidden_size, device=self.bert.device)
        return torch.stack(self._vectors.fetch(texts, self._encode))

    @torch.no_grad()
    def _encode(self, texts: list[str]) -> list[Tensor]:
        ordered = sorted(texts, key=len)
        found: dict[str, Tensor] = {}
        for start in range(0, len(texts), _BATCH):
            some = ordered[start : start + _BATCH]
            encoded = [(each.ids, each.attention_mask) for each in self._tokenizer.encode_batch(some)]
            ids, mask = torch.tensor(encoded, device=self.bert.device).unbind(1)
            states = self.bert(ids, attention_mask=mask).last_hidden_state
            found.update(zip(some, normalize((states * mask[..., None]).sum(1)), strict=True))
        return [found[text] for text in texts]


class Mixer(nn.Module):
    """Combines several vectors into one: their weighted mean, plus a transformer's correction that starts at zero."""

    def __init__(self, size: int, places: int, layers: int, settings: Settings) -> None:
        super().__init__()
        width = settings["width"]
        self.shares = nn.Parameter(torch.zeros(places))
        self.places = nn.Embedding(places, width)
        self.inward, self.outward = nn.Linear(size, width), nn.Linear(width, size)
        self.straight = nn.Linear(size, size, bias=False)
        layer = nn.TransformerEncoderLayer(width, settings["heads"], 2 * width, 0.0, batch_first=True, norm_first=True)
        self.layers = nn.TransformerEncoder(layer, layers, nn.LayerNorm(width), enable_nested_tensor=False)
        nn.init.normal_(self.places.weight, std=0.5)
        nn.init.zeros_(self.outward.weight)
        nn.init.zeros_(self.straight.weight)

    def forward(self, queries: Tensor, members: Tensor, places: Sequence[Sequence[int]]) -> Tensor:
        """Returns [N, S]. Query n goes at place 0, and is mixed with the next `len(places[n])` members, at those
        places.
        """
        longest, size = max(map(len, places)), queries.shape[1]
        where = torch.tensor([[0, *row, *[-1] * (longest - len(row))] for row in places], device=queries.device)
        padding, where = where < 0, where.clamp(min=0)
        others = queries.new_zeros(len(queries), longest, size).masked_scatter(~padding[:, 1:, None], members)
        vectors = torch.cat([queries[:, None], others], 1)
        mean = normalize(((_SHARE_GAIN * self.shares).exp()[where][..., None] * vectors).sum(1))
        states = self.layers(self.inward(vectors * size**0.5) + self.places(where), src_key_padding_mask=padding)
        return normalize(mean + _CORRECTION_GAIN * (self.outward(states[:, 0]) / size**0.5 + self.straight(mean)))


class Planner(nn.Module):
    def __init__(self, settings: Settings, cached: int) -> None:
        super().__init__()
        self.encoder = SentenceEncoder(settings["encoder"], cached)
        self.size: int = self.encoder.bert.config.hidden_size
        self.keyword_encoder = Mixer(self.size, 2, 1, settings)
        self.transformer = Mixer(self.size, 2 * REACH + 1, settings["layers"], settings)

    def keywords(self, gaps: Sequence[Gap]) -> Tensor:
        """[N, S]: the sentence that each gap's keywords suggest, in any order; zero where there are none."""
        words = self.encoder([word for gap in gaps for word in gap.keywords])
        places = [[1] * len(gap.keywords) for gap in gaps]
        vectors = self.keyword_encoder(words.new_zeros(len(gaps), self.size), words, places)
        return vectors * torch.tensor([bool(gap.keywords) for gap in gaps], device=words.device)[:, None]

    def forward(self, gaps: Sequence[Gap], keywords: Tensor | None = None) -> Tensor:
        """[N, S]: each missing sentence's predicted vector. The keywords' vector stands in the gap."""
        context = self.encoder([sentence for gap in gaps for _, sentence in gap.context])
        places = [[offset % (2 * REACH + 1) for offset, _ in gap.context] for gap in gaps]
        return self.transformer(self.keywords(gaps) if keywords is None else keywords, context, places)
