"""Routes for the prompted models: what the careful one needs, fetching it, reading ahead, and learning a tone."""

from collections.abc import Iterator
from dataclasses import asdict
from threading import Event

from pydantic import Field

from app.backend import Backend
from app.routes.attributes_making import workshop_of
from app.routes.transport import Handler, job
from app.visit import Visit
from core.base import limits
from core.base.errors import InkfillError
from core.base.schema import CAREFUL_MODEL, SERVER_MODEL, Draft, Input, Term, validate
from core.engine.careful import Needs, Step, careful_needs, fetch_careful, gpu_holds_it, is_at_hand
from core.infillers.registry import is_prompted
from core.infillers.server_address import server_host
from core.workshop.create import TONE_LABELS
from core.workshop.task import Task
from core.workshop.tone import make_from_tone, tone_words
from core.workshop.workshop import name_for_tone

NOT_OFFERED = "This Inkfill does not offer Careful."


class Reading(Input):
    draft: Draft
    note: str = ""
    model: str = CAREFUL_MODEL
    caret: int = Field(default=limits.DRAFT_CHARACTERS, ge=0)
    """In code points."""


class ToneRequest(Input):
    tone: Term


def careful_status(visit: Visit, _: object) -> object:
    backend, settings = visit.backend, visit.backend.settings
    if not _offers(backend, CAREFUL_MODEL):
        state, needs = "unavailable", Needs(problem=NOT_OFFERED)
    else:
        needs = careful_needs(settings)
        state = "absent" if needs.disk_bytes else "ready"
    return asdict(needs) | {
        "state": state,
        "problem": needs.problem
        if visit.is_owner or state == "unavailable"
        else "",  # the machine is the owner's affair
        "may_fetch": visit.is_owner and state != "unavailable",
        "default": state != "unavailable" and gpu_holds_it(settings),
        "server": server_host(settings) if _offers(backend, SERVER_MODEL) else "",
    }


def careful_fetch(visit: Visit, _: object) -> object:
    visit.as_owner()
    backend = visit.backend
    if not _offers(backend, CAREFUL_MODEL):
        raise InkfillError(f"{NOT_OFFERED} Add {CAREFUL_MODEL} to INKFILL_MODELS first.")
    return job(visit, lambda stop: (step._asdict() for step in fetch_careful(backend.engine, backend.settings, stop)))


def read_ahead(visit: Visit, data: object) -> object:
    """Does nothing for a model that is not here yet, or that has no use for it."""
    asked, backend = validate(Reading, data), visit.backend
    request = backend.fill_request(asked.model_dump(exclude={"caret"}))

    def work(stop: Event) -> list[object]:
        if is_prompted(asked.model) and asked.model != SERVER_MODEL and is_at_hand(asked.model, backend.settings):
            backend.engine.read_ahead(request, asked.caret, stop, visit.meter)
        return []

    return job(visit, work, model=asked.model)


def tone_attribute(visit: Visit, data: object) -> object:
    """A tone that was made into an attribute before gives that attribute again."""
    workshop, backend = workshop_of(visit), visit.backend
    tone = tone_words(validate(ToneRequest, data).tone, backend.library)
    name = name_for_tone(tone)
    answer = {"attribute": f"{name}:{TONE_LABELS[0]}"}

    def work(stop: Event) -> Iterator[object]:
        if not _is_made(name, tone, backend):
            steps = make_from_tone(workshop, backend.engine, backend.library, tone, _author(backend), Task(stop))
            yield from (step._asdict() for step in steps if isinstance(step, Step))
        yield answer

    return job(visit, work)


def _is_made(name: str, tone: str, backend: Backend) -> bool:
    library = backend.library
    return any(info.name == name for info in library.list()) and library.live(name)[0].tone.lower() == tone.lower()


def _author(backend: Backend) -> str:
    """The model that writes a tone's examples. It is never one that would have to be downloaded."""
    if _offers(backend, CAREFUL_MODEL) and is_at_hand(CAREFUL_MODEL, backend.settings):
        return CAREFUL_MODEL
    if server_host(backend.settings):
        return SERVER_MODEL
    raise InkfillError("The careful model writes the examples of a tone. Fetch it first.")


def _offers(backend: Backend, model: str) -> bool:
    return not backend.public or model in backend.models


HANDLERS: dict[str, Handler] = {
    "careful-status": careful_status,
    "careful-fetch": careful_fetch,
    "read-ahead": read_ahead,
    "tone-attribute": tone_attribute,
}
