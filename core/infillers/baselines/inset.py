"""`inset` (Huang, Zhang, Elachqar and Cheng, 2020): predict the missing sentence's vector, then decode it.

The decoder is a frozen GPT-2 with adapters that are given the vector. It writes one sentence from its start, and sees
the other sentences only through that vector. Where part of the sentence is there, as keywords are or the words around
a phrase, it reads that part as its own, and the part's content words are the keywords of the prediction.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, normalize, scaled_dot_product_attention
from transformers import GPT2Model

from core.infillers.baselines import weights
from core.infillers.baselines.inset_vectors import Gap, Planner, gap_at
from core.infillers.baselines.network import Baseline, CachedSteps, Network
from core.infillers.baselines.rows import PlacedColumns, PlacedToken, Script, encode_texts, role_number, split
from core.infillers.loader import Loader
from core.infillers.registry import Source
from core.networks.byte_pairs import BytePairs
from core.networks.packed import pack
from core.networks.pretrained import Pretrained, torch_device
from core.text.english import content_words
from core.text.template import ROLES, Template

_CACHED_VECTORS = 4096
_KEYWORDS = 8
_ALONE = Template(("", ""), ("sentence",))
# Adam changes all weights at about the same rate, so these factors set how fast each weight takes effect.
_ADAPTER_GAIN = 2.0
_WORDS_GAIN = 0.25
_END_GAIN = 0.1
_BIAS_GAIN = 30.0


def load(source: Source, loader: Loader) -> "InsetInfiller":
    adapter = weights.required(source)
    base = Pretrained(source.base, adapter)
    network, _ = weights.read(adapter, lambda settings: Inset(base, settings, _CACHED_VECTORS))
    pack(network.to(torch_device(loader.settings)))
    return InsetInfiller(network, base.version)


def gaps_in(template: Template) -> list[Gap]:
    """Returns a gap for each sentence that has a slot."""
    parts = split(template)
    known = {index: part.texts[0] for index, part in enumerate(parts) if not part.roles}
    return [
        gap_at(index, known, list(dict.fromkeys(content_words(" ".join(part.texts))))[:_KEYWORDS])
        for index, part in enumerate(parts)
        if part.roles
    ]


class Bottleneck(nn.Module):
    """A bottleneck layer after one of GPT-2's blocks. It mixes in the sentence's vector and the slot's role."""

    def __init__(self, width: int, size: int, inner: int) -> None:
        super().__init__()
        self.down, self.vector, self.up = nn.Linear(width, inner), nn.Linear(size, inner), _zero(inner, width)
        self.roles = nn.Parameter(torch.zeros(1 + len(ROLES), inner))

    def forward(self, x: Tensor, vectors: Tensor, rows: PlacedColumns) -> Tensor:
        inner = self.down(layer_norm(x, x.shape[-1:])) + self.vector(vectors)[rows.stream] + self.roles[rows.role]
        return x + _ADAPTER_GAIN * self.up(gelu(inner))


def _zero(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class Inset(Network):
    """INSET's network. Its context is a vector for each sentence, [streams, S]. Untrained, it writes as GPT-2 does."""

    def __init__(self, base: Pretrained, settings: weights.Settings, cached: int) -> None:
        super().__init__()
        self.gpt2 = base.model(GPT2Model, "gpt2")
        self.vocabulary = BytePairs(base.tokenizer(), "<|endoftext|>", base.name)
        self.planner = Planner(settings, cached)
        width, size = self.gpt2.config.n_embd, self.planner.size
        self.adapters = nn.ModuleList(Bottleneck(width, size, settings["bottleneck"]) for _ in self.gpt2.h)
        self.to_state, self.to_words = _zero(size, width), _zero(size, width)
        self.end = nn.Parameter(torch.zeros(width))
        self.end_roles = nn.Parameter(torch.zeros(1 + len(ROLES)))
        self.head = nn.Linear(width, self.gpt2.config.vocab_size, bias=False, device="meta")
        self.head.weight = self.gpt2.wte.weight
        if self.gpt2.config.activation_function == "gelu_new":  # the same function, in one kernel
            for block in self.gpt2.h:
                block.mlp.act = nn.GELU("tanh")

    @property
    def embeddings(self) -> Tensor:
        return self.gpt2.wte.weight

    def script(self, template: Template) -> Script:
        end, openings = self.vocabulary.end, list[list[PlacedToken]]()
        for stream, part in enumerate(part for part in split(template) if part.roles):
            texts = encode_texts(part, self.vocabulary)
            # Start with a full stop, since GPT-2's states at position 0 are too large for the adapters to change.
            texts[0][:0] = [end, *self.vocabulary.encode_joined(".")]
            for role, ids, following in zip(part.roles, texts, texts[1:], strict=False):
                row = PlacedToken(
                    end, slot=len(openings), role=role_number(role), after=[*following, end][0], stream=stream
                )
                openings.append([row._replace(token=token, inner=at) for at, token in enumerate(ids or [end])])
        return Script(template, self.vocabulary, [], openings, running=True)

    def condition(self, script: Script) -> Tensor:
        return self.planner(gaps_in(script.template))

    def read(
        self, context: Tensor, rows: PlacedColumns, seen: Tensor, past: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        gpt2, vectors, kept = self.gpt2, context * context.shape[1] ** 0.5, []
        x = gpt2.wte(rows.token) + gpt2.wpe(rows.inner.clamp(max=gpt2.config.n_positions - 1))
        for index, (block, adapter) in enumerate(zip(gpt2.h, self.adapters, strict=True)):
            queries, own = block.attn.c_attn(block.ln_1(x)).tensor_split([x.shape[-1]], -1)
            kept.append(own)
            keys, values = (own if past is None else torch.cat([past[index], own], 1)).chunk(2, -1)
            q, k, v = (part.unflatten(-1, (gpt2.config.n_head, -1)).transpose(1, 2) for part in (queries, keys, values))
            x = x + block.attn.c_proj(scaled_dot_product_attention(q, k, v, seen).transpose(1, 2).flatten(2))
            x = adapter(x + block.mlp(block.ln_2(x)), vectors, rows)
            if not index:
                x = x + self.to_state(vectors)[rows.stream]
        # A sentence's vector is close to a bag of its words, so it also has a straight path to their logits.
        return gpt2.ln_f(x) + _WORDS_GAIN * self.to_words(vectors)[rows.stream], kept

    def logits(self, states: Tensor, rows: PlacedColumns) -> Tensor:
        logits = self.head(states)
        logits[:, self.vocabulary.end] = self.end_logits(states, rows)
        return logits

    def end_logits(self, states: Tensor, rows: PlacedColumns) -> Tensor:
        """Returns the logits [N] for ending the fill. Before training, they equal those of the token after the slot."""
        towards = self.embeddings[rows.after] + _END_GAIN * self.end
        return (states * towards).sum(1) + _BIAS_GAIN * self.end_roles[rows.role]


class InsetInfiller(Baseline[Inset]):
    @torch.no_grad()
    def coherence(self, before: str, candidates: Sequence[str], after: str) -> np.ndarray:
        """For each candidate sentence, its cosine with the vector that is predicted between the two texts."""
        planner = self.network.planner
        (predicted,) = planner(gaps_in(Template((before, after), ("sentence",))))
        return (planner.encoder(candidates) @ predicted).cpu().numpy()

    @torch.no_grad()
    def between(self, first: str, second: str, share: float) -> CachedSteps:
        """Steps that decode the vector which lies `share` of the way from the first sentence's to the second's."""
        start, end = self.network.planner.encoder([first, second])
        return CachedSteps(self.network, self.network.script(_ALONE), normalize(start.lerp(end, share)[None]))
