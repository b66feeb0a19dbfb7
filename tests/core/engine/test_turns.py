from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from threading import Event

import pytest

from core.base.errors import InkfillError
from core.base.schema import FillRequest
from tests.app.servers import wait_until


def test_a_short_draft_waits_for_one_window_of_a_long_one(tiny_engine, tiny):
    def fill(name, draft):
        @contextmanager
        def noted():
            order.append(name)
            begun.set()
            wait_until(lambda: "short" in order or len(line) == 2)
            yield

        list(tiny_engine.stream(FillRequest(draft=draft, model=tiny, candidates=1), meter=noted))

    order, begun, line = [], Event(), tiny_engine._turn.__self__._line
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(fill, "long", "The cat was [word]. " * 20)
        begun.wait()
        fill("short", "The dog was [word].")
        long.result()
    assert order == ["long", "short", "long", "long", "long"]


def test_a_meter_that_refuses_ends_the_request_and_frees_the_model(tiny_engine, tiny):
    turns = [nullcontext()]

    def refuse():
        if not turns:
            raise InkfillError("Enough.")
        return turns.pop()

    request = FillRequest(draft="The cat was [word]. " * 10, model=tiny, candidates=1)
    steps = tiny_engine.stream(request, meter=refuse)
    next(steps)
    with pytest.raises(InkfillError, match="Enough"):
        next(steps)
    assert tiny_engine.fill(request).unmodified
