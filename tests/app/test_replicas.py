"""Two replicas on one PostgreSQL, alone and behind nginx as docs/hosting.md sets it up; and kills during accepts."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import httpx
import pytest

from core.attributes.library import Library, as_version
from tests.app.proxy import nginx_before
from tests.app.servers import PATIENCE, FakeServer, wait_until

VISITOR = {"X-Inkfill-Visitor": "token"}
ACCEPTED = {"draft": "It was ___.", "fills": ["kept"], "source": "edited", "consent": True}


@pytest.fixture
def replicas(postgres_url, monkeypatch):
    monkeypatch.setenv("INKFILL_DATABASE_URL", postgres_url)
    monkeypatch.setenv("INKFILL_OWNER_PASSWORD", "open sesame")
    servers = [FakeServer(public=True).start() for _ in range(2)]
    yield servers
    for server in servers:
        server.stop()


def test_replicas_agree_on_edits_the_owner_and_discriminators(replicas, home):
    one, two = replicas
    id = one.post("accept", ACCEPTED, headers=VISITOR).json()["id"]
    assert two.post("edits/get", {"id": id}, headers=VISITOR).json()["text"] == "It was kept."
    two.post("edits/forget", headers=VISITOR)
    assert one.post("edits/count", headers=VISITOR).json() == {"count": 0}

    given = one.post("owner/sign-in", {"password": "open sesame"}).json()["pass"]
    assert two.post("owner/status", headers={"X-Inkfill-Owner": given}).json()["owner"]

    stores = [server.site.backend._store for server in replicas]
    library = Library(stores[1])
    shipped, version = library.live("sentiment")
    stores[0].discriminators.add(as_version(replace(shipped, bias=shipped.bias + 1)), "retrained", version)
    live, newer = library.live("sentiment")
    assert newer == version + 1 and (live.bias == shipped.bias + 1).all()
    assert not home.exists()


@pytest.fixture
def nginx(replicas, tmp_path):
    def client(number):
        transport = httpx.HTTPTransport(local_address=f"127.0.0.{number}", verify=False)
        return httpx.Client(base_url=url, transport=transport, timeout=PATIENCE)

    with nginx_before(replicas, tmp_path) as url:
        yield client


@pytest.mark.skipif(sys.platform != "linux", reason="visitors come from several loopback addresses")
def test_behind_nginx_visitors_stick_to_a_replica_and_outlast_it(replicas, nginx):
    def fill(http):
        """Gradio answers in a second request, which only the same replica can serve."""
        event = http.post("/gradio_api/call/fill", json={"data": [{"draft": "It was ___."}]}).json()["event_id"]
        assert "It was plain." in http.get(f"/gradio_api/call/fill/{event}").text

    for number in range(2, 60):
        fill(http := nginx(number))
        if all(server.engine.requests for server in replicas):
            break
    assert all(server.engine.requests for server in replicas)
    for server in replicas:
        server.engine.reset()
    for _ in range(3):
        fill(http)
    [last] = [server for server in replicas if server.engine.requests]
    assert http.get("/config").json()["root"] == str(http.base_url)
    assert http.post("/inkfill/files/open", json={"name": "a.txt", "data": "QUFB" * 400_000}).is_success

    last.engine.allowed = 0
    with http.stream("POST", "/inkfill/fill", json={"draft": "It was ___."}) as answer:
        lines = answer.iter_lines()
        assert "status" in next(lines)
        # A place for quick jobs is held by the visitor's address, and not by the proxy's.
        assert (f"127.0.0.{number}", False) in last.site.backend.admission._held
    wait_until(last.engine.stopped.is_set)

    http.post("/inkfill/accept", json=ACCEPTED, headers=VISITOR)
    last.stop()
    fill(http)
    assert http.post("/inkfill/edits/count", json={}, headers=VISITOR).json() == {"count": 1}


@pytest.mark.skipif(os.name == "nt", reason="the script forks")
def test_acknowledged_edits_survive_kills(request, pytestconfig):
    options = ["--postgres", request.getfixturevalue("postgres_url")] if os.environ.get("TEST_POSTGRES_URL") else []
    command = [sys.executable, "scripts/load.py", "crashes", "--rounds", "2", *options]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    whole = re.findall(r"^(\w+): 2 kills, .* \d\d+ acknowledged, 0 lost$", done.stdout, re.M)
    assert (done.returncode, whole) == (0, ["SQLite", "PostgreSQL"] if options else ["SQLite"]), done
