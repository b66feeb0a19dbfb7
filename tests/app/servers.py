"""Servers for the tests to talk to."""

import socket
import time
from unittest.mock import patch

import httpx
from pydantic import SecretStr

from app.admission import Admission
from app.owner import Owner
from app.server import Site
from core.base.settings import Settings
from tests.app.fake_engine import FakeEngine, FakeLibrary

PATIENCE = 60  # seconds; only a failing test waits this long


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, patience=PATIENCE, pause=time.sleep):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        pause(0.02)
    return value


class FakeServer:
    """The real app in this process, with a FakeEngine. `handlers` stand in for those of the page's routes."""

    def __init__(self, handlers=None, **options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.options = options
        self.handlers = handlers or {}
        self.engine = FakeEngine()
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE)

    def start(self):
        self.site = Site()
        with (
            patch("app.backend.Engine", lambda *_: self.engine),
            patch("app.backend.Library", FakeLibrary),
            patch.dict("app.routes.HANDLERS", self.handlers),
        ):
            self.site.launch(server_port=self.port, quiet=True, prevent_thread_lock=True, **self.options)
        return self

    def stop(self):
        self.site.server.force_exit = True  # do not wait for the browser's idle connections
        self.site.close(verbose=False)

    def use(self, store):
        """Start a test afresh, on its own store."""
        self.engine.reset()
        self.site.backend._store = store
        self.site.backend.admission = Admission(Settings())
        return self

    def with_owner(self, monkeypatch, password="open sesame"):
        """Gives the server an owner for this test, and returns the headers of one who has signed in."""
        owner = Owner(SecretStr(password), "secret")
        monkeypatch.setattr(self.site.backend, "owner", owner)
        return {"X-Inkfill-Owner": owner.sign_in(password)}

    def post(self, route, body=None, **options):
        return self.http.post(f"/inkfill/{route}", json=body or {}, **options)
