"""The public HTTP API, /fill and /accept. docs/api.md is its contract."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from app.backend import Backend
from core.errors import InkfillError

FILLS_AT_ONCE = 4  # the engine lets them take turns, so one long draft does not hold up the queue


def add_api(backend: Callable[[], Backend]) -> None:
    """Call inside the Blocks. `backend` is asked at each request, since there is none before the launch."""

    def fill(request: dict[str, Any]) -> dict[str, Any]:
        """Fill the blanks of a draft, unmodified and steered."""
        with _reported():
            return backend().engine.fill(backend().fill_request(request)).model_dump(mode="json")

    def accept(request: dict[str, Any]) -> dict[str, Any]:
        """Store the fills that a writer chose, and return the id of the edit."""
        with _reported():
            return backend().accept(request)

    gr.api(fill, api_name="fill", concurrency_limit=FILLS_AT_ONCE)
    gr.api(accept, api_name="accept")


@contextmanager
def _reported() -> Iterator[None]:
    """The message goes to a program as plain text. No page shows it, so it is not escaped."""
    try:
        yield
    except InkfillError as error:
        message = str(error).encode(errors="replace").decode()
        raise gr.Error(message, visible=False, print_exception=False) from None
