"""A chat model behind an OpenAI-compatible server. docs/server.md lists what is sent to it.

Servers differ in the optional fields that they take. One that ignores `n` is asked again for the answers that it left
out. One that refuses a request is asked about each optional field in turn, and is not sent the refused ones again.
"""

import asyncio
import json
from collections.abc import Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, cycle
from threading import Event
from typing import Any, TypeVar

import httpx

from core.base.errors import InkfillError, Stopped
from core.base.settings import Settings
from core.infillers.protocol import Answer, Question
from core.infillers.server_address import ServerAddress
from core.infillers.server_replies import BadReply, complaint_in, read_answers

CALLS_AT_ONCE = 4
REPLY_BYTES = 16_000_000

_OPTIONAL: tuple[dict[str, Any], ...] = (
    {"logprobs": True, "top_logprobs": 1},
    # A fill leaves no room for thinking aloud. Servers have two ways to turn that off.
    {"reasoning_effort": "none"},
    {"chat_template_kwargs": {"enable_thinking": False}},
)
# vLLM needs these to go on from the model's own turn, which llama.cpp does unasked.
_CONTINUING = {"continue_final_message": True, "add_generation_prompt": False}
_MAY_BE_A_FIELD = (400, 422, 500, 501)  # the statuses with which servers refuse a field
_TOP_P = 0.95
_CONNECT_SECONDS = 10
_STOP_CHECK_SECONDS = 0.05
_QUOTED_CHARACTERS = 300

T = TypeVar("T")


class _RefusedRequest(InkfillError):
    """The server would not take a request, perhaps only because of an optional field."""


class ServerModel:
    runtime = "an OpenAI-compatible server"

    def __init__(self, settings: Settings) -> None:
        self._address, self._model = ServerAddress.of(settings), settings.server_model.strip()
        self._seconds = settings.server_timeout
        self._certificates = httpx.create_ssl_context()
        # A server may refuse a field only together with an opening, so those requests have a set of their own.
        self._refused: dict[bool, set[str]] = {False: set(), True: set()}
        self.version = self._model or "default"

    def answer(self, questions: Sequence[Question], stop: Event | None = None) -> list[list[Answer]]:
        # The calls have a thread of their own, since the caller's may be running an event loop, as a notebook's is.
        over = Event()
        with ThreadPoolExecutor(1, "server") as pool:
            try:
                return pool.submit(asyncio.run, self._until_stopped(questions, [over, stop or over])).result()
            finally:
                over.set()

    async def _until_stopped(self, questions: Sequence[Question], stops: list[Event]) -> list[list[Answer]]:
        """Stopping closes the connections, which tells the server to stop writing."""
        key, slots = self._address.key, asyncio.Semaphore(CALLS_AT_ONCE)
        async with httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            verify=self._certificates,
            follow_redirects=False,
            trust_env=not self._address.on_this_computer,  # text for this computer must not pass through a proxy
        ) as client:
            work = asyncio.create_task(_all(self._answers(client, slots, each) for each in questions))
            while not any(each.is_set() for each in stops):
                if (await asyncio.wait([work], timeout=_STOP_CHECK_SECONDS))[0]:
                    return work.result()
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        raise Stopped

    async def _answers(self, client: httpx.AsyncClient, slots: asyncio.Semaphore, question: Question) -> list[Answer]:
        async def draw(seed: int, count: int) -> list[Answer]:
            async with slots:
                return await self._complete(client, question, seed, count)

        try:
            first = await draw(question.seed, question.samples)
        except _RefusedRequest:
            if question.opening:
                return []
            raise
        rest = await _all(draw(question.seed + place, 1) for place in range(len(first), question.samples))
        return [*first, *chain.from_iterable(rest)][: question.samples]

    async def _complete(self, client: httpx.AsyncClient, question: Question, seed: int, count: int) -> list[Answer]:
        roles, opening = chain(["system"], cycle(["user", "assistant"])), question.opening
        turns, refused = [*question.turns, *filter(None, [opening])], self._refused[bool(opening)]
        plain = ({"model": self._model} if self._model else {}) | {
            "messages": [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)],
            "max_tokens": question.most_tokens,
            "temperature": question.temperature,
            "top_p": _TOP_P,
            "stream": False,
        }
        optional = [{"seed": seed}, *[{"n": count}] * (count > 1), *_OPTIONAL, *[_CONTINUING] * bool(opening)]

        def whole() -> dict[str, Any]:
            return plain | {name: value for each in optional for name, value in each.items() if name not in refused}

        try:
            return await self._post(client, whole(), opening)
        except _RefusedRequest:
            trial = plain | {"max_tokens": 1}
            await self._post(client, trial)  # if this is refused too, no optional field is to blame
        for fields in optional:
            try:
                await self._post(client, trial | fields)
            except _RefusedRequest:
                refused.update(fields)
        return await self._post(client, whole(), opening)

    async def _post(self, client: httpx.AsyncClient, body: dict[str, Any], opening: str = "") -> list[Answer]:
        server, received = f"The server at {self._address.host}", bytearray()
        request = {"content": json.dumps(body), "headers": {"Content-Type": "application/json"}}
        try:
            async with asyncio.timeout(self._seconds), client.stream("POST", self._address.url, **request) as response:  # type: ignore[arg-type]
                async for chunk in response.aiter_bytes():
                    received += chunk
                    if len(received) > REPLY_BYTES:
                        raise BadReply(f"it is longer than {REPLY_BYTES // 10**6} MB")
            if not response.is_success:
                raise self._refusal(server, response.status_code, self._quote(received))
            return read_answers(bytes(received), opening)
        except TimeoutError:
            advice = "Try again, use a smaller model, or raise INKFILL_SERVER_TIMEOUT."
            raise InkfillError(f"{server} did not answer within {self._seconds:g} seconds. {advice}") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                advice = "If it is your own, name it in SSL_CERT_FILE."
                raise InkfillError(f"{server} has a certificate that this computer does not trust. {advice}") from None
            raise InkfillError(f"{server} cannot be reached. Check that it runs, and INKFILL_SERVER_URL.") from None
        except httpx.HTTPError:
            raise InkfillError(f"{server} broke off its reply. Try again, or look at its log.") from None
        except BadReply as fault:
            advice = self._quote(received) or " Check that INKFILL_SERVER_URL is its OpenAI-compatible address."
            raise InkfillError(f"{server} sent a reply that is not a chat completion: {fault}.{advice}") from None

    def _refusal(self, server: str, status: int, said: str) -> InkfillError:
        if status in (401, 403):  # its own words are left out, since they may hold a part of the key
            fault = "did not accept the key in" if self._address.key else "needs a key. Set"
            return InkfillError(f"{server} {fault} INKFILL_SERVER_KEY.")
        if status < 400:
            advice = "Set INKFILL_SERVER_URL to the final address."
            return InkfillError(f"{server} redirects to another address, and Inkfill follows no redirect. {advice}")
        if status in (404, 405):
            advice = "Check INKFILL_SERVER_MODEL, and that INKFILL_SERVER_URL ends in /v1."
            return InkfillError(f"{server} has no such model or address (status {status}).{said} {advice}")
        if status in (429, 503):
            return InkfillError(f"{server} is busy or still loading (status {status}).{said} Try again in a moment.")
        kind = _RefusedRequest if status in _MAY_BE_A_FIELD else InkfillError
        advice = "" if self._model else " INKFILL_SERVER_MODEL is not set, and most servers need it."
        return kind(f"{server} refused the request (status {status}).{said}{advice}")

    def _quote(self, received: bytearray) -> str:
        """The server's own complaint as a sentence with a space before it, or "" if it made none."""
        said, key = complaint_in(bytes(received)), self._address.key
        said = " ".join((said.replace(key, "[the key]") if key else said).split())[:_QUOTED_CHARACTERS]
        return said and f" It says: {said.rstrip('.')}."


async def _all(calls: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The first failure ends the other calls."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(call) for call in calls]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]
