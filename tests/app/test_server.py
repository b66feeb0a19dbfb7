"""Who the server lets in, what it never serves, and how it starts."""

import os
import socket
from unittest.mock import patch

import pytest

from app import server as serving
from app.routes.edits import excerpt
from core.base.errors import InkfillError
from core.files.edits import AcceptRequest
from tests.app.servers import free_port, wait_until
from tests.core.studies.making import create


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "localhost.other.example"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_another_website_can_neither_read_nor_write(server, store, headers):
    for path in ("/inkfill/drafts/list", "/inkfill/drafts/save", "/gradio_api/call/accept", "/gradio_api/queue/join"):
        answer = server.http.post(path, json={"name": "x", "text": "x", "state": {}}, headers=headers)
        assert answer.status_code == 403
    assert store.drafts.list(store.local_writer) == []


def test_the_page_itself_is_let_in_by_any_loopback_name_and_cannot_be_framed(server):
    for host in (f"localhost:{server.port}", f"[::1]:{server.port}", "127.0.0.1"):
        assert server.post("drafts/list", headers={"Host": host, "Origin": f"http://{host}"}).json() == []
    assert server.http.get("/").headers["Content-Security-Policy"] == "frame-ancestors 'self'"
    assert server.http.get("/inkfill/drafts/list").status_code == 405


def test_in_public_the_page_gets_only_the_default_model_and_no_writer_id(public_server, store):
    for route in ("fill", "rewrite"):
        assert "only the model t5" in public_server.post(route, {"draft": "A ___.", "model": "."}).json()["error"]
    site = public_server.post("site", headers={"Host": "inkfill.example"})
    assert site.json()["public"] and store.local_writer not in site.text


def test_no_file_is_served_or_taken(server, public_server, home):
    for http in (server.http, public_server.http):
        for path in (
            f"/gradio_api/file={home}/inkfill.db",
            "/gradio_api/file=app.py",
            "/inkfill/web/%2e%2e/__init__.py",
        ):
            assert http.get(path).status_code in (403, 404)
        assert http.post("/gradio_api/upload", files={"files": ("a.txt", b"text")}).status_code == 403


def test_bad_and_oversized_bodies_are_refused(server):
    for body in (b"{", b"\xff", b"[" * 100_000):
        answer = server.http.post("/inkfill/blanks", content=body).json()
        assert answer == {"error": "The request is not valid JSON.", "code": "invalid", "blanks": []}
    large = b" " * (serving.REQUEST_BYTES + 1)
    for body in (large, iter([large])):  # The second is sent in chunks, with no stated length.
        refused = server.http.post("/inkfill/blanks", content=body)
        assert (refused.status_code, refused.json()["error"]) == (413, "The request is over the limit of 40 MB.")


def health(server):
    answer = server.http.get("/health")
    return answer.status_code, answer.json()["status"]


def test_health_tells_loading_from_ready_and_notices_the_database(own_server, home):
    own_server.engine.loaded.clear()
    with patch("app.backend.Backend.start"):
        assert health(own_server.start()) == (503, "loading")
    assert "Downloading" in own_server.http.get("/health").json()["detail"]
    own_server.engine.loaded.set()
    assert health(own_server) == (503, "loading")  # not "idle", though the loading has yet to begin
    own_server.site.backend.start()
    wait_until(lambda: health(own_server) == (200, "ready"))
    (home / "inkfill.db").write_text("damaged " * 50)
    assert health(own_server) == (503, "failed")


def test_a_model_that_fails_to_load_is_reported_and_tried_again(own_server, monkeypatch):
    monkeypatch.setattr("app.backend.RETRY_SECONDS", 0.05)
    with patch.object(own_server.engine, "load", side_effect=InkfillError("Could not download the model.")):
        own_server.start()
        wait_until(lambda: not own_server.post("status").json()["loading"])
        assert own_server.post("status").json()["status"] == "Could not download the model."
        assert health(own_server) == (503, "failed")
    wait_until(lambda: health(own_server) == (200, "ready"))
    assert own_server.post("status").json() == {"loading": False, "status": ""}


@pytest.mark.parametrize("study_open", [True, False])
def test_a_server_for_raters_loads_no_model_until_a_writer_comes(own_server, store, study_open):
    if study_open:
        create(store)
    own_server.options["preload"] = study_open
    own_server.start().post("owner/status")
    assert health(own_server) == (200, "idle") and not own_server.engine.ready
    if study_open:
        own_server.post("status")
    else:
        own_server.http.post("/gradio_api/call/fill", json={"data": [{"draft": "It was ___."}]})
    wait_until(lambda: health(own_server) == (200, "ready"))


def test_the_log_holds_no_draft_text_even_of_a_failure(server, capfd, caplog, monkeypatch):
    def fail(*_):
        raise KeyError(draft)

    draft = "My secret was ___."
    server.engine.failure = KeyError(draft)
    monkeypatch.setattr("app.routes.writing.find_blanks", fail)
    monkeypatch.setattr("core.store.edits.check_accept", fail)
    accepted = {"draft": draft, "fills": ["kept"], "source": "edited"}
    answers = [server.post(route, {"draft": draft}) for route in ("fill", "blanks")]
    for name, request in (("fill", {"draft": draft}), ("accept", accepted)):
        event = server.http.post(f"/gradio_api/call/{name}", json={"data": [request]}).json()["event_id"]
        answers.append(server.http.get(f"/gradio_api/call/{name}/{event}"))
    assert all("failed on this request" in answer.text for answer in answers)
    assert caplog.text.count("KeyError was raised at") == 4

    for body in ({"data": [draft, draft]}, {"data": draft}, {"data": [{"draft": [draft]}]}, {"request": draft}):
        for path in ("call/fill", "call/v2/fill"):
            answer = server.http.post(f"/gradio_api/{path}", json=body, headers={"Connection": "close"})
            if answer.is_success:
                server.http.get(f"/gradio_api/call/fill/{answer.json()['event_id']}")
    assert "secret" not in caplog.text + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("environment", "options", "expected"),
    [
        ({}, {}, ("127.0.0.1", 7860, False)),
        ({"GRADIO_SERVER_NAME": "localhost", "GRADIO_SERVER_PORT": "7000"}, {}, ("localhost", 7000, False)),
        ({"GRADIO_SERVER_NAME": "0.0.0.0"}, {}, ("0.0.0.0", 7860, True)),
        ({"GRADIO_SERVER_NAME": "0.0.0.0"}, {"server_name": "::1", "server_port": 80}, ("::1", 80, False)),
        ({"SPACE_ID": "someone/inkfill"}, {}, ("127.0.0.1", 7860, True)),
        ({}, {"public": True}, ("127.0.0.1", 7860, True)),
        ({}, {"share": True}, ("127.0.0.1", 7860, True)),
    ],
)
def test_the_address_decides_the_mode(monkeypatch, environment, options, expected):
    monkeypatch.setattr("os.environ", os.environ.copy())
    site = serving.Site()
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with (
        patch("gradio.Blocks.launch") as launch,
        patch("app.server.Backend") as backend,
        patch("app.server._check_address"),
    ):
        site.launch(prevent_thread_lock=True, **options)
    given = launch.call_args.kwargs
    assert (given["server_name"], given["server_port"], backend.open.call_args.args[1]) == expected


def test_a_port_in_use_or_not_a_port_is_one_line(monkeypatch):
    port = free_port()
    monkeypatch.setenv("GRADIO_SERVER_PORT", str(port))
    with socket.create_server(("127.0.0.1", port)), pytest.raises(SystemExit, match=f"^Port {port} is in use"):
        serving.Site().main()
    with pytest.raises(InkfillError, match="from 1 to 65535"):
        serving.serve(port=70_000)
    monkeypatch.setenv("GRADIO_SERVER_PORT", "http")
    with pytest.raises(InkfillError, match="not a port number"):
        serving.serve()


def test_the_history_shows_a_short_excerpt_of_a_long_edit(store):
    draft = f"{'far ' * 100}one ___ two {'far ' * 100}" * 6
    request = AcceptRequest(draft=draft, fills=list("ABCDEF"), source="edited")
    pieces = excerpt(store.edits.get(None, store.edits.add("writer", request)))
    assert pieces[1::2] == list("ABCD")
    assert pieces[0].startswith("…far") and pieces[-1].endswith("far…")
    assert pieces[2].startswith(" two far") and pieces[2].endswith("far one ") and len(pieces[2]) < 150
