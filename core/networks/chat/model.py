"""A loaded chat model, which remembers the prompts that it read last so that their beginnings are not read again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event

import numpy as np

from core.networks.chat.runtime import ChatRuntime, Saved
from core.networks.chat.tree import TokenTree
from core.networks.chat.vocabulary import ChatVocabulary

KEPT_TOKENS = 4_000
"""How much of the latest prompts is remembered. A token of the default model takes 147 kB on a CPU."""

_LITTLE = 150  # a prompt with no more tokens of its own than this gives way to a later one


class ChatModel:
    def __init__(self, vocabulary: ChatVocabulary, runtime: ChatRuntime, version: str, adapted: bool = False) -> None:
        self.adapted = adapted
        self.vocabulary, self.version, self.runtime = vocabulary, version, runtime.name
        self._runtime = runtime
        self._prompts: list[tuple[np.ndarray, Saved]] = []  # the latest first

    def unread(self, prompt: Sequence[int]) -> int:
        return len(prompt) - self._nearest(prompt)[0]

    @contextmanager
    def reading(self, prompt: Sequence[int], stop: Event | None = None) -> Iterator[TokenTree]:
        """A tree that holds what is remembered of the prompt. As much of it as gets read is remembered afterwards."""
        known, saved = self._nearest(prompt)
        self._runtime.restore(saved, known)
        tree = TokenTree(self._runtime, prompt[:known], stop)
        try:
            yield tree
        finally:
            if len(nodes := tree.held(prompt)) > known:
                self._remember(np.array(prompt[: len(nodes)]), nodes)
            self._runtime.restore([], 0)

    def forget(self) -> None:
        self._prompts = []

    def _nearest(self, prompt: Sequence[int]) -> tuple[int, Saved]:
        tokens = np.array(prompt)
        return max(((_shared(tokens, old), saved) for old, saved in self._prompts), key=_first, default=(0, []))

    def _remember(self, tokens: np.ndarray, nodes: list[int]) -> None:
        room, kept = KEPT_TOKENS - len(tokens), []
        for old, saved in self._prompts:
            shared = _shared(tokens, old)
            if len(old) <= room and len(old) - shared > min(_LITTLE, shared):
                room -= len(old)
                kept.append((old, saved))
        self._prompts = kept  # the rest is freed before the copy is made
        self._prompts = [(tokens, self._runtime.save(np.array(nodes))), *kept]


def _first(pair: tuple[int, Saved]) -> int:
    return pair[0]


def _shared(first: np.ndarray, second: np.ndarray) -> int:
    """How many tokens two texts begin with in common."""
    length = min(len(first), len(second))
    return int(np.append(first[:length] == second[:length], False).argmin())
