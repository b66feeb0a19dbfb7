"""Serves a folder on loopback as the hub's model NAME, to the hub's real client with an empty cache."""

import hashlib
import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
from huggingface_hub import constants

NAME = "someone/tiny-chat"
COMMIT = "c0ffee" + "0" * 34


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, path = self.server.hub, self.path.partition("?")[0]
        status, headers = 200, {}
        if "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(data), "oid": name} for name, data in hub.files.items()
            ]
            data = json.dumps(listed).encode()
        elif path.startswith(f"/api/models/{NAME}"):
            siblings = [{"rfilename": name} for name in hub.files]
            data = json.dumps({"id": NAME, "sha": COMMIT, "siblings": siblings}).encode()
        elif (name := path.rpartition("/")[2]) in hub.files:
            data = hub.files[name]
            headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(data).hexdigest()}
            if self.command == "GET" and name.endswith(".safetensors"):
                start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-")) if hub.resumes else 0
                hub.asked.append((name, start))
                status, data = 206 if start else 200, hub.alter(data[start:])
        else:
            status, data = 404, b""
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def mock_hub(folder, cache, monkeypatch):
    """`asked` lists each request for weights with the offset sent from, and `alter` changes what is sent."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.handle_error = lambda *_: None  # a client that has gone away is no fault
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    server.hub = SimpleNamespace(files=files, asked=[], resumes=True, alter=lambda data: data)
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    for name in ("snapshot_download", "hf_hub_url"):
        monkeypatch.setattr(huggingface_hub, name, partial(getattr(huggingface_hub, name), endpoint=address))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.hub
    finally:
        server.shutdown()
        server.server_close()
