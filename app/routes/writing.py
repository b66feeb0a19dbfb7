"""Routes that store nothing: what the page needs at its start, and the engine's work."""

import json
from dataclasses import asdict
from functools import partial
from importlib.resources import files

from pydantic import Field

from app.refusals import concerning
from app.routes.transport import Handler, job
from app.visit import Visit
from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import DEFAULT_FLUENCY, DEFAULT_MODEL, DEFAULT_RELEVANCE, Draft, Input, Progress, Term, validate
from core.infillers.registry import FAMILIES, lacks_weights
from core.text.draft import find_blanks

DEFAULT_ATTRIBUTE = "sentiment:positive"
MARKED_BLANKS = 4 * limits.BLANKS


class Text(Input):
    draft: Draft


class ShadeRequest(Text):
    attributes: list[Term] = Field(min_length=1, max_length=limits.ATTRIBUTES)


def site(visit: Visit, _: object) -> object:
    allowed = visit.backend.models if visit.backend.public else FAMILIES
    return {
        "public": visit.backend.public,
        # Keeps apart what the browser holds for different data folders at one address.
        "scope": "public" if visit.backend.public else visit.backend.local()[1],
        "attributes": [{"name": info.name, "labels": info.labels} for info in visit.backend.library.list()],
        "models": visit.backend.models,
        "offered": [model for model in allowed if not lacks_weights(model)],
        "baselines": [name for name, family in FAMILIES.items() if family.baseline],
        "warning": visit.backend.keeper.warning if visit.is_owner else "",
        "examples": json.loads(files("assets").joinpath("examples.json").read_text("utf-8")),
        "defaults": {
            "attribute": DEFAULT_ATTRIBUTE,
            "relevance": DEFAULT_RELEVANCE,
            "fluency": DEFAULT_FLUENCY,
            "model": DEFAULT_MODEL,
        },
        "limits": {
            "aims": limits.ATTRIBUTES,
            "avoided": limits.AVOIDED_WORDS,
            "blanks": limits.BLANKS,
            "dismissed": limits.DISMISSED_FILLS,
            "file": limits.DOCUMENT_BYTES,
            "fill": limits.FILL_CHARACTERS,
            "instruction": limits.INSTRUCTION_CHARACTERS,
            "keywords": limits.KEYWORDS,
            "note": limits.NOTE_CHARACTERS,
            "term": limits.TERM_CHARACTERS,
            "weight": limits.ATTRIBUTE_WEIGHT,
            "words": limits.FILL_WORDS,
        },
    }


def status(visit: Visit, _: object) -> object:
    """Says whether the model is loading. The editor asks when it opens, and asking starts the load."""
    backend = visit.backend
    backend.need_model()
    state = backend.model_state
    said = {"loading": backend.engine.status, "failed": backend.load_failure}.get(state, "")
    return {"loading": state == "loading", "status": said}


def blanks(_: Visit, data: object) -> object:
    found = find_blanks(validate(Text, data).draft)
    if len(found) > MARKED_BLANKS:
        raise InkfillError(
            f"The draft has {len(found):,} blanks, and the limit is {limits.BLANKS}. Split it.", "too-many-blanks"
        )
    return [asdict(blank) for blank in found]


def fill(visit: Visit, data: object) -> object:
    request, engine = visit.backend.fill_request(data), visit.backend.engine
    stream = partial(engine.stream, request, meter=visit.meter, hurried=True)
    return job(visit, lambda stop: map(_for_page, stream(stop)), model=request.model)


def rewrite(visit: Visit, data: object) -> object:
    request = visit.backend.fill_request(data)
    stream = partial(visit.backend.engine.stream_rewrite, request, meter=visit.meter)
    return job(visit, lambda stop: map(_for_page, stream(stop)), model=request.model)


def shade(visit: Visit, data: object) -> object:
    request, engine = validate(ShadeRequest, data), visit.backend.engine
    return job(
        visit,
        lambda stop: (part.model_dump() for part in engine.shade(request.draft, request.attributes, stop, visit.meter)),
    )


def _for_page(progress: Progress) -> object:
    """Leaves out every copy of the draft, which the page has already, and says which blanks each note concerns."""
    no_text = {"__all__": {"text"}}
    result = progress.result.model_dump(mode="json", exclude={"draft": True, "unmodified": no_text, "steered": no_text})
    notes = [
        {"message": note, **concerning(note, progress.note_blanks.get(note, []))} for note in progress.result.notes
    ]
    return {"done": progress.done, "total": progress.total, "result": result, "notes": notes}


HANDLERS: dict[str, Handler] = {
    "site": site,
    "status": status,
    "blanks": blanks,
    "fill": fill,
    "rewrite": rewrite,
    "shade": shade,
}
