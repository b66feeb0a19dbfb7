"""Launches the site with its routes and guards, and runs it until it is told to stop."""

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

from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

import assets
from app.backend import Backend
from app.cli.common import read_settings
from app.gate import REQUEST_BYTES, Gate, is_loopback
from app.gradio_site import GradioSite
from app.process import keep_heap_small, prepare_process
from app.routes import page_routes
from core.base.errors import InkfillError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7860
_PRIVATE_NETWORKS = "127.0.0.1,::1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"

WEB = Path(assets.__file__).with_name("web")


class Site(GradioSite):
    """The page and the API. Building it opens no database and loads no model; launching it does."""

    def __init__(self) -> None:
        super().__init__(WEB)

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
        keep_heap_small()
        settings = read_settings()
        prepare_process(settings)
        self.backend = Backend.open(settings, public)
        if preload:
            self.backend.plan_preload()
        guards = [Middleware(Gate, public=public), Middleware(RequestBodyLimitMiddleware, max_body_size=REQUEST_BYTES)]
        ours: dict[str, Any] = self.launch_options(page_routes(self.backend, WEB), guards) | {
            "server_name": host,
            "server_port": port,
            "blocked_paths": [str(settings.home.expanduser()), str(settings.cache.expanduser())],
        }
        launched = super().launch(**(ours | options), prevent_thread_lock=True)
        self.backend.start()  # Starting it earlier would slow the page's start.
        if not prevent_thread_lock:
            self.block_thread()
        return launched

    def block_thread(self) -> None:
        """Waits for Ctrl+C, or for the SIGTERM that a host sends before it takes the disk away."""
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with suppress(KeyboardInterrupt):
                while self.is_running:
                    time.sleep(0.1)
            # Closing takes seconds, and the host may not wait for the backup that follows it.
            self.backend.keeper.try_backup()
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
        """Runs `serve` as a program, so that a failure is printed as one line with no traceback."""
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
