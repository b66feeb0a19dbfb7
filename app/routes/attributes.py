"""Routes for the Attributes page. A visitor may list and describe; every other handler begins with `workshop_of`."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from threading import Event

from pydantic import Field
from starlette.responses import Response

from app.routes import attributes_making
from app.routes.attributes_making import long_job, workshop_of
from app.routes.transport import Handler, job
from app.visit import Visit
from core.base import limits
from core.base.schema import Input, Term, validate
from core.store.discriminators import SHIPPED
from core.workshop import description
from core.workshop.usage import usage


class AttributeRequest(Input):
    name: Term


class Sentence(AttributeRequest):
    text: str = Field(min_length=1, max_length=limits.FILL_CHARACTERS)


class Rollback(AttributeRequest):
    version: int | None = None


class OfLesson(AttributeRequest):
    lesson: Term


class Relabelling(OfLesson):
    label: Term


def list_attributes(visit: Visit, _: object) -> object:
    return [asdict(info) for info in visit.backend.library.list()]


def describe(visit: Visit, data: object) -> object:
    name = validate(AttributeRequest, data).name
    if visit.is_owner:
        return asdict(workshop_of(visit).describe(name))
    info = visit.backend.library.info(name)
    described = description.describe(visit.backend.library.load(info), info.version, info.origin == SHIPPED)
    # Except in a version as shipped, the telling words come from someone's examples or edits, so they are private.
    return asdict(described if described.shipped else replace(described, telling={}))


def try_sentence(visit: Visit, data: object) -> object:
    visit.as_owner()
    sentence = validate(Sentence, data)

    def work(_: Event) -> Iterator[object]:
        yield from visit.backend.engine.score(sentence.name, [sentence.text])

    return job(visit, work)


def versions(visit: Visit, data: object) -> object:
    return [asdict(version) for version in workshop_of(visit).versions(validate(AttributeRequest, data).name)]


def rollback(visit: Visit, data: object) -> object:
    workshop, asked = workshop_of(visit), validate(Rollback, data)
    return {"version": workshop.rollback(asked.name, asked.version)}


def review(visit: Visit, data: object) -> object:
    return [asdict(lesson) for lesson in workshop_of(visit).lessons(validate(AttributeRequest, data).name)]


def relabel(visit: Visit, data: object) -> object:
    workshop, asked = workshop_of(visit), validate(Relabelling, data)
    workshop.relabel(asked.name, asked.lesson, asked.label)
    return {}


def exclude(visit: Visit, data: object) -> object:
    workshop, asked = workshop_of(visit), validate(OfLesson, data)
    workshop.exclude(asked.name, asked.lesson)
    return {}


def reset(visit: Visit, data: object) -> object:
    workshop, asked = workshop_of(visit), validate(OfLesson, data)
    workshop.reset(asked.name, asked.lesson)
    return {}


def retrain(visit: Visit, data: object) -> object:
    workshop, name = workshop_of(visit), validate(AttributeRequest, data).name
    return long_job(visit, lambda task: asdict(workshop.retrain(name, task)))


def due(visit: Visit, _: object) -> object:
    return workshop_of(visit).due()


def choices_report(visit: Visit, _: object) -> object:
    return asdict(usage(visit.as_owner().choices.tallies()))


def export(visit: Visit, data: object) -> object:
    return Response(
        workshop_of(visit).export(validate(AttributeRequest, data).name), media_type="application/octet-stream"
    )


def delete(visit: Visit, data: object) -> object:
    workshop_of(visit).delete(validate(AttributeRequest, data).name)
    return {}


HANDLERS: dict[str, Handler] = {
    "attributes/list": list_attributes,
    "attributes/describe": describe,
    "attributes/try": try_sentence,
    "attributes/versions": versions,
    "attributes/rollback": rollback,
    "attributes/review": review,
    "attributes/relabel": relabel,
    "attributes/exclude": exclude,
    "attributes/reset": reset,
    "attributes/retrain": retrain,
    "attributes/due": due,
    "attributes/choices": choices_report,
    "attributes/export": export,
    "attributes/delete": delete,
    **attributes_making.HANDLERS,
}
