"""The work behind the public HTTP API's /fill. docs/api.md is its contract, and app/gradio_site.py publishes it."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import aclosing
from threading import Event
from typing import Any

from app.jobs import run_job
from app.visit import Visit
from core.base.errors import InkfillError, Stopped


async def fill(visit: Visit, request: object, caller_has_gone: Callable[[], bool]) -> dict[str, Any]:
    """Returns the finished result. The work stops early if the caller hangs up."""
    backend = visit.backend
    asked = await asyncio.to_thread(backend.fill_request, request)

    def work(stop: Event) -> Iterator[object]:
        backend.need_model()
        yield deque(backend.engine.stream(asked, stop, visit.meter), maxlen=1)[0].result.model_dump(mode="json")

    result: dict[str, Any] = {}
    async with aclosing(run_job(visit, work, asked.model)) as messages:
        async for message in messages:
            if "error" in message:
                raise InkfillError(message["error"], message["code"], message["blanks"])
            if not message and caller_has_gone():
                raise Stopped
            result = message.get("item", result)
    return result
