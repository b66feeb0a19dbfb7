"""The public HTTP API, /fill and /accept. docs/api.md is its contract."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from threading import Event
from typing import Any

import gradio as gr
from gradio.context import LocalContext

from app.backend import Backend
from app.faults import UNFORESEEN, log_fault
from app.jobs import run_job
from app.visit import Visit
from core.base.errors import InkfillError, Stopped

ACCEPTS_AT_ONCE = 4


def add_api(backend: Callable[[], Backend]) -> None:
    """Call inside the Blocks. `backend` is asked at each request, since there is none before the launch."""

    def begin(http: gr.Request) -> Visit:
        visit = Visit(backend(), http.headers, http.client.host if http.client else "", http.session_hash or "")
        visit.count_call()
        return visit

    async def fill(request: dict[str, Any], http: gr.Request) -> dict[str, Any]:
        """Fill the blanks of a draft, unmodified and steered."""

        def work(stop: Event) -> Iterator[object]:
            asked = backend().fill_request(request)
            backend().need_model()
            yield deque(backend().engine.stream(asked, stop, visit.meter), maxlen=1)[0].result.model_dump(mode="json")

        result: dict[str, Any] = {}
        with _reported():
            visit = begin(http)
            async with aclosing(run_job(visit, work)) as messages:
                async for message in messages:
                    if "error" in message:
                        raise InkfillError(message["error"])
                    if not message and _caller_has_gone():
                        raise Stopped
                    result = message.get("item", result)
        return result

    def accept(request: dict[str, Any], http: gr.Request) -> dict[str, Any]:
        """Store the fills that a writer chose, and return the id of the edit."""
        with _reported():
            return begin(http).accept(request)

    gr.api(fill, api_name="fill", concurrency_limit=None)  # it shares the page's queue, which has the bound
    gr.api(accept, api_name="accept", concurrency_limit=ACCEPTS_AT_ONCE)


def _caller_has_gone() -> bool:
    """Gradio marks the event when its stream is closed, but lets a function run on."""
    blocks, id = LocalContext.blocks.get(None), LocalContext.event_id.get(None)
    event = blocks._queue.event_ids_to_events.get(id) if blocks and id else None
    return event is not None and not event.alive


@contextmanager
def _reported() -> Iterator[None]:
    """The message goes to a program as plain text. No page shows it, so it is not escaped."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, InkfillError):
            log_fault(error)
        message = str(error).encode(errors="replace").decode() if isinstance(error, InkfillError) else UNFORESEEN
        raise gr.Error(message, visible=False, print_exception=False) from None
