"""All that a chat model reads and writes for one blank, as a tree of tokens over one flat cache.

Texts that begin alike share their nodes, so both columns and all their samples compute a common beginning once. A
node is a place in the runtime's cache.
"""

from collections.abc import Sequence
from threading import Event

import numpy as np

from core.base.errors import Stopped
from core.networks.chat.runtime import ChatRuntime

ROOT = -1
LIKELY_TOKENS = 1_000
"""How many of the tokens that may follow a node are remembered. The rest count as a little less likely than those."""

_CHUNK = 96  # tokens computed at once, which bounds how long a stop has to wait


class TokenTree:
    def __init__(self, runtime: ChatRuntime, known: Sequence[int] = (), stop: Event | None = None) -> None:
        """`known` is the text that the runtime's cache already holds."""
        self._runtime, self._stop = runtime, stop
        self._parents = list(range(ROOT, len(known) - 1))
        self._tokens = list(known)
        self._children = {pair: node for node, pair in enumerate(zip(self._parents, known, strict=True))}
        self._likely: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._computed = len(known)

    def read(self, texts: Sequence[Sequence[int]]) -> list[int]:
        """The node of each text's last token. `likely` knows what follows those nodes, and no earlier one."""
        ends = [self._place(self._walk(ROOT, text[:-1], False)[-1], text[-1], True) for text in texts]
        self._compute(set(ends))
        return ends

    def extend(self, chains: Sequence[tuple[int, Sequence[int]]]) -> list[list[int]]:
        """For each node and the tokens to put after it, that node and then the nodes of those tokens."""
        paths = [self._walk(node, tokens, True) for node, tokens in chains]
        self._compute({node for path in paths for node in path})
        return paths

    def likely(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest tokens after a node, in the order of their ids, and their log-probabilities."""
        return self._likely[node]

    def held(self, text: Sequence[int]) -> list[int]:
        """The nodes of the longest beginning of the text that has been computed."""
        nodes = [ROOT]
        for token in text:
            if (node := self._children.get((nodes[-1], token), self._computed)) >= self._computed:
                break
            nodes.append(node)
        return nodes[1:]

    def _walk(self, node: int, tokens: Sequence[int], wanted: bool) -> list[int]:
        path = [node]
        for token in tokens:
            path.append(self._place(path[-1], token, wanted))
        return path

    def _place(self, parent: int, token: int, wanted: bool) -> int:
        """The token's node. If what follows it is `wanted`, one that was computed without that is made again."""
        if parent != ROOT and self._tokens[parent] < 0:  # once the adapter is on, it stays on
            token = ~token
        node = self._children.get((parent, token))
        if node is None or (wanted and node < self._computed and node not in self._likely):
            node = len(self._tokens)
            self._children.setdefault((parent, token), node)
            self._parents.append(parent)
            self._tokens.append(token)
        return node

    def _compute(self, wanted: set[int]) -> None:
        while (first := self._computed) < len(self._tokens):
            if self._stop and self._stop.is_set():
                raise Stopped
            nodes = range(first, min(first + _CHUNK, len(self._tokens)))
            sees = np.zeros((len(nodes), nodes.stop), bool)
            for row, node in enumerate(nodes):
                sees[row, node] = True
                while (node := self._parents[node]) != ROOT and node < first:
                    sees[row, node] = True
                if node != ROOT:
                    sees[row] |= sees[node - first]
            asked = [node for node in nodes if node in wanted] or [nodes[-1]]
            tokens = np.array(self._tokens[first : nodes.stop])
            rows = self._runtime.run(tokens, sees.sum(axis=1) - 1, sees, np.array(asked) - first)
            self._computed = nodes.stop
            for node, scores in zip(asked, rows, strict=True):
                best = np.sort(np.argpartition(scores, -min(LIKELY_TOKENS, len(scores)))[-LIKELY_TOKENS:])
                self._likely[node] = best, scores[best]
