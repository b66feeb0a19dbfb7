"""Decides who is let in. Local mode admits this computer's programs and Inkfill's own page, but no other website."""

import re
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.refusals import refusal
from app.visit import Forbidden
from core.base import limits
from core.base.errors import InkfillError

REQUEST_BYTES = 2 * limits.DOCUMENT_BYTES  # This leaves room for a file in base64 together with its text.

# Gradio's routes that take in or hand out files. Inkfill uses none of them.
_FILE_ROUTES = re.compile(r"/gradio_api/(?:upload|file[=/]|proxy=|process_recording|stream/|deep_link)")
_PORT = re.compile(r":\d+$")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.removeprefix("[").removesuffix("]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    def __init__(self, app: ASGIApp, public: bool) -> None:
        self.app = app
        self.public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if reason := self._refusal(scope):
            return await JSONResponse(refusal(Forbidden(reason)), 403)(scope, receive, send)

        too_large = False

        async def send_guarded(message: Message) -> None:
            nonlocal too_large
            too_large |= message.get("status") == 413  # Starlette's own answer does not state the limit.
            if too_large:
                return
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                if not self.public:
                    headers["Content-Security-Policy"] = "frame-ancestors 'self'"
            await send(message)

        await self.app(scope, receive, send_guarded)
        if too_large:
            error = InkfillError(f"The request is over the limit of {REQUEST_BYTES // 10**6} MB.")
            await JSONResponse(refusal(error), 413)(scope, receive, send)
        return None

    def _refusal(self, scope: Scope) -> str | None:
        if _FILE_ROUTES.search(scope["path"]):
            return "Inkfill does not take uploads or serve files."
        if self.public:
            return None
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # A site can point its own name at 127.0.0.1, but the browser then sends that name as the host.
        if not is_loopback(_PORT.sub("", host)) or "x-forwarded-for" in headers or "forwarded" in headers:
            return "This Inkfill serves only its own computer. To put it behind a proxy, start it with --public."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Another website may not use this Inkfill."
        return None
