"""The route that counts what a writer did with suggestions. It takes no text of the draft."""

from app.routes.transport import Handler
from app.visit import Forbidden, Visit
from core.base.schema import Input, Term, validate
from core.store.choices import Choice


class ChoiceRequest(Input):
    key: Term
    choice: Choice
    consent: bool = False


def add(visit: Visit, data: object) -> object:
    request, public = validate(ChoiceRequest, data), visit.backend.public
    if public and not request.consent:
        raise Forbidden("This Inkfill is public, so it counts no choice without your consent.")
    store, writer = visit.as_writer()
    if public:
        visit.backend.admission.storage.take(visit.sender, len(request.model_dump_json()))
    # A typed tone is the writer's own words, so only the names of stored attributes are kept.
    known = {info.name for info in visit.backend.library.list()}
    versions = {name: version for name, version in request.choice.versions.items() if name in known}
    store.choices.add(writer, request.key, request.choice.model_copy(update={"versions": versions}), public)
    return {}


HANDLERS: dict[str, Handler] = {"choices/add": add}
