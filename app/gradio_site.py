"""Everything that touches Gradio. No other module imports it.

Some of the names used here are private to Gradio. tests/app/test_gradio_site.py fails if one of them goes away.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.routing import BaseRoute

from app import api
from app.backend import Backend
from app.refusals import refusal
from app.visit import Visit

# How many API calls may run at once, and how many more may wait. It is more than the places at the model, so that a
# call which gets no place is told that Inkfill is busy.
API_CALLS = 100
ACCEPTS_AT_ONCE = 4

_STYLES = ("base", "layout", "results", "visitor")
_HEAD = "".join(f'<link rel="stylesheet" href="inkfill/web/{name}.css">' for name in _STYLES)


class GradioSite(gr.Blocks):
    """The editor's page and the public API, as a Gradio app. Set `backend` before the launch."""

    backend: Backend

    def __init__(self, web: Path) -> None:
        super().__init__(title="Inkfill", analytics_enabled=False, fill_width=True)
        self._web = web
        with self:
            # Gradio evaluates its templates as JavaScript, so this one is static and the scripts draw all text.
            gr.HTML(
                html_template=(web / "editor.html").read_text("utf-8"),
                js_on_load=(web / "start.js").read_text("utf-8"),
                apply_default_css=False,
            )
            self._add_api()
        self.queue(max_size=API_CALLS, api_open=False)
        self._quieten_queue()

    def launch_options(self, routes: list[BaseRoute], middleware: list[Middleware]) -> dict[str, Any]:
        """The arguments for Gradio's `launch` that add these routes and guards, and turn off what Inkfill lacks."""
        theme = gr.themes.Base(font=["system-ui"], font_mono=["monospace"])
        return {
            "share": False,
            "theme": theme.set(body_background_fill="#f4f2ec", body_background_fill_dark="#17181b"),
            "head": _HEAD,
            "favicon_path": self._web / "icon.svg",
            "footer_links": [],
            "max_threads": API_CALLS,
            "state_session_capacity": API_CALLS,  # Each call is a session, and Gradio would keep 10,000 unused states.
            "run_history": False,
            "enable_monitoring": False,
            "ssr_mode": False,
            "mcp_server": False,
            "pwa": False,
            "num_workers": 0,
            "app_kwargs": {"routes": routes, "middleware": middleware},
        }

    def _add_api(self) -> None:
        """Gradio publishes the signatures and docstrings of these two functions as the API's description."""

        def begin(http: gr.Request) -> Visit:
            visit = Visit(self.backend, http.headers, http.client.host if http.client else "", http.session_hash or "")
            visit.count_call()
            return visit

        async def fill(request: dict[str, Any], http: gr.Request) -> dict[str, Any]:
            """Fill the blanks of a draft, unmodified and steered."""
            self._forget_finished_calls()
            with _as_gradio_error():
                return await api.fill(begin(http), request, _caller_has_gone)

        def accept(request: dict[str, Any], http: gr.Request) -> dict[str, Any]:
            """Store the fills that a writer chose, and return the id of the edit."""
            with _as_gradio_error():
                return begin(http).accept(request)

        gr.api(fill, api_name="fill", concurrency_limit=None)  # Fills wait in the page's queue, which has a limit.
        gr.api(accept, api_name="accept", concurrency_limit=ACCEPTS_AT_ONCE)

    def _forget_finished_calls(self) -> None:
        """Gradio keeps an empty set for every call ever made. Call this on the event loop, which owns those sets."""
        pending = self._queue.pending_event_ids_session
        for session in [session for session, events in pending.items() if not events]:
            del pending[session]

    def _quieten_queue(self) -> None:
        queue = self._queue
        # After each call, Gradio would summarise the last 10,000 in pandas, for a monitoring page that is off.
        queue.ANALYTICS_MAX_EVENTS = 2 * API_CALLS
        queue.ANAYLTICS_CACHE_FREQUENCY = sys.maxsize  # The spelling is Gradio's.
        # It would also look at its empty queue 1,000 times a second, each time taking the GIL from the model's thread.
        queue.sleep_when_free = 0.02
        queue.progress_update_sleep_when_free = 0.5


def enter_request(request: Request) -> None:
    """Sets the context that Gradio sets for its own events. ZeroGPU reads the quota token and the port from it."""
    LocalContext.request.set(gr.Request(request))
    LocalContext.blocks.set(request.app.get_blocks())


def _caller_has_gone() -> bool:
    """When a caller closes the stream, Gradio marks the event as dead but lets its function run on."""
    blocks, id = LocalContext.blocks.get(None), LocalContext.event_id.get(None)
    event = blocks._queue.event_ids_to_events.get(id) if blocks and id else None
    return event is not None and not event.alive


@contextmanager
def _as_gradio_error() -> Iterator[None]:
    """The message goes to a program as plain text. No page shows it, so it is not escaped."""
    try:
        yield
    except Exception as error:
        message = refusal(error)["error"].encode(errors="replace").decode()
        raise gr.Error(message, visible=False, print_exception=False) from None
