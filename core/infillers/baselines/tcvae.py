"""`tcvae` (Wang and Wan, 2019): a transformer whose output also depends on a latent z, drawn once for a template.

    log p(y | x) >= E_q log p(y | x, z) - KL(q(z | x, y) || p(z | x))

Encoder and decoder are the same layers: at each, a fill's rows attend to that layer's input for the text and for the
fill so far. z joins only after the last layer. So the decoder's states do not depend on it, and the posterior can pool
them, where the paper encodes the whole story a second time.
"""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from core.infillers.baselines import weights
from core.infillers.baselines.network import Baseline, CachedSteps
from core.infillers.baselines.rows import PlacedColumns, PlacedToken, Script, encode_texts, padded, role_number, split
from core.infillers.baselines.scratch import Scratch, TrainingBatch, attend, new_layers
from core.infillers.loader import Loader
from core.infillers.registry import Source
from core.networks.pretrained import torch_device
from core.text.template import Example, Template

_REACH = 4  # sentences further than this from the first blank's count as this far
_LOG_SPREAD = 4.0  # the most that a log standard deviation can be, either way


def load(source: Source, loader: Loader) -> "TcvaeInfiller":
    adapter = weights.required(source)
    network, _ = weights.read(adapter, Tcvae)
    return TcvaeInfiller(network.to(torch_device(loader.settings)), adapter.digest())


class LayeredMemory(NamedTuple):
    inputs: list[Tensor]
    """The text as each layer receives it, [B, M, W]."""
    padding: Tensor


class Latent(nn.Module):
    """The prior and posterior networks. Both pool states by attention from one learned query, the paper's c."""

    def __init__(self, width: int, heads: int, size: int) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.randn(1, 1, width))
        self.norm = nn.LayerNorm(width)
        self.pool = nn.MultiheadAttention(width, heads, batch_first=True)
        self.prior_layers = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 2 * size))
        self.posterior_layer = nn.Linear(width, 2 * size)

    def prior(self, memory: LayeredMemory) -> Normal:
        return _normal(self.prior_layers(self._pooled(memory.inputs[-1], memory.padding)))

    def posterior(self, states: Tensor, padding: Tensor) -> Normal:
        return _normal(self.posterior_layer(self._pooled(states, padding)))

    def _pooled(self, states: Tensor, padding: Tensor) -> Tensor:
        return attend(self.pool, self.query.expand(len(states), -1, -1), self.norm(states), None, padding)[:, 0]


def _normal(parameters: Tensor) -> Normal:
    mean, log_spread = parameters.float().chunk(2, -1)
    return Normal(mean, (_LOG_SPREAD * torch.tanh(log_spread / _LOG_SPREAD)).exp(), validate_args=False)


def _draw(normal: Normal, key: object) -> Tensor:
    """The noise is decided by `key`, so that a request can be repeated and a run resumed."""
    noise = torch.randn(normal.loc.shape, generator=torch.Generator().manual_seed(crc32(ascii(key).encode())))
    return normal.loc + normal.scale * noise.to(normal.loc.device)


class Tcvae(Scratch):
    """T-CVAE's network. Setting `latent` to 0, or `shared` to false, gives the paper's ablations."""

    def __init__(self, settings: weights.Settings) -> None:
        super().__init__(settings)
        width, count, size = settings["width"], settings["layers"], settings["latent"]
        self.layers = new_layers(nn.TransformerEncoderLayer, count, settings)
        # The encoder needs one layer fewer, since nothing attends to the text's output from the last layer.
        self.unshared = None if settings["shared"] else new_layers(nn.TransformerEncoderLayer, count - 1, settings)
        self.latent = Latent(width, settings["heads"], size) if size else None
        self.combination = nn.Sequential(nn.Linear(width + size, width), nn.Tanh(), nn.Linear(width, width))

    def script(self, template: Template) -> Script:
        """Lays out the text. A token's positions are its sentence (from the first blank's), offset and blank count."""
        parts, blanks = split(template), 0
        first = next(index for index, part in enumerate(parts) if part.roles)
        text = [PlacedToken(self.bos)]
        for index, part in enumerate(parts):
            sentence, start = 1 + _REACH + max(-_REACH, min(index - first, _REACH)), len(text)
            for place, ids in enumerate(encode_texts(part, self.vocabulary)):
                if place:
                    blanks += 1
                    role = role_number(part.roles[place - 1])
                    text.append(PlacedToken(self.blank, sentence, len(text) - start, blanks, role=role))
                text += [PlacedToken(token, sentence, at, blanks) for at, token in enumerate(ids, len(text) - start)]
        return self.scripted(template, [*text, PlacedToken(self.eos)])

    def encode(self, scripts: Sequence[Script]) -> LayeredMemory:
        text, padding = padded([script.text for script in scripts], self.device)
        inputs = [self.embed(text)]
        for layer in self.layers[:-1] if self.unshared is None else self.unshared:
            inputs.append(layer(inputs[-1], src_key_padding_mask=padding))
        return LayeredMemory(inputs, padding)

    def condition(self, script: Script, draw: int = 0) -> tuple[LayeredMemory, Tensor | None]:
        memory = self.encode([script])
        return memory, _draw(self.latent.prior(memory), (script.template, draw)) if self.latent else None

    def read(
        self,
        context: tuple[LayeredMemory, Tensor | None],
        rows: PlacedColumns,
        seen: Tensor,
        past: Tensor | None = None,
    ) -> tuple[Tensor, list[Tensor]]:
        memory, z = context
        states, kept = self._decode(memory, rows, seen, past)
        return self._combine(states, z), kept

    def _decode(
        self, memory: LayeredMemory, rows: PlacedColumns, seen: Tensor, past: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        padding = nn.functional.pad(memory.padding, (0, seen.shape[1]), value=False)
        seen = nn.functional.pad(seen, (memory.padding.shape[1], 0), value=True)
        x, kept = self.embed_fills(rows), []
        for index, layer in enumerate(self.layers):
            kept.append(own := layer.norm1(x))
            keys = torch.cat([layer.norm1(memory.inputs[index]), *([] if past is None else [past[index]]), own], 1)
            x = x + attend(layer.self_attn, own, keys, seen, padding)
            x = x + layer.linear2(layer.activation(layer.linear1(layer.norm2(x))))
        return self.norm(x), kept

    def _combine(self, states: Tensor, z: Tensor | None) -> Tensor:
        both = states if z is None else torch.cat([states, z[:, None].expand(-1, states.shape[1], -1)], -1)
        return states + self.combination(both)

    def bound(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor, int]:
        """Returns the reconstruction loss and the KL, in nats summed over examples, and the number of tokens read."""
        batch = TrainingBatch(self, examples)
        memory = self.encode(batch.scripts)
        states, _ = self._decode(memory, batch.rows, batch.seen, None)
        z, divergence = None, states.new_zeros(())
        if self.latent:
            posterior = self.latent.posterior(states, ~batch.real)
            z, divergence = _draw(posterior, examples), kl_divergence(posterior, self.latent.prior(memory)).sum()
        return batch.nats(self._combine(states, z)), divergence, batch.tokens


class TcvaeInfiller(Baseline[Tcvae]):
    @torch.no_grad()
    def begin(self, template: Template, draw: int = 0) -> CachedSteps:
        """Each `draw` samples a different z from the prior. `log_probabilities` uses draw 0."""
        script = self.network.script(template)
        return CachedSteps(self.network, script, self.network.condition(script, draw))
