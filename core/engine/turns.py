"""Sole use of the models, given in order of asking.

A plain lock lets the thread that has just released it take it again, so one long draft could keep everyone waiting.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Condition, Event

from core.base.errors import Stopped

_STOP_CHECK_SECONDS = 0.2

Meter = Callable[[], AbstractContextManager[object]]
"""What the engine wraps each piece of model work in. A server passes one to time the work, or to refuse more."""


class Turns:
    def __init__(self) -> None:
        self._line: deque[object] = deque()
        self._moved = Condition()

    @contextmanager
    def take(self, stop: Event | None = None) -> Iterator[None]:
        """Waits for everyone who asked earlier. Setting `stop` raises Stopped and gives up the place in the line."""
        ticket, stop = object(), stop or Event()
        try:
            with self._moved:
                self._line.append(ticket)
                while self._line[0] is not ticket and not stop.is_set():
                    self._moved.wait(_STOP_CHECK_SECONDS)
            if stop.is_set():
                raise Stopped
            yield
        finally:
            with self._moved:
                self._line.remove(ticket)
                self._moved.notify_all()
