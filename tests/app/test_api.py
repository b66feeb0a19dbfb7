"""/fill and /accept, through gradio_client."""

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

from app.gradio_site import API_CALLS
from core.base.schema import FillResult
from tests.app.servers import wait_until

DRAFT = "🙂 The room was ___, and the staff were ___."


@pytest.fixture(scope="module")
def shared_client(shared_server):
    return Client(shared_server.url, verbose=False)


@pytest.fixture
def client(shared_client, server):
    return shared_client


def test_only_fill_and_accept_are_listed(client, server):
    info = client.view_api(return_format="dict", all_endpoints=True)
    assert set(info["named_endpoints"]) == {"/fill", "/accept"}
    assert not info["unnamed_endpoints"]
    for path in ("/openapi.json", "/gradio_api/openapi.json"):
        assert "/inkfill/" not in server.http.get(path).text


def test_fill_then_accept(client, store):
    request = {"draft": DRAFT, "attributes": ["sentiment:negative"], "seed": 7, "locked": {"1": "out"}}
    result = client.predict(request, api_name="/fill")
    best = FillResult.model_validate(result).steered[0]
    assert best.text == "🙂 The room was dreadful, and the staff were out."
    assert (result["blanks"][0]["start"], result["seed"]) == (15, 7)

    accepted = {"draft": DRAFT, "fills": best.fills, "attributes": request["attributes"], "source": "steered"}
    answers = [client.predict(accepted | extra, api_name="/accept") for extra in ({}, {"result": result})]
    bare, full = (store.edits.get(store.local_writer, answer["id"]) for answer in answers)
    assert [list(answer) for answer in answers] == [["id"], ["id"]]
    assert (bare.text, bare.shown) == (best.text, None)
    assert (full.text, full.versions) == (best.text, {"model": "fake"})


@pytest.mark.parametrize(
    ("api", "request_", "message"),
    [
        ("/fill", "just text", "must be a JSON object"),
        ("/fill", {}, "draft is required"),
        ("/fill", {"draft": "No gap."}, "has no blank"),
        ("/fill", {"draft": DRAFT, "relevance": 7}, "relevance: input should be less than or equal to 1"),
        ("/fill", {"draft": DRAFT, "atributes": []}, "atributes is not a known field"),
        ("/fill", {"draft": DRAFT, "attributes": ["<mask>"]}, "no attribute <mask>"),
        ("/fill", {"draft": "x" * 750_001}, "the limit is 750,000"),
        ("/accept", {"draft": DRAFT, "fills": ["one"], "source": "steered"}, "the draft has 2, and fills has 1"),
        ("/accept", {"draft": DRAFT, "fills": ["a", "b"], "source": "mine"}, "source: input should be"),
    ],
)
def test_bad_input_gets_one_clear_line(client, store, api, request_, message):
    with pytest.raises(AppError, match=message):
        client.predict(request_, api_name=api)
    assert store.edits.count(None) == 0


def test_plain_http_and_a_lone_surrogate(server):
    def call(body):
        headers = {"Content-Type": "application/json"}
        event = server.http.post("/gradio_api/call/fill", content=body, headers=headers).json()["event_id"]
        return server.http.get(f"/gradio_api/call/fill/{event}").text

    assert "It was plain." in call('{"data": [{"draft": "It was ___."}]}')
    assert "broken character" in call('{"data": [{"draft": "Half \\ud83d of ___."}]}')


def test_a_public_server_fills_for_all_and_stores_only_with_consent_and_a_token(public_server, store):
    client = Client(public_server.url, verbose=False)
    assert client.predict({"draft": DRAFT}, api_name="/fill")["unmodified"][0]["fills"] == ["plain", "small"]
    with pytest.raises(AppError, match="offers only the model t5"):
        client.predict({"draft": DRAFT, "model": "someone/else"}, api_name="/fill")
    accepted = {"draft": DRAFT, "fills": ["a", "b"], "source": "edited"}
    for extra in ({}, {"token": "abc"}, {"consent": False, "token": "abc"}, {"consent": True}):
        with pytest.raises(AppError, match="is public, so it .*token"):
            client.predict(accepted | extra, api_name="/accept")
    assert store.edits.count(None) == 0

    assert client.predict(accepted | {"consent": True, "token": "abc"}, api_name="/accept") == {"id": 1}
    assert public_server.post("edits/count", headers={"X-Inkfill-Visitor": "abc"}).json() == {"count": 1}


def test_a_caller_who_hangs_up_frees_the_model(server):
    server.engine.allowed = 0
    session = {"session_hash": "leaving"}
    server.http.post("/gradio_api/queue/join", json={"data": [{"draft": DRAFT}], "fn_index": 0, **session})
    with server.http.stream("GET", "/gradio_api/queue/data", params=session):
        wait_until(lambda: server.engine.requests)
    wait_until(server.engine.stopped.is_set)


def test_gradio_keeps_little_of_finished_calls(server):
    def call():
        event = server.http.post("/gradio_api/call/fill", json={"data": [{"draft": "It was ___."}]}).json()
        assert "event: complete" in server.http.get(f"/gradio_api/call/fill/{event['event_id']}").text
        return event["event_id"]

    earlier, last = call(), call()
    assert {earlier, last} & set(server.site._queue.pending_event_ids_session) == {last}
    assert server.site.state_holder.capacity == API_CALLS
