"""Runs long work in a thread of its own, so that no quick request waits for a pool that such work has filled."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from app.refusals import refusal
from app.visit import Visit

HEARTBEAT_SECONDS = 0.5

Work = Callable[[threading.Event], Iterable[object]]


async def run_job(visit: Visit, work: Work, model: str) -> AsyncGenerator[dict[str, Any]]:
    """Yields an `{"item"}` for each thing that `work(stop)` yields, and then an `{"end"}` or a refusal.

    While there is nothing to send, it yields `{}` as a heartbeat. Closing the generator sets `stop`.
    The job takes a place among those that wait for `model`.
    """
    loop, stop = asyncio.get_running_loop(), threading.Event()
    messages: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

    def send(**message: object) -> None:
        if not stop.is_set():
            with suppress(RuntimeError):  # the server has shut down
                loop.call_soon_threadsafe(messages.put_nowait, message)

    # ZeroGPU finds the request, and so whose quota to use, in the context.
    run = _run, visit, work, model, stop, send
    threading.Thread(target=copy_context().run, args=run, name="job", daemon=True).start()
    try:
        while True:
            try:
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    message = await messages.get()
            except TimeoutError:
                message = {}
            yield message
            if "end" in message or "error" in message:
                return
    finally:
        stop.set()


def _run(visit: Visit, work: Work, model: str, stop: threading.Event, send: Callable[..., None]) -> None:
    try:
        with visit.place_in_queue(model):
            for item in work(stop):
                send(item=item)
        send(end=True)
    except Exception as error:
        send(**refusal(error))
