"""Builds the Gradio app and serves it."""

import errno
import logging
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

import assets
from app.api import add_api
from app.backend import Backend
from app.cli.common import read_settings
from app.gate import Gate, is_loopback
from app.jobs import share_one_heap
from app.routes import page_routes
from core.base import limits
from core.base.errors import InkfillError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7860
API_CALLS = (
    100  # under way, and as many again waiting: more than get a place at the model, so that the rest hear "busy"
)
REQUEST_BYTES = 2 * limits.DOCUMENT_BYTES  # a file in base64, with its text
_PRIVATE_NETWORKS = "127.0.0.1,::1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"

WEB = Path(assets.__file__).with_name("web")
_STYLES = ("base", "layout", "results", "visitor")
_HEAD = "".join(f'<link rel="stylesheet" href="inkfill/web/{name}.css">' for name in _STYLES)


class Site(gr.Blocks):
    """The page and the API. Building it opens no database and loads no model; launching it does."""

    backend: Backend

    def __init__(self) -> None:
        super().__init__(title="Inkfill", analytics_enabled=False, fill_width=True)
        with self:
            # Gradio evaluates its templates as JavaScript, so this one is static and the scripts draw all text.
            gr.HTML(
                html_template=(WEB / "editor.html").read_text("utf-8"),
                js_on_load=(WEB / "start.js").read_text("utf-8"),
                apply_default_css=False,
            )
            add_api(lambda: self.backend)
        self.queue(max_size=API_CALLS, api_open=False)
        # After each call, Gradio would summarise the last 10,000 in pandas, for a monitoring page that is off.
        self._queue.ANALYTICS_MAX_EVENTS, self._queue.ANAYLTICS_CACHE_FREQUENCY = 2 * API_CALLS, sys.maxsize
        # It would also look at its empty queue 1,000 times a second, each time taking the GIL from the model's thread.
        self._queue.sleep_when_free, self._queue.progress_update_sleep_when_free = 0.02, 0.5

    def launch(  # type: ignore[override]
        self,
        *,
        server_name: str | None = None,
        server_port: int | None = None,
        public: bool = False,
        preload: bool = True,
        prevent_thread_lock: bool = False,
        **options: Any,
    ) -> Any:
        """Gradio's launch, with Inkfill's routes and guards. Anything that lets others in makes the server public."""
        host = server_name or os.environ.get("GRADIO_SERVER_NAME") or DEFAULT_HOST
        port = _port_from_environment() if server_port is None else server_port
        _check_address(host, port)
        public = public or not is_loopback(host) or bool(os.environ.get("SPACE_ID") or options.get("share"))
        if os.environ.get("SPACE_ID"):  # uvicorn then takes a visitor's address from the proxies' header
            os.environ.setdefault("FORWARDED_ALLOW_IPS", _PRIVATE_NETWORKS)
        share_one_heap()
        settings = read_settings()
        self.backend = Backend.open(settings, public)
        if preload:
            self.backend.plan_preload()
        theme = gr.themes.Base(font=["system-ui"], font_mono=["monospace"])
        ours: dict[str, Any] = {
            "server_name": host,
            "server_port": port,
            "share": False,
            "theme": theme.set(body_background_fill="#f4f2ec", body_background_fill_dark="#17181b"),
            "head": _HEAD,
            "favicon_path": WEB / "icon.svg",
            "footer_links": [],
            "blocked_paths": [str(settings.home.expanduser()), str(settings.cache.expanduser())],
            "max_threads": API_CALLS,
            "run_history": False,
            "enable_monitoring": False,
            "ssr_mode": False,
            "mcp_server": False,
            "pwa": False,
            "num_workers": 0,
            "app_kwargs": {
                "routes": page_routes(self.backend, WEB),
                "middleware": [
                    Middleware(Gate, public=public),
                    Middleware(RequestBodyLimitMiddleware, max_body_size=REQUEST_BYTES),
                ],
            },
        }
        launched = super().launch(**(ours | options), prevent_thread_lock=True)
        self.backend.start()  # only now, so that it does not slow the page's start
        if not prevent_thread_lock:
            self.block_thread()
        return launched

    def block_thread(self) -> None:
        """Until Ctrl+C, or the SIGTERM that a host sends before it takes the disk away."""
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with suppress(KeyboardInterrupt):
                while self.is_running:
                    time.sleep(0.1)
            self.backend.keeper.try_backup()  # closing takes seconds, and the host may not wait for the one after it
        finally:
            self.close(verbose=False)

    def close(self, verbose: bool = True) -> None:
        was_running = self.is_running
        try:
            super().close(verbose)
        finally:
            if was_running:
                self.backend.close()

    def serve(
        self, host: str | None = None, port: int | None = None, public: bool = False, preload: bool = True
    ) -> None:
        """Launch, say where, and run until interrupted."""
        self.launch(
            server_name=host, server_port=port, public=public, preload=preload, quiet=True, prevent_thread_lock=True
        )
        mode = "public" if self.backend.public else "for this computer only"
        print(f"Inkfill is running at {self.local_url} ({mode}). Press Ctrl+C to stop.", flush=True)
        self.block_thread()

    def main(self) -> None:
        """`serve` as a program: a failure is one line, not a traceback."""
        logger = logging.getLogger("inkfill")
        logger.setLevel(logging.INFO)
        logger.addHandler(logging.StreamHandler())
        try:
            self.serve()
        except InkfillError as error:
            sys.exit(str(error))


def serve(host: str | None = None, port: int | None = None, public: bool = False, preload: bool = True) -> None:
    Site().serve(host, port, public, preload)


def _port_from_environment() -> int:
    value = os.environ.get("GRADIO_SERVER_PORT") or str(DEFAULT_PORT)
    if not value.isdecimal():
        raise InkfillError(f"GRADIO_SERVER_PORT is {value!r}, which is not a port number.")
    return int(value)


def _check_address(host: str, port: int) -> None:
    """Gradio reports every failure to bind as a range without an empty port, so find the cause first."""
    if not 0 < port < 65536:
        raise InkfillError(f"The port must be from 1 to 65535, not {port}.")
    address = host.removeprefix("[").removesuffix("]")
    try:
        socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InkfillError(
                f"Port {port} is in use, perhaps by another Inkfill. "
                "Stop that program, or choose another port with --port or GRADIO_SERVER_PORT."
            ) from None
        raise InkfillError(f"Could not listen on {host}, port {port}: {error.strerror}.") from None
