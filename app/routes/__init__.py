"""The page's own routes, under /inkfill. They are private: they change with assets/web, and are in no API listing."""

from pathlib import Path
from typing import Any

from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from app.backend import Backend
from app.routes import drafts, edits, files, writing
from app.routes.transport import route


class _Revalidated(StaticFiles):
    """Without this, a browser may mix cached scripts with those of a newer Inkfill."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


HANDLERS = writing.HANDLERS | drafts.HANDLERS | edits.HANDLERS | files.HANDLERS


def page_routes(backend: Backend, web: Path) -> Mount:
    routes = [route(f"/{name}", handler, backend) for name, handler in HANDLERS.items()]
    return Mount("/inkfill", routes=[*routes, Mount("/web", _Revalidated(directory=web))])
