"""How the page's routes talk. They take JSON, and answer with JSON, a file or a stream of JSON lines."""

import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

from anyio import CapacityLimiter, to_thread
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from app.admission import SECONDS_OF_A_CALL, Busy
from app.backend import Backend
from app.gradio_site import enter_request
from app.jobs import Work, run_job
from app.refusals import refusal
from app.visit import Forbidden, Visit
from core.base.errors import InkfillError
from core.base.schema import DEFAULT_MODEL

Handler = Callable[[Visit, object], object]


def route(path: str, handler: Handler, backend: Backend, threads: CapacityLimiter, counted: bool) -> Route:
    """The handler runs in one of `threads`. If `counted`, a visitor's calls come under their rate limit."""

    def answer(visit: Visit, body: bytes) -> Response:
        started = time.thread_time()
        try:
            result = handler(visit, _parse(body))
            return result if isinstance(result, Response) else json_response(result)
        finally:
            if counted and not visit.is_owner:
                backend.admission.calls.charge(visit.sender, (time.thread_time() - started) // SECONDS_OF_A_CALL)

    async def endpoint(request: Request) -> Response:
        visit = Visit(backend, request.headers, request.client.host if request.client else "")
        enter_request(request)
        try:
            if counted:
                visit.count_call()
            return await to_thread.run_sync(answer, visit, await request.body(), limiter=threads)
        except ClientDisconnect:
            return Response(status_code=400)
        except HTTPException:  # The body is over the limit.
            raise
        except Exception as error:
            return _refuse(error)

    return Route(path, endpoint, methods=["POST"], include_in_schema=False)


def job(
    visit: Visit, work: Work, status: Callable[[], dict[str, object]] = dict, model: str = DEFAULT_MODEL
) -> Response:
    """Stream what `work(stop)` yields, as `{"item"}` lines up to an `{"end"}` or an `{"error"}`.

    While there is nothing to send, `{"status"}` lines say what the engine waits for, or else what `status()` gives.
    Hanging up sets `stop`.
    """

    def waiting() -> dict[str, object]:
        reason = visit.backend.engine.status
        return {"status": reason} if reason else {"status": ""} | status()

    async def lines() -> AsyncIterator[str]:
        async with aclosing(run_job(visit, work, model)) as messages:
            async for message in messages:
                yield json.dumps(message or waiting()) + "\n"

    return StreamingResponse(lines(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


def json_response(value: object, status: int = 200) -> Response:
    """The JSON is written as ASCII, since a message may quote half of a surrogate pair."""
    text = json.dumps(value, default=lambda time: time.isoformat())
    return Response(text, status, {"Cache-Control": "no-store"}, "application/json")


def _refuse(error: Exception) -> Response:
    if isinstance(error, Busy):
        response = json_response(refusal(error), 429)
        response.headers["Retry-After"] = str(error.retry)
        return response
    status = 403 if isinstance(error, Forbidden) else 400 if isinstance(error, InkfillError) else 500
    return json_response(refusal(error), status)


def _parse(body: bytes) -> object:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise InkfillError("The request is not valid JSON.", "invalid") from None
