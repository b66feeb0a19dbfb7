"""The page's own routes, under /inkfill. They are private: they change with assets/web, and are in no API listing."""

from pathlib import Path
from typing import Any

from anyio import CapacityLimiter
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from app.backend import Backend
from app.routes import attributes, careful, choices, drafts, edits, files, owner, rating, studies, writing
from app.routes.health import health_route
from app.routes.transport import route

THREADS = 16


class _Revalidated(StaticFiles):
    """Makes browsers check each file, so that they never mix cached scripts with those of a newer Inkfill."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


_GROUPS = (writing, careful, drafts, edits, choices, files, owner, attributes, studies, rating)
HANDLERS = {name: handler for group in _GROUPS for name, handler in group.HANDLERS.items()}
PAGES = ("attributes", "studies", "rate")
"""The pages other than the editor. /NAME shows assets/web/NAME/index.html."""


def page_routes(backend: Backend, web: Path) -> list[BaseRoute]:
    """Raters have threads of their own and no rate limit, so nothing that writers do holds them up."""
    threads = {for_raters: CapacityLimiter(THREADS) for for_raters in (True, False)}
    routes = [
        route(f"/{name}", handler, backend, threads[name in rating.HANDLERS], counted=name not in rating.HANDLERS)
        for name, handler in HANDLERS.items()
    ]
    pages = [health_route(backend), *(_page(name, web) for name in PAGES)]
    return [*pages, Mount("/inkfill", routes=[*routes, Mount("/web", _Revalidated(directory=web))])]


def _page(name: str, web: Path) -> Route:
    def show(_: object) -> Response:
        return FileResponse(web / name / "index.html", headers={"Cache-Control": "no-cache"})

    return Route(f"/{name}", show, include_in_schema=False)
