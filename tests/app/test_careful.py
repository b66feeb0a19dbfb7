"""The routes for the prompted models. A tiny chat model on a mock hub stands for the careful one."""

import json
from contextlib import closing
from threading import Event
from time import sleep
from types import SimpleNamespace

import pytest

from core.attributes.library import Library
from core.base.settings import Settings
from core.engine import careful
from core.engine.engine import Engine
from tests.core.mock_hub import NAME, mock_hub
from tests.core.mock_server import KEY, PATIENCE, MockServer
from tests.core.stand_in import stand_in
from tests.core.tiny_families import write_tiny_chat


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return write_tiny_chat(tmp_path_factory.mktemp("chat"))


@pytest.fixture
def hub(checkpoint, tmp_path, monkeypatch):
    stand_in(monkeypatch, NAME)
    with mock_hub(checkpoint, tmp_path / "hub", monkeypatch) as hub:
        yield hub


@pytest.fixture
def set_up(store, tmp_path, monkeypatch):
    """Gives a running server a real engine with these settings."""

    def set_up(server, **given):
        settings, library = (
            Settings(**{"device": "cpu", "cache": tmp_path / "cache", "threads": 1} | given),
            Library(store),
        )
        for name, value in {"settings": settings, "library": library, "engine": Engine(settings, library)}.items():
            monkeypatch.setattr(server.site.backend, name, value)
        return server.site.backend.engine

    return set_up


def run(server, route, body=None, **options):
    """A job's items, and its last line."""
    lines = [json.loads(line) for line in server.post(route, body, **options).text.splitlines()]
    return [line["item"] for line in lines if "item" in line], lines[-1]


def test_careful_is_fetched_only_when_asked_for_and_then_reads_ahead(server, hub, set_up):
    engine, reading = (
        set_up(server),
        {"draft": "The cat sat on the mat. " * 5, "note": "", "model": "careful", "caret": 120},
    )
    absent = {"state": "absent", "download_bytes": 10**6, "disk_bytes": 2 * 10**6, "problem": ""}
    assert server.post("careful-status").json() == absent | {"may_fetch": True, "default": False, "server": ""}
    assert run(server, "read-ahead", reading) == ([], {"end": True})
    assert "Fetch it first" in run(server, "tone-attribute", {"tone": "dry"})[1]["error"]
    assert hub.asked == []

    steps, last = run(server, "careful-fetch")
    size = len(hub.files["model.safetensors"])
    assert last == {"end": True} and (size, size) in [(step["done"], step["total"]) for step in steps]
    assert server.post("careful-status").json()["state"] == "ready"
    assert run(server, "read-ahead", reading) == ([], {"end": True})
    [(remembered, _)] = (model := engine._models.proposer("careful").model)._prompts
    assert reading["draft"].strip() in "".join(model.vocabulary.pieces[token] for token in remembered)


def test_quick_fills_go_on_during_a_fetch_and_a_cancelled_one_resumes(server, hub, set_up, monkeypatch):
    quick, held, stopped = server.site.backend.engine, Event(), Event()
    monkeypatch.setattr(quick, "load", set_up(server).load)
    monkeypatch.setattr(server.site.backend, "engine", quick)
    monkeypatch.setattr("core.networks.fetching._CHUNK_BYTES", 1000)
    fetch = careful.fetch

    def stalling(name):
        """Waits after the first bytes for as long as the test likes, and then as slowly as a real download."""
        try:
            for done, total in fetch(name):
                yield done, total
                if done:
                    held.wait(PATIENCE)
                    sleep(0.1)
        finally:
            stopped.set()

    with monkeypatch.context() as patch:
        patch.setattr(careful, "fetch", stalling)
        patch.setattr(careful, "_REPORT_SECONDS", 0)
        with server.http.stream("POST", "/inkfill/careful-fetch", json={}) as answer:
            lines = map(json.loads, answer.iter_lines())
            next(line for line in lines if line.get("item", {}).get("done"))
            assert run(server, "fill", {"draft": "It was ___."})[0][-1]["result"]["unmodified"]
        held.set()
        assert stopped.wait(PATIENCE)
    status = server.post("careful-status").json()
    assert status["state"] == "absent" and status["download_bytes"] < careful.DOWNLOAD_BYTES
    assert run(server, "careful-fetch")[1] == {"end": True}
    assert hub.asked[-1] == ("model.safetensors", careful.DOWNLOAD_BYTES - status["download_bytes"])
    assert server.post("careful-status").json()["state"] == "ready"


@pytest.mark.parametrize(("memory", "default"), [(4 * 10**9, False), (24 * 10**9, True)])
def test_careful_is_the_default_on_a_gpu_that_holds_it(server, hub, set_up, monkeypatch, memory, default):
    set_up(server)
    monkeypatch.setattr(careful, "choose_device", lambda _: "cuda")
    monkeypatch.setattr("torch.cuda.get_device_properties", lambda _: SimpleNamespace(total_memory=memory))
    status = server.post("careful-status").json()
    assert status["default"] == default == (status["disk_bytes"] == status["download_bytes"])  # nothing is converted


@pytest.mark.parametrize(
    ("target", "little", "said"),
    [
        ("shutil.disk_usage", lambda _: SimpleNamespace(free=1_500_000), "of disk"),  # room for either part, not both
        ("psutil.virtual_memory", lambda: SimpleNamespace(available=10), "of memory"),
    ],
)
def test_too_little_room_is_said_before_anything_is_fetched(server, hub, set_up, monkeypatch, target, little, said):
    set_up(server)
    monkeypatch.setattr(target, little)
    assert said in server.post("careful-status").json()["problem"]
    assert said in run(server, "careful-fetch")[1]["error"] and hub.asked == []


def test_a_public_server_offers_what_its_owner_lists_and_only_the_owner_fetches(
    public_server, hub, set_up, monkeypatch
):
    server = public_server
    set_up(server, server_url="https://models.example/private/v1", server_key=KEY)
    owner = server.with_owner(monkeypatch)
    status = server.post("careful-status").json()
    assert (status["state"], status["server"], status["may_fetch"]) == ("unavailable", "", False)
    assert "INKFILL_MODELS" in server.post("careful-fetch", headers=owner).json()["error"]
    assert "offers only" in server.post("read-ahead", {"draft": "It was"}).json()["error"]

    monkeypatch.setattr(server.site.backend, "models", ["t5", "careful", "server"])
    status = server.post("careful-status").json()
    assert (status["state"], status["server"], status["may_fetch"]) == ("absent", "models.example", False)
    assert server.post("careful-fetch").status_code == 403 and hub.asked == []
    assert server.post("careful-status", headers=owner).json()["may_fetch"]
    assert all(KEY not in server.post(route, headers=owner).text for route in ("site", "status", "careful-status"))


def test_a_tone_becomes_an_attribute_that_steers_a_real_model(server, set_up, tmp_path, monkeypatch):
    def write(question, random):
        endings = (
            ["a bleak and hopeless mess", "miserable", "a sad, grey failure"]
            if "gloomy" in question
            else ["ready", "on the table"]
        )
        subject = random.choice(["It", "The rest", "That", "Everything", "The day"])
        return f"Missing: {subject} was {random.choice(endings)}."

    stand_in(monkeypatch, "someone/not-fetched")
    with closing(MockServer()) as mock:
        mock.write = write
        engine = set_up(server, server_url=mock.url, server_key=KEY, cache=Settings().cache)
        (*steps, made), last = run(server, "tone-attribute", {"tone": "Dark and  gloomy"})
        assert (made, last) == ({"attribute": "dark-and-gloomy:in-tone"}, {"end": True})
        assert [step["done"] for step in steps] == list(range(steps[0]["total"]))
        mock.requests.clear()
        assert run(server, "tone-attribute", {"tone": "dark and gloomy"})[0] == [made] and mock.requests == []
    discriminator, _ = server.site.backend.library.live("dark-and-gloomy")
    assert "model-written" in discriminator.notes[0] and KEY.encode() not in discriminator.to_bytes()
    gloomy, plain = engine.score("dark-and-gloomy", ["The trip was a dismal failure.", "The form is on the desk."])
    assert gloomy["in-tone"] > 0.5 > plain["in-tone"]
