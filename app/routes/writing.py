"""Routes that store nothing: what the page needs at its start, and the engine's work."""

import json
from dataclasses import asdict
from importlib.resources import files

from pydantic import Field

from app.backend import Backend
from app.routes.transport import Handler, job
from core import limits
from core.draft import find_blanks
from core.errors import InkfillError
from core.schema import DEFAULT_FLUENCY, DEFAULT_MODEL, DEFAULT_RELEVANCE, Draft, Input, Progress, Term, validate

DEFAULT_ATTRIBUTE = "sentiment:positive"
MARKED_BLANKS = 4 * limits.BLANKS


class Text(Input):
    draft: Draft


class ShadeRequest(Text):
    attributes: list[Term] = Field(min_length=1, max_length=limits.ATTRIBUTES)


def site(backend: Backend, _: object) -> object:
    return {
        "public": backend.public,
        # Keeps apart what the browser holds for different data folders at one address.
        "scope": "public" if backend.public else backend.local()[1],
        "attributes": [{"name": info.name, "labels": info.labels} for info in backend.library.list()],
        "examples": json.loads(files("assets").joinpath("examples.json").read_text("utf-8")),
        "defaults": {
            "attribute": DEFAULT_ATTRIBUTE,
            "relevance": DEFAULT_RELEVANCE,
            "fluency": DEFAULT_FLUENCY,
            "model": DEFAULT_MODEL,
        },
        "limits": {
            "blanks": limits.BLANKS,
            "dismissed": limits.DISMISSED_FILLS,
            "file": limits.DOCUMENT_BYTES,
            "note": limits.NOTE_CHARACTERS,
            "words": limits.FILL_WORDS,
        },
    }


def status(backend: Backend, _: object) -> object:
    loading = backend.loading
    return {"loading": loading, "status": backend.engine.status if loading else backend.load_failure}


def blanks(_: Backend, data: object) -> object:
    found = find_blanks(validate(Text, data).draft)
    if len(found) > MARKED_BLANKS:
        raise InkfillError(f"The draft has {len(found):,} blanks, and the limit is {limits.BLANKS}. Split it.")
    return [asdict(blank) for blank in found]


def fill(backend: Backend, data: object) -> object:
    request = backend.fill_request(data)
    return job(backend, lambda stop: (_slim(backend, step) for step in backend.engine.stream(request, stop)))


def rewrite(backend: Backend, data: object) -> object:
    request = backend.fill_request(data)
    return job(backend, lambda stop: (_slim(backend, step) for step in backend.engine.stream_rewrite(request, stop)))


def shade(backend: Backend, data: object) -> object:
    request = validate(ShadeRequest, data)
    return job(
        backend,
        lambda stop: (part.model_dump() for part in backend.engine.shade(request.draft, request.attributes, stop)),
    )


def _slim(backend: Backend, progress: Progress) -> object:
    """Without the seven copies of the draft: the page splices fills into the text that it has."""
    backend.load_failure = ""
    no_text = {"__all__": {"text"}}
    return progress.model_dump(
        mode="json", exclude={"result": {"draft": True, "unmodified": no_text, "steered": no_text}}
    )


HANDLERS: dict[str, Handler] = {
    "site": site,
    "status": status,
    "blanks": blanks,
    "fill": fill,
    "rewrite": rewrite,
    "shade": shade,
}
