"""Long work that reports its progress and can be stopped, and the reading of texts that makes up most of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from core.base.errors import Stopped

_EMBEDDED_AT_ONCE = 256

Encode = Callable[[Sequence[str], Event | None], Iterable[np.ndarray]]
Embed = Callable[[Sequence[str]], np.ndarray]


@dataclass
class Task:
    """Reports the status of long work to its caller. Setting `stop` makes the work raise Stopped."""

    stop: Event = field(default_factory=Event)
    status: str = ""
    progress: tuple[int, int] | None = None
    """How many parts of the current step are done, and how many there are."""

    def say(self, status: str, progress: tuple[int, int] | None = None) -> None:
        if self.stop.is_set():
            raise Stopped
        self.status, self.progress = status, progress

    def count(self, action: str, done: int, total: int) -> None:
        """Reports how far a step has got, both in `status` and in `progress`."""
        self.say(f"{action}: {done:,} of {total:,}.")
        self.progress = done, total


def read_all(encode: Encode, task: Task, texts: Sequence[str]) -> np.ndarray:
    # Texts of like length share a batch, which saves padding.
    order, rows = np.argsort([len(text) for text in texts], kind="stable"), []
    for row in encode([texts[index] for index in order], task.stop):
        rows.append(row)
        task.count("Reading the examples", len(rows), len(texts))
    task.say("Fitting.")
    return np.stack(rows)[np.argsort(order)]


def embed_all(embed: Embed | None, task: Task, texts: Sequence[str]) -> np.ndarray:
    from core.networks.embedder import Embedder

    task.say("Loading the model that finds topics.")
    embed, parts = embed or Embedder(), []
    for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
        task.count("Reading the texts", start, len(texts))
        parts.append(embed(texts[start : start + _EMBEDDED_AT_ONCE]))
    return np.concatenate(parts)
