"""The queue, the rate limits, the work budget and the owner's password, on a public server."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pytest
from pydantic import SecretStr

from app import admission
from app.admission import Admission, Allowance
from app.owner import PASS_SECONDS, Owner
from app.routes import THREADS, rating
from core.base.settings import Settings
from tests.app.servers import wait_until

ONE = {"draft": "It was ___."}


def visitor(token, address="192.0.2.1"):
    """As a proxy on loopback would pass them on."""
    return {"X-Inkfill-Visitor": str(token), "X-Forwarded-For": address}


@pytest.fixture
def server(public_server):
    return public_server


@pytest.fixture
def limited(server):
    """Sets limits, on a clock that only the fake engine and the test move."""

    def limit(**settings):
        server.site.backend.admission = Admission(Settings(**settings), lambda: server.engine.seconds)

    limit()
    return limit


def lines(server, headers, request=ONE):
    return [json.loads(line) for line in server.post("fill", request, headers=headers).text.splitlines()]


def served(server, headers):
    last = lines(server, headers)[-1]
    assert last == {"end": True} or ("busy" in last["error"] and last["retry"] > 0)
    return "end" in last


def test_the_queue_is_bounded_for_a_visitor_an_address_and_all_but_keeps_room_for_the_owner(server, monkeypatch):
    def hold(headers):
        count = len(server.engine.requests)
        tabs.enter_context(server.http.stream("POST", "/inkfill/fill", json=ONE, headers=headers))
        wait_until(lambda: len(server.engine.requests) > count)

    server.engine.allowed = 0
    with ExitStack() as tabs:
        for _ in range(admission.PLACES_OF_A_VISITOR):
            hold(visitor("a"))
        assert not served(server, visitor("a"))
        for token in range(admission.PLACES_OF_AN_ADDRESS - admission.PLACES_OF_A_VISITOR):
            hold(visitor(token))
        assert not served(server, visitor("new"))
        for token in range(admission.PLACES - admission.PLACES_OF_AN_ADDRESS):
            hold(visitor(token, "192.0.2.2"))
        assert not served(server, visitor("new", "192.0.2.3"))
        event = server.http.post("/gradio_api/call/fill", json={"data": [ONE]}).json()["event_id"]
        assert "Inkfill is busy" in server.http.get(f"/gradio_api/call/fill/{event}").text
        hold(server.with_owner(monkeypatch))
        assert server.post("blanks", ONE).status_code == server.http.get("/health").status_code == 200
    wait_until(lambda: not server.site.backend.admission._held)  # closed tabs gave their places back
    server.engine.allowed = None
    assert served(server, visitor("a"))


@pytest.mark.parametrize("route", ["fill", "rewrite"])
def test_careful_requests_leave_the_places_for_quick_ones_free(server, monkeypatch, route):
    def hold(path, request, headers):
        count = len(server.engine.requests)
        tabs.enter_context(server.http.stream("POST", path, json=request, headers=headers))
        wait_until(lambda: len(server.engine.requests) > count)

    monkeypatch.setattr(server.site.backend, "models", ["t5", "careful"])
    monkeypatch.setattr(admission, "PLACES", 2)
    server.engine.allowed = 0
    careful = {"draft": "It was ___." if route == "fill" else "It was good.", "model": "careful"}
    with ExitStack() as tabs:
        for token in range(2):
            hold(f"/inkfill/{route}", careful, visitor(token))
        event = server.http.post("/gradio_api/call/fill", json={"data": [ONE | {"model": "careful"}]}).json()
        assert "Inkfill is busy" in server.http.get(f"/gradio_api/call/fill/{event['event_id']}").text
        hold("/inkfill/fill", ONE, visitor(0))
    wait_until(lambda: not server.site.backend.admission._held)


def test_the_rate_limit_is_a_visitor_s_own_and_new_tokens_do_not_escape_it(server, limited, monkeypatch):
    limited(visitor_requests=2)
    assert [served(server, visitor("a")) for _ in range(3)] == [True, True, False]
    assert "Try again in 30 seconds" in lines(server, visitor("a"))[-1]["error"]
    assert [served(server, visitor(token)) for token in range(9)] == [True] * 8 + [False]
    assert served(server, visitor("a", "192.0.2.2"))
    assert served(server, visitor("a") | server.with_owner(monkeypatch))
    server.engine.seconds += 30
    assert [served(server, visitor("a")) for _ in range(2)] == [True, False]


def test_an_address_is_the_one_that_the_proxy_saw_and_an_ipv6_network_is_one(server, limited):
    limited(visitor_requests=1)
    for address in ("198.51.100.{}, 192.0.2.1", "2001:db8::{}"):
        assert [served(server, visitor(n, address.format(n))) for n in range(6)] == [True] * 5 + [False]


def test_a_long_draft_stops_where_its_writer_s_budget_ends(server, limited, monkeypatch):
    limited(visitor_seconds=25)
    server.engine.cost, long = 10, {"draft": "It was ___. " * 9}
    *_, last_result, refusal = (line for line in lines(server, visitor("a"), long) if "status" not in line)
    assert last_result["item"]["done"] == 3
    assert "this hour's share of the model. Try again in 12 minutes" in refusal["error"]
    assert not served(server, visitor("a")) and served(server, visitor("b"))
    assert lines(server, visitor("a") | server.with_owner(monkeypatch), long)[-1] == {"end": True}
    server.engine.seconds += refusal["retry"]
    assert served(server, visitor("a"))


def test_other_calls_and_storage_are_limited_too(server, limited, monkeypatch, store):
    monkeypatch.setattr(admission, "STORED_CHARACTERS_AN_HOUR", 3_000)
    limited()
    accepted = {"draft": "word " * 200 + "___", "fills": ["end"], "source": "edited", "consent": True}
    assert [server.post("accept", accepted, headers=visitor("a")).status_code for _ in range(2)] == [200, 429]
    assert store.edits.count(None) == 1

    monkeypatch.setattr(admission, "CALLS_A_MINUTE", 1)
    limited()
    first, second = (server.post("blanks", ONE, headers=visitor("a")) for _ in range(2))
    assert (first.status_code, second.status_code) == (200, 429) and int(second.headers["Retry-After"]) >= 60
    assert 429 not in [server.post(route, headers=visitor("a")).status_code for route in rating.HANDLERS]


def test_raters_do_not_wait_for_writers_slow_calls(server, monkeypatch):
    def slow(_):
        begun.append(1)
        go.wait()
        return []

    begun, go = [], Event()
    monkeypatch.setattr("app.routes.writing.find_blanks", slow)
    with ThreadPoolExecutor(THREADS + 1) as pool:
        try:
            calls = [pool.submit(server.post, "blanks", ONE) for _ in range(THREADS + 1)]
            wait_until(lambda: len(begun) == THREADS)
            assert all(server.post(route).status_code < 500 for route in rating.HANDLERS)
            assert server.http.get("/inkfill/web/base.css").status_code == server.http.get("/health").status_code == 200
        finally:
            go.set()
    assert [call.result().json() for call in calls] == [[]] * (THREADS + 1)


def test_only_listed_models_can_be_asked_for(own_server, monkeypatch, tmp_path):
    monkeypatch.setattr("core.infillers.registry.shipped", lambda family: tmp_path / family)
    monkeypatch.setenv("INKFILL_MODELS", " atip, /models/mine ,")
    own_server.options["public"] = True
    site = own_server.start().post("site").json()
    assert site["models"] == ["t5", "atip", "/models/mine"]
    assert site["offered"] == ["t5", "/models/mine"]  # atip has no weights here
    for route in ("fill", "rewrite"):
        for model in ("/models", "/models/mine/..", "someone/else", "atip:someone/else", "T5"):
            assert "only the models t5, atip" in own_server.post(route, ONE | {"model": model}).json()["error"]
    assert lines(own_server, {}, ONE | {"model": "/models/mine"})[-1] == {"end": True}
    assert [request.model for request in own_server.engine.requests] == ["/models/mine"]


def test_wrong_passwords_lock_out_their_address_and_in_the_end_everyone(server, limited, monkeypatch):
    def attempt(password, address="192.0.2.1"):
        return server.post("owner/sign-in", {"password": password}, headers=visitor(password, address))

    monkeypatch.setattr(admission, "ALL_PASSWORD_ATTEMPTS", 7)
    limited()
    signed_in = server.with_owner(monkeypatch, "right")
    assert [attempt("right").status_code for _ in range(6)] == [200] * 6
    assert [attempt(f"wrong {number}").status_code for number in range(6)] == [400] * 5 + [429]
    assert "Try again in 3 minutes" in attempt("right").json()["error"]
    given = {"X-Inkfill-Owner": attempt("right", "192.0.2.2").json()["pass"]}
    assert server.post("owner/status", headers=given).json()["owner"]
    assert [attempt("wrong", f"192.0.2.{number}").status_code for number in (3, 4, 5)] == [400, 400, 429]
    assert server.post("owner/status", headers=signed_in).json()["owner"]
    server.engine.seconds += 900
    assert attempt("right").status_code == 200


def test_a_pass_expires_and_belongs_to_one_password_and_one_database(monkeypatch):
    owner = Owner(SecretStr("pässword"), "secret")
    given = owner.sign_in("pässword")
    expiry, _, signature = given.partition(".")
    assert Owner(SecretStr("pässword"), "secret").recognises(given)
    for other in (Owner(SecretStr("changed"), "secret"), Owner(SecretStr("pässword"), "other"), Owner(None, "secret")):
        assert not other.recognises(given)
    assert not any(map(owner.recognises, ("", "pässword", expiry, f"{int(expiry) + 1}.{signature}", "9" * 5000, "².")))
    monkeypatch.setattr("app.owner.PASS_SECONDS", -PASS_SECONDS)
    assert not owner.recognises(owner.sign_in("pässword"))


def test_with_no_password_nobody_can_sign_in(server):
    assert "Set INKFILL_OWNER_PASSWORD" in server.post("owner/sign-in", {"password": ""}).json()["error"]


def test_visitors_who_have_gone_take_no_memory():
    now = 0
    allowance = Allowance(10, 60, lambda: now)
    for now in range(1_000):
        allowance.spend(now, 1)
    assert len(allowance._whole_at) <= 6
