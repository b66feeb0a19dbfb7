"""Keeps an engine's models, and moves them all to the CPU for good when the GPU's memory runs out."""

import gc
import logging
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from threading import Lock
from typing import TypeVar

from core.base.settings import Settings
from core.engine.models import Models
from core.networks.device import GpuFull, watching_memory

MOVED = "The GPU ran out of memory, so Inkfill has moved to the CPU until it is started again."

T = TypeVar("T")


class Placement:
    def __init__(self, settings: Settings) -> None:
        self.models = Models(settings)
        self._moving = Lock()

    def run(self, work: Callable[[Models], T]) -> T:
        [result] = self.stream(lambda models: iter([work(models)]))
        return result

    def stream(
        self, work: Callable[[Models], Iterator[T]], on_move: Callable[[], object] = lambda: None
    ) -> Iterator[T]:
        """What `work` yields. After a move it starts again, and as many items as were already yielded are left out."""
        models, given = self.models, 0
        try:
            with watching_memory():
                for item in work(models):
                    given += 1
                    yield item
            return
        except GpuFull:
            if models.settings.device == "cpu":
                raise
        del models
        self._move()
        on_move()
        yield from islice(work(self.models), given, None)

    def _move(self) -> None:
        with self._moving:
            if self.models.settings.device != "cpu":
                logging.getLogger("inkfill").warning(MOVED)
                self.models = Models(self.models.settings.model_copy(update={"device": "cpu"}))
        gc.collect()  # Models refers to itself through its caches.
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
