"""Shifts the key-value history so that the next token favours the target (A-TIP's Eq. 7 to 10).

The loss is -log p(c) + lambda * KL(shifted || unmodified). A token is not differentiable, so for p(c) the discriminator
reads the sentence with an expected embedding, under the shifted distribution, in the token's place.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.attributes.heads import Head
from core.attributes.target import Target
from core.base.schema import DEFAULT_RELEVANCE, FillRequest
from core.infillers.differentiable import Differentiable, Histories
from core.infillers.protocol import Tokens

_BEFORE, _AFTER = 16, 8  # tokens read on each side of the expected one; most of the time goes on these
_RETREAT = 0.4
# A token's gradient is in proportion to its probability. Flatter, the expectation also speaks of the less likely ones.
READING_TEMPERATURE = 2.0


@dataclass(frozen=True)
class Parameters:
    """`GradientOptions`, with none left open."""

    alpha: float
    gamma: float
    kl: float
    delta: float
    iterations: int

    @classmethod
    def of(cls, request: FillRequest, step_size: float) -> "Parameters":
        strictness = 4.0 ** (2 * request.fluency - 1)
        sliders = {
            "alpha": round(step_size * request.relevance / DEFAULT_RELEVANCE, 4),
            "gamma": 1.0,
            "kl": round(0.003 * strictness, 5),
            "delta": round(0.01 * strictness, 4),
            "iterations": 1,
        }
        return cls(**sliders | request.gradient.model_dump(exclude_none=True))


class Choice(NamedTuple):
    """The tokens that may come next in a fill, and the text on each side of that place."""

    tokens: np.ndarray
    log_probabilities: np.ndarray
    before: str
    after: str


class Critic:
    """p(c) for one target. For a blend, the weighted geometric mean over its aims, as in `Target`."""

    def __init__(self, target: Target, heads: Sequence[Head], model: Differentiable, writer: Tokens) -> None:
        """`writer` is the infiller's vocabulary."""
        self.strength, self._model, self._device = target.strength, model, model.embeddings.device
        self._translated = _translation(writer, model.vocabulary)
        total, tensor = sum(abs(aim.weight) for aim in target.aims), self._tensor
        self._aims = [
            (aim.weight / total, tensor(weight), tensor(bias), tensor(aim.discriminator.meets(aim.label)))
            for aim, (weight, bias) in zip(target.aims, heads, strict=True)
        ]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.bool if array.dtype == bool else torch.float32, device=self._device)

    def _log_probability(self, features: Tensor) -> Tensor:
        total = features.new_zeros(len(features))
        for share, weight, bias, meets in self._aims:
            logits = features @ weight.T + bias
            odds = logits[:, meets].logsumexp(1) - logits[:, ~meets].logsumexp(1)
            total = total + abs(share) * functional.logsigmoid(math.copysign(1, share) * odds)
        return total

    def relevances(self, texts: Sequence[str]) -> list[float]:
        return self._log_probability(self._tensor(self._model.features(texts))).exp().tolist() if texts else []

    def expected(self, choices: Sequence[Choice], distributions: Sequence[Tensor]) -> Tensor:
        """[choices]: log p(c), given probabilities of each choice's tokens."""
        embeddings, vocabulary, texts = self._model.embeddings, self._model.vocabulary, []
        for choice, probabilities in zip(choices, distributions, strict=True):
            before, after = vocabulary.encode(choice.before), vocabulary.encode_joined(choice.after)
            token = probabilities @ embeddings[self._translated[choice.tokens]]
            texts.append(torch.cat([embeddings[before[-_BEFORE:]], token[None], embeddings[after[:_AFTER]]]))
        return self._log_probability(self._model.means(texts))


@lru_cache(maxsize=4)
def _translation(writer: Tokens, reader: Tokens) -> np.ndarray:
    """The reader's token for each of the writer's. The end of a fill, and a token that it lacks, read as a space."""
    known = {piece: token for token, piece in enumerate(reader.pieces) if piece}
    return np.array([known.get(piece, known[" "]) for piece in writer.pieces])


class Shifted(NamedTuple):
    log_probabilities: np.ndarray
    """Of the choice's tokens. They sum to 1 as probabilities."""
    change: np.ndarray
    """What the shift added to each token's logit."""
    losses: list[float]
    """Before the first update, and after each."""


class _Point(NamedTuple):
    """One shift of one history, and what came of it."""

    shift: Tensor
    change: Tensor
    loss: float
    gradient: Tensor


def shift(histories: Histories, choices: Sequence[Choice], critic: Critic, parameters: Parameters) -> list[Shifted]:
    """Descends each choice's loss. An update that would raise it is taken back, and the next one is shorter.

    The model that is differentiated may round differently from the one that gave the choices. So only the change that
    a shift makes to its logits is used, and no shift is exactly no change.
    """
    device = histories.tensors[0].device
    plain = [torch.tensor(choice.log_probabilities, device=device).log_softmax(0) for choice in choices]
    unshifted: list[Tensor] = []

    def evaluate(shifts: list[Tensor], last: bool) -> list[_Point]:
        shifts = [each.detach().requires_grad_() for each in shifts]
        with torch.set_grad_enabled(not last):
            rows = histories.predict([history + each for history, each in zip(histories.tensors, shifts, strict=True)])
            logits = [row[choice.tokens.astype(np.int64)] for row, choice in zip(rows, choices, strict=True)]
            unshifted[:] = unshifted or [each.detach() for each in logits]
            changes = [each - old for each, old in zip(logits, unshifted, strict=True)]
            shifted = [(old + change).log_softmax(0) for old, change in zip(plain, changes, strict=True)]
            divergences = torch.stack([new.exp() @ (new - old) for new, old in zip(shifted, plain, strict=True)])
            relevances = critic.expected(choices, [(each / READING_TEMPERATURE).softmax(0) for each in shifted])
            losses = parameters.kl * divergences - critic.strength * relevances
            gradients = shifts if last else torch.autograd.grad(losses.sum(), shifts)
        found = zip(shifts, changes, losses.tolist(), gradients, strict=True)
        return [_Point(each.detach(), change.detach(), loss, slope.detach()) for each, change, loss, slope in found]

    best = evaluate([torch.zeros_like(history) for history in histories.tensors], last=False)
    sizes, losses = [parameters.alpha] * len(best), [[point.loss] for point in best]
    for update in range(1, parameters.iterations + 1):
        trials = [
            point.shift - size * point.gradient / point.gradient.norm().clamp(min=1e-12) ** parameters.gamma
            for point, size in zip(best, sizes, strict=True)
        ]
        for row, point in enumerate(evaluate(trials, last=update == parameters.iterations)):
            if point.loss < best[row].loss:
                best[row] = point
            else:
                sizes[row] *= _RETREAT
            losses[row].append(best[row].loss)
    return [
        Shifted((old + point.change).log_softmax(0).cpu().numpy(), point.change.cpu().numpy(), own)
        for old, point, own in zip(plain, best, losses, strict=True)
    ]
