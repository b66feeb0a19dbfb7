"""What gradient steering needs of a model, beyond what every infiller offers."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from torch import Tensor

from core.attributes.discriminator import Discriminator
from core.attributes.heads import Head
from core.infillers.protocol import Move, Steps, Tokens


class Histories(NamedTuple):
    """Some moves, ready to be made again on other keys and values."""

    tensors: list[Tensor]
    """For each move, the keys and values that it attends to: A-TIP's H."""
    predict: Callable[[list[Tensor]], Tensor]
    """The log-probabilities [moves, V] of what follows, given such tensors. It is differentiable in them."""


class Differentiable(Protocol):
    """An infiller's decoder, and the network on whose mean state its discriminators sit."""

    step_size: float
    """Alpha at the default relevance, for gamma 1."""
    embeddings: Tensor

    @property
    def vocabulary(self) -> Tokens:
        """With `embeddings`, that of the discriminators' network."""

    def histories(self, steps: Steps, moves: Sequence[Move]) -> Histories:
        """`steps` are the infiller's own, and stay as they are."""

    def means(self, texts: Sequence[Tensor]) -> Tensor:
        """[texts, D], from each text's embeddings [tokens, D]. It is differentiable in them."""

    def features(self, texts: Sequence[str]) -> np.ndarray:
        """The same for plain texts, by the quickest way."""

    def head(self, discriminator: Discriminator) -> Generator[None, None, Head]:
        """The attribute's linear layer on those. If it must be fitted first, this yields now and then."""
