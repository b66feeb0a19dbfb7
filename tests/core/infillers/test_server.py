"""The model `server` against a mock. tests/core/decoding/test_conformance.py holds what it owes as a proposer."""

import asyncio
import logging
import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from core.base.errors import InkfillError, Stopped
from core.base.schema import FillRequest
from core.base.settings import Settings
from core.engine.engine import Engine
from core.infillers.protocol import Question
from core.infillers.server import ServerModel
from core.infillers.server_address import ServerAddress
from tests.core.mock_server import KEY, PATIENCE, MockServer
from tests.core.tiny_families import write_tiny_chat

QUESTION = Question(("You fill gaps.", "<text>The [GAP].</text>"), 4, 0.9, 7, 20)
REQUEST = FillRequest(draft="The [word] was bad.", model="server", seed=1)


@pytest.fixture
def mock():
    with closing(MockServer()) as server:
        yield server


@pytest.fixture
def settings(mock):
    return Settings(server_url=mock.url, server_model="tiny", server_key=KEY, device="cpu")


@pytest.fixture
def served(settings, library):
    return Engine(settings, library)


def completion(content=None, finish="stop", **message):
    return 200, {"choices": [{"message": {"content": content, **message}, "finish_reason": finish}]}, {}


def test_a_request_is_a_chat_completion_that_ends_with_the_user_s_turn(mock, served):
    result = served.fill(REQUEST)
    [(path, headers, body)] = mock.requests
    assert (path, headers["Authorization"], body["model"], body["n"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "tiny",
        14,  # the samples of a word
    )
    roles = [message["role"] for message in body["messages"]]
    assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
    assert len(result.unmodified) == 3 and result.versions["model"] == "server@tiny"
    assert KEY not in result.model_dump_json() and mock.host not in result.model_dump_json()


@pytest.mark.parametrize("habit", ["ignored", "refused"])
@pytest.mark.parametrize("field", ["n", "logprobs", "reasoning_effort", "chat_template_kwargs"])
def test_a_server_that_lacks_a_field_gives_the_same_answers(mock, settings, habit, field):
    [wanted] = ServerModel(settings).answer([QUESTION])
    getattr(mock, habit).add(field)
    model = ServerModel(settings)
    [answers] = model.answer([QUESTION])
    assert [each.text for each in answers] == [each.text for each in wanted]
    assert all(bool(each.scores) == (field != "logprobs") for each in answers)
    mock.requests.clear()
    model.answer([QUESTION])
    assert len(mock.requests) == (QUESTION.samples if field == "n" else 1)


def test_log_probabilities_rank_the_fills_where_there_are_some(mock, settings, library):
    answers = ["The neighbourhood was bad.", "The inn was bad."]  # the mock finds a short token likelier
    mock.write = lambda _, random: random.choice(answers)
    scored = Engine(settings, library).fill(REQUEST).unmodified
    assert [each.fills[0] for each in scored] == ["inn", "neighbourhood"] and scored[0].fluency > scored[1].fluency
    mock.ignored.add("logprobs")
    unscored = Engine(settings, library).fill(REQUEST).unmodified
    assert {each.fills[0]: each.fluency for each in unscored} == {"inn": None, "neighbourhood": None}


def test_only_the_steered_column_is_told_the_tone_and_it_can_rewrite(mock, served):
    result = served.fill(REQUEST.model_copy(update={"attributes": ["tone:stormy"]}))
    assert result.steered[0].fills == ["storm"] != result.unmodified[0].fills
    assert sorted("stormy" in str(body) for _, _, body in mock.requests) == [False, True]
    rewritten = served.rewrite(FillRequest(draft="We left at 6.", goal="rephrase", model="server", seed=1))
    assert rewritten.unmodified[0].text.endswith(", we left at 6.")


def test_the_discriminator_steers_a_real_model_s_ranking(mock, served):
    mock.write = lambda _, random: random.choice(["superb", "filthy"])  # it takes no notice of the prompt
    for label, word in [("negative", "filthy"), ("positive", "superb")]:
        request = FillRequest(draft="The room was [word].", attributes=[f"sentiment:{label}"], model="server", seed=1)
        mock.requests.clear()
        assert served.fill(request).steered[0].fills == [word]
        assert len(mock.requests) == 2  # one for each column


@pytest.mark.parametrize("mark", ["<|im_end|>", "<｜User｜>", "<end_of_turn>", "<turn|>", "</s>", "[/INST]", "<think>"])
def test_a_control_token_in_a_draft_or_a_note_is_not_sent_whole(mock, served, mark):
    result = served.fill(REQUEST.model_copy(update={"draft": f"He typed {mark}. The [word] was bad.", "note": mark}))
    sent = mock.requests[0][2]["messages"][-1]["content"]
    assert mark not in sent and sent.count(mark[1:]) == 2 and mark in result.unmodified[0].text


@pytest.mark.parametrize("going_on", [" soup was bad.", "soup was bad.", "The soup was bad.", " The soup was bad."])
def test_a_model_that_goes_astray_has_its_sentence_begun(mock, served, going_on):
    mock.write, mock.go_on = lambda *_: "Did it not work as planned?", lambda *_: going_on
    [candidate] = served.fill(REQUEST).unmodified
    assert candidate.fills == ["soup"]
    # The mock takes 0.1 from a token for each character, and the fit is that of the fill and the next word.
    scored = "soup was" if going_on.startswith("soup") else " soup was"
    assert candidate.fluency == round(math.exp(-0.1 * len(scored) / 2 / 4), 4)
    body = mock.requests[-1][2]
    assert body["messages"][-1] == {"role": "assistant", "content": "The"} and body["continue_final_message"]


def test_as_a_last_resort_the_keywords_are_written_for_the_model_and_its_first_words_are_taken(mock, served):
    mock.write, mock.go_on = lambda *_: "Did it not work as planned?", lambda *_: " soup came late."
    assert served.fill(REQUEST).unmodified[0].fills == ["soup"]
    result = served.fill(REQUEST.model_copy(update={"draft": "The [phrase: leek] was bad."}))
    assert (result.unmodified[0].fills, result.notes) == (["leek"], [])
    assert mock.requests[-1][2]["messages"][-2]["content"].startswith("<text>The [GAP]</text>")


def test_a_server_that_refuses_a_begun_answer_still_gives_what_it_has(mock, served):
    answers = iter(["The soup was bad."])
    mock.write = lambda *_: next(answers, "Did it not work as planned?")
    assert served.fill(REQUEST).unmodified[0].fills == ["soup"]
    assert mock.requests[-1][2]["messages"][-1]["role"] == "assistant"


def test_thoughts_are_left_out_of_a_fill(mock, served):
    mock.write = lambda *_: "<think>\nA cat? No.\n</think>\n\nThe soup was bad."
    assert served.fill(REQUEST).unmodified[0].fills == ["soup"]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {"error": {"message": f"Wrong key {KEY[:10]}***"}}, {}), "did not accept the key"),
        ((404, {"error": 'model "tiny" not found'}, {}), 'no such model or address .* "tiny" not found'),
        (
            (400, {"message": f"Too long for Bearer {KEY}"}, {}),
            r"refused the request \(status 400\). It says: Too long",
        ),
        ((400, {"error": {"message": "x" * 290 + KEY}}, {}), "refused the request"),
        ((429, {}, {}), "is busy"),
        ((502, f"<html>{KEY}</html>".encode(), {}), r"status 502\)\.$"),
        ((200, b"<html>Welcome</html>", {}), "not a chat completion: it is not JSON"),
        ((200, b"[" * 100_000, {}), "not a chat completion"),
        ((200, [], {}), "no usable choices"),
        ((200, {"choices": []}, {}), "no usable choices"),
        ((200, {"choices": [{"text": "cat"}]}, {}), "no usable choices.0.message"),
        ((200, {"error": "Unexpected endpoint"}, {}), "It says: Unexpected endpoint"),
        ((200, b" " * 17_000_000, {}), "longer than 16 MB"),
        ((200, b'{"choices', {"Content-Length": 500}), "broke off its reply"),
        (completion(refusal="No."), "declined to write blank 1"),
        (completion("", "content_filter"), "declined to write blank 1"),
        (completion("I'm sorry, but I can't assist with that request."), "declined to write blank 1"),
        (completion("", "length", reasoning_content="Let me see"), "Turn its thinking off"),
        (completion("<think>Let me see", "length"), "Turn its thinking off"),
        (completion(None), "empty answers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_gets_a_clear_message_without_the_key(mock, served, caplog, reply, said):
    mock.reply = reply
    with caplog.at_level(logging.DEBUG), pytest.raises(InkfillError, match=said) as failure:
        served.fill(REQUEST)
    assert KEY[:8] not in str(failure.value) + caplog.text
    mock.reply = None
    assert served.fill(REQUEST).unmodified
    assert "logprobs" in mock.requests[-1][2]  # the failure was not blamed on a field


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_is_not_followed(mock, served, status):
    with closing(MockServer()) as other:
        mock.reply = status, b"", {"Location": f"{other.url}/chat/completions"}
        with pytest.raises(InkfillError, match="follows no redirect"):
            served.fill(REQUEST)
        assert other.requests == []


def test_text_for_this_computer_passes_through_no_proxy(mock, served, monkeypatch):
    with closing(MockServer()) as proxy:
        for name, value in {"http_proxy": f"http://{proxy.host}", "no_proxy": "", "NO_PROXY": ""}.items():
            monkeypatch.setenv(name, value)
        assert served.fill(REQUEST).unmodified and proxy.requests == []


def test_a_server_that_has_gone_is_named(mock, served):
    mock.close()
    with pytest.raises(InkfillError, match=f"The server at {mock.host} cannot be reached"):
        served.fill(REQUEST)


def test_a_silent_server_times_out(mock, settings):
    mock.open.clear()
    with pytest.raises(InkfillError, match=r"did not answer within 0\.2 seconds"):
        ServerModel(settings.model_copy(update={"server_timeout": 0.2})).answer([QUESTION])


def test_a_waiting_call_holds_up_no_model_and_stopping_it_hangs_up(mock, tiny, settings, library, tmp_path):
    served, stop = Engine(settings.model_copy(update={"cache": tmp_path}), library), Event()
    mock.open.clear()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(lambda: list(served.stream(REQUEST, stop)))
        assert mock.asked.wait(PATIENCE)
        try:
            for model in (tiny, f"lm:{write_tiny_chat(tmp_path / 'chat')}"):
                assert pool.submit(served.fill, REQUEST.model_copy(update={"model": model})).result(PATIENCE).unmodified
        finally:
            stop.set()
        with pytest.raises(Stopped):
            waiting.result(PATIENCE)
    assert mock.hung_up.wait(PATIENCE)


def test_it_can_be_called_from_an_event_loop(served):
    async def in_a_notebook():
        return served.fill(REQUEST)

    assert asyncio.run(in_a_notebook()).unmodified


def test_a_request_cannot_name_an_address_or_ask_for_gradients(mock, served):
    for model in (f"server:{mock.url}", "server:large", "server:"):
        with pytest.raises(InkfillError, match="Only the owner"):
            served.fill(REQUEST.model_copy(update={"model": model}))
    with pytest.raises(InkfillError, match="gradient"):
        served.fill(REQUEST.model_copy(update={"method": "gradient"}))
    assert mock.requests == []


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_address_may_be_given_in_each_usual_way(ending):
    address = ServerAddress.of(Settings(server_url=f"http://models.example:8000{ending}", server_key=KEY))
    assert (address.url, address.host) == ("http://models.example:8000/v1/chat/completions", "models.example:8000")
    assert KEY not in repr(address)


@pytest.mark.parametrize(
    ("url", "key", "said"),
    [
        (None, None, "not set up"),
        ("models.example:8000", None, "not an address"),
        ("file:///models", None, "not an address"),
        ("http://models.example:port", None, "not an address"),
        (f"https://me:{KEY}@models.example/v1", None, "cannot hold a user name"),
        (f"https://models.example/v1?key={KEY}", None, "cannot hold a user name"),
        ("https://models.example/v1", f"{KEY}\nX: y", "holds a space"),
        ("https://models.example/v1", f"“{KEY}”", "outside ASCII"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(url, key, said):
    with pytest.raises(InkfillError, match=said) as failure:
        ServerAddress.of(settings := Settings(server_url=url, server_key=key))
    assert KEY not in str(failure.value) + repr(settings)
