"""Routes for the owner of studies."""

import threading
from collections.abc import Iterator
from dataclasses import asdict
from io import StringIO
from typing import Any

from pydantic import Field
from starlette.responses import Response

from app.routes import transport
from app.routes.files import File
from app.routes.transport import Handler
from app.visit import Visit
from core.base import limits
from core.base.schema import DEFAULT_FLUENCY, DEFAULT_MODEL, DEFAULT_RELEVANCE, Input, validate
from core.studies import display, exchange, wording
from core.studies.drafts import Batch, Recipe
from core.studies.outputs import prepare, read_outputs
from core.studies.plan import Line, Plan
from core.studies.report import make_report
from core.studies.systems import UNMODIFIED
from core.workshop import agreed


class StudyRequest(Input):
    name: Line


class FromOutputs(StudyRequest):
    file: File
    plan: Plan = Plan()


class FromDrafts(FromOutputs):
    recipe: Recipe


class RatingImportRequest(StudyRequest):
    file: File
    replace: bool = False
    simulated: bool = False


class Viewing(StudyRequest):
    without_flagged: bool = False
    dark: bool = False


class StudyExportRequest(StudyRequest):
    table: exchange.Table = "ratings"
    format: exchange.Format


class Opening(StudyRequest):
    open: bool


class Adjustment(StudyRequest):
    changes: dict[str, Any] = Field(max_length=len(Plan.model_fields))


class Exclusion(StudyRequest):
    rater: Line
    excluded: bool


def list_studies(visit: Visit, _: object) -> object:
    store = visit.as_owner()
    return {
        "studies": [each.as_json() for each in store.studies.list()],
        "public": visit.backend.public,
        "file_bytes": limits.DOCUMENT_BYTES,
        "defaults": Plan(title=wording.TITLE, consent=wording.CONSENT).model_dump(),
        "criteria": wording.DEFAULT_CRITERIA,
        "instructions": wording.INSTRUCTIONS,
        "recipe": {
            "systems": [DEFAULT_MODEL, f"{DEFAULT_MODEL}:{UNMODIFIED}"],
            "relevance": DEFAULT_RELEVANCE,
            "fluency": DEFAULT_FLUENCY,
        },
        "attributes": [f"{info.name}:{label}" for info in visit.backend.library.list() for label in info.labels],
    }


def create(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(FromOutputs, data)
    new = prepare(asked.plan, read_outputs(asked.file.data, asked.file.name))
    return {"name": studies.create(asked.name, new).name}


def generate(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(FromDrafts, data)
    studies.check_free(asked.name)
    batch = Batch(asked.file.data, asked.file.name, asked.recipe, asked.plan)

    def work(stop: threading.Event) -> Iterator[object]:
        for done in batch.run(visit.backend.engine.fill):
            if stop.is_set():
                return
            yield {"done": done, "total": len(batch)}
        yield {"name": studies.create(asked.name, prepare(asked.plan, batch.outputs)).name}

    return transport.job(visit, work)


def import_ratings(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(RatingImportRequest, data)
    foreign = exchange.read_ratings(asked.file.data, asked.file.name, asked.simulated)
    return {"message": str(studies.add_ratings(asked.name, foreign, asked.replace))}


def report(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(Viewing, data)
    made = make_report(studies.snapshot(asked.name), asked.without_flagged)
    return made.as_json() | {
        "path": None if made.study.imported else made.study.path,
        "open": made.study.open,
        "plan": made.study.plan.model_dump(),
        "summary": display.progress_line(made),
        "tables": [asdict(table) for table in display.tables(made)],
        "raters": [each.as_json(named=True) | {"token": each.rater.token} for each in made.raters],
    }


def plot(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(Viewing, data)
    from core.studies import plots  # matplotlib is slow to import

    figure = plots.plot(make_report(studies.snapshot(asked.name), asked.without_flagged), "svg", asked.dark)
    return Response(figure, media_type="image/svg+xml")


def export(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(StudyExportRequest, data)
    file = StringIO(newline="")
    exchange.write_table(studies.snapshot(asked.name), asked.table, file, asked.format)
    return Response(file.getvalue(), media_type="application/octet-stream")


def set_open(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(Opening, data)
    studies.set_open(asked.name, asked.open)
    return {}


def adjust(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(Adjustment, data)
    studies.adjust(asked.name, asked.changes)
    return {}


def exclude(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, validate(Exclusion, data)
    studies.exclude(asked.name, [asked.rater], asked.excluded)
    return {}


def offer(visit: Visit, data: object) -> object:
    store = visit.as_owner()
    return {"message": str(agreed.offer(store, validate(StudyRequest, data).name))}


def delete(visit: Visit, data: object) -> object:
    visit.as_owner().studies.delete(validate(StudyRequest, data).name)
    return {}


HANDLERS: dict[str, Handler] = {
    "studies/list": list_studies,
    "studies/create": create,
    "studies/generate": generate,
    "studies/import": import_ratings,
    "studies/report": report,
    "studies/plot": plot,
    "studies/export": export,
    "studies/open": set_open,
    "studies/adjust": adjust,
    "studies/exclude": exclude,
    "studies/offer": offer,
    "studies/delete": delete,
}
