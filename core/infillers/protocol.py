"""What the sampler needs of a model that writes token by token. `decoding/proposer.py` is what the engine needs."""

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from threading import Event
from typing import Literal, NamedTuple, Protocol

import numpy as np

from core.text.template import Example, Template


class Tokens(Hashable, Protocol):
    pieces: list[str]
    """The text of each token, with a leading space where it begins a word; empty for a control token."""

    def encode(self, text: str) -> list[int]: ...

    def encode_joined(self, text: str) -> list[int]: ...

    def normalise(self, text: str) -> str:
        """The text as the model reads it."""


class Move(NamedTuple):
    """Feeding `token` to the decoder after the node `parent`, while it writes `slot`."""

    parent: int
    token: int
    slot: int


class Next(NamedTuple):
    """The node that a move leads to, and the plausible tokens after it. The first of them always ends the slot."""

    node: int
    tokens: np.ndarray
    log_probabilities: np.ndarray


class Steps(Protocol):
    """Token-by-token decoding of one template. The token that ends a slot is also the move that opens the next."""

    breadth: float
    """The share of the usual number of samples to draw. It is below 1 where each move reads the whole text again."""

    @property
    def first(self) -> Move: ...

    def follow(self, moves: Sequence[Move]) -> list[Next]:
        """One batch. A move that was made before costs nothing."""


class Infiller(Protocol):
    version: str
    runtime: str
    """What executes it: the library, the device and the precision."""

    @property
    def vocabulary(self) -> Tokens: ...

    def begin(self, template: Template) -> Steps: ...

    def log_probabilities(self, example: Example) -> list[list[float]]:
        """For each slot, the log-probability of each token of its true fill and of its end marker."""

    def nearness(self, words: Sequence[str]) -> np.ndarray:
        """For each token, how near it is in meaning to any of the words: a cosine."""


class ChatTokens(Tokens, Protocol):
    end: int
    """The token that ends the model's turn."""

    def encode_chat(self, turns: Sequence[str], opening: str = "") -> list[int]:
        """A system message, then the user's and the model's turns, and the `opening` of the model's next."""


class Tree(Protocol):
    """Texts that a left-to-right model has read, as nodes. What they share is computed once."""

    def read(self, texts: Sequence[Sequence[int]]) -> list[int]:
        """The node of each text's last token."""

    def extend(self, chains: Sequence[tuple[int, Sequence[int]]]) -> list[list[int]]:
        """For each node and the tokens to put after it, that node and then the nodes of those tokens."""

    def likely(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest tokens after a node, in the order of their ids, and their log-probabilities."""


class Chat(Protocol):
    """A model that follows a prompt."""

    version: str
    runtime: str
    adapted: bool
    """Whether it has an adapter for missing sentences. A prompt that ends with `~token` switches that on."""

    @property
    def vocabulary(self) -> ChatTokens: ...

    def unread(self, prompt: Sequence[int]) -> int:
        """How many of the prompt's tokens it does not remember from earlier prompts."""

    def reading(self, prompt: Sequence[int], stop: Event | None = None) -> AbstractContextManager[Tree]:
        """A tree that holds what is remembered of the prompt. One can be open at a time."""


class Question(NamedTuple):
    turns: tuple[str, ...]
    """A system message, and then the user's and the model's turns. The last is the user's."""
    samples: int
    temperature: float
    seed: int
    most_tokens: int
    opening: str = ""
    """Words for the answer to go on from. A model that cannot do that answers afresh, or gives no answers."""


class Answer(NamedTuple):
    text: str
    scores: tuple[tuple[int, int, float], ...] = ()
    """Where each token starts and ends in the text, and its log-probability. Not every model gives them."""
    ending: Literal["whole", "cut", "refused", "thinking"] = "whole"


class Answerer(Protocol):
    """A model that follows a prompt, and gives only whole answers."""

    version: str
    runtime: str

    def answer(self, questions: Sequence[Question], stop: Event | None = None) -> list[list[Answer]]:
        """The samples for each question."""
