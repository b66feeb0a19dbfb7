"""GET /health, for load balancers and monitors. Asking never loads the model."""

from starlette.responses import Response
from starlette.routing import Route

from app.backend import Backend
from app.routes.transport import json_response


def health_route(backend: Backend) -> Route:
    def health(_: object) -> Response:
        status, detail = backend.model_state, backend.engine.status
        if status == "failed":
            detail = backend.load_failure
        if backend.keeper.damage:
            status, detail = "failed", "The database is damaged."
        elif not backend.database_answers():
            status, detail = "failed", "The database is not answering."
        return json_response({"status": status, "detail": detail}, 200 if status in ("ready", "idle") else 503)

    return Route("/health", health, include_in_schema=False)
