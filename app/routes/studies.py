"""Routes for the owner of studies."""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from io import StringIO
from typing import Any

from pydantic import Field
from starlette.responses import Response

from app.routes import transport
from app.routes.files import Choices, File
from app.routes.transport import Handler
from app.visit import Visit
from core.attributes.labels import shown_aim
from core.base import limits
from core.base.schema import DEFAULT_FLUENCY, DEFAULT_MODEL, DEFAULT_RELEVANCE, FillResult, Input, Progress
from core.studies import display, exchange, prolific, screening, wording
from core.studies.drafts import Batch, Recipe
from core.studies.naming import checked
from core.studies.outputs import NewStudy, prepare, read_outputs
from core.studies.plan import Line, Plan
from core.studies.report import make_report
from core.studies.showing import with_readable_attributes
from core.studies.systems import UNMODIFIED
from core.workshop import agreed


class StudyRequest(Input):
    name: Line


class FromOutputs(StudyRequest):
    file: File
    choices: Choices = {}
    plan: Plan = Plan()


class FromDrafts(FromOutputs):
    recipe: Recipe


class RatingImportRequest(StudyRequest):
    file: File
    choices: Choices = {}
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
    store, library = visit.as_owner(), visit.backend.library
    aims = [f"{info.name}:{label}" for info in library.list() for label in info.labels]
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
        "screening_example": screening.EXAMPLE,
        "attributes": [[aim, shown_aim(library, aim)] for aim in aims],
    }


def create(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(FromOutputs, data)
    new = prepare(asked.plan, read_outputs(asked.file.data, asked.file.name, asked.choices.get(asked.file.name)))
    return {"name": studies.create(asked.name, _readable(visit, new)).name}


def generate(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(FromDrafts, data)
    studies.check_free(asked.name)
    batch = Batch(asked.file.data, asked.file.name, asked.recipe, asked.plan, asked.choices.get(asked.file.name))

    def work(stop: threading.Event) -> Iterator[object]:
        engine = visit.backend.engine
        for done in batch.run(
            lambda request: _last(engine.stream(request, stop)),
            lambda request: _last(engine.stream_rewrite(request, stop)),
        ):
            if stop.is_set():
                return
            yield {"done": done, "total": len(batch)}
        yield {"name": studies.create(asked.name, _readable(visit, prepare(asked.plan, batch.outputs))).name}

    return transport.job(visit, work)


def _last(steps: Iterator[Progress]) -> FillResult:
    return deque(steps, maxlen=1)[0].result


def _readable(visit: Visit, new: NewStudy) -> NewStudy:
    return with_readable_attributes(new, partial(shown_aim, visit.backend.library))


def import_ratings(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(RatingImportRequest, data)
    foreign = exchange.read_ratings(
        asked.file.data, asked.file.name, asked.simulated, asked.choices.get(asked.file.name)
    )
    return {"message": str(studies.add_ratings(asked.name, foreign, asked.replace))}


def report(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(Viewing, data)
    made = make_report(studies.snapshot(asked.name), asked.without_flagged)
    return made.as_json() | {
        "path": None if made.study.imported else made.study.path,
        "prolific_parameters": prolific.LINK_PARAMETERS,
        "open": made.study.open,
        "plan": made.study.plan.model_dump(),
        "summary": display.progress_line(made),
        "tables": [asdict(table) for table in display.tables(made)],
        "raters": [each.as_json(named=True) | {"token": each.rater.token} for each in made.raters],
    }


def plot(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(Viewing, data)
    from core.studies import plots  # matplotlib is slow to import

    figure = plots.plot(make_report(studies.snapshot(asked.name), asked.without_flagged), "svg", asked.dark)
    return Response(figure, media_type="image/svg+xml")


def export(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(StudyExportRequest, data)
    file = StringIO(newline="")
    exchange.write_table(studies.snapshot(asked.name), asked.table, file, asked.format)
    return Response(file.getvalue(), media_type="application/octet-stream")


def set_open(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(Opening, data)
    studies.set_open(asked.name, asked.open)
    return {}


def adjust(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(Adjustment, data)
    studies.adjust(asked.name, asked.changes)
    return {}


def exclude(visit: Visit, data: object) -> object:
    studies, asked = visit.as_owner().studies, checked(Exclusion, data)
    studies.exclude(asked.name, [asked.rater], asked.excluded)
    return {}


def offer(visit: Visit, data: object) -> object:
    store = visit.as_owner()
    return {"message": str(agreed.offer(store, checked(StudyRequest, data).name))}


def delete(visit: Visit, data: object) -> object:
    visit.as_owner().studies.delete(checked(StudyRequest, data).name)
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
