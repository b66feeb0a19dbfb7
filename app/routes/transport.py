"""How the page's routes talk: JSON in, and JSON, a file or a stream of JSON lines out. A refusal is `{"error"}`."""

import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

import gradio as gr
from anyio import CapacityLimiter, to_thread
from gradio.context import LocalContext
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from app.admission import SECONDS_OF_A_CALL, Busy
from app.backend import Backend
from app.faults import UNFORESEEN, log_fault
from app.jobs import Work, run_job
from app.visit import Forbidden, Visit
from core.base.errors import InkfillError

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
        # What Gradio sets for its own events. ZeroGPU reads the visitor's quota token and the server's port here.
        LocalContext.request.set(gr.Request(request))
        LocalContext.blocks.set(request.app.get_blocks())
        try:
            if counted:
                visit.count_call()
            return await to_thread.run_sync(answer, visit, await request.body(), limiter=threads)
        except ClientDisconnect:
            return Response(status_code=400)
        except Busy as error:
            response = json_response({"error": str(error), "retry": error.retry}, 429)
            response.headers["Retry-After"] = str(error.retry)
            return response
        except InkfillError as error:
            return json_response({"error": str(error)}, 403 if isinstance(error, Forbidden) else 400)
        except HTTPException:  # the body is over the limit
            raise
        except Exception as error:
            log_fault(error)
            return json_response({"error": UNFORESEEN}, 500)

    return Route(path, endpoint, methods=["POST"], include_in_schema=False)


def job(visit: Visit, work: Work, status: Callable[[], str] = str) -> Response:
    """Stream what `work(stop)` yields, as `{"item"}` lines up to an `{"end"}` or an `{"error"}`.

    While there is nothing to send, `{"status"}` lines say what the engine waits for, or else give `status()`.
    Hanging up sets `stop`.
    """

    async def lines() -> AsyncIterator[str]:
        async with aclosing(run_job(visit, work)) as messages:
            async for message in messages:
                yield json.dumps(message or {"status": visit.backend.engine.status or status()}) + "\n"

    return StreamingResponse(lines(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


def json_response(value: object, status: int = 200) -> Response:
    """Written as ASCII, since a message may quote half of a surrogate pair."""
    text = json.dumps(value, default=lambda time: time.isoformat())
    return Response(text, status, {"Cache-Control": "no-store"}, "application/json")


def _parse(body: bytes) -> object:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise InkfillError("The request is not valid JSON.") from None
