"""Routes for raters. They never touch the engine, so rating does not wait behind model work."""

from typing import Annotated

from pydantic import Field, StrictInt, StringConstraints

from app.routes.transport import Handler
from app.visit import Visit
from core.base.errors import InkfillError
from core.base.schema import Input, validate
from core.studies import limits
from core.studies.naming import checked
from core.studies.plan import Line
from core.studies.prolific import Prolific

Token = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
Position = Annotated[int, Field(ge=1, le=limits.CAP + limits.CHECKS)]


class Linked(Input):
    study: Line


class Known(Linked):
    token: Token


class FromProlific(Input):
    study: Line
    session: Line


class Arrival(Linked):
    """Who is at the page, as far as their link and their browser can tell."""

    rater: Line = ""
    prolific: FromProlific | None = None
    held: list[Token] = Field(default=[], max_length=limits.BROWSER_TOKENS)

    @property
    def submission(self) -> Prolific | None:
        return Prolific(**self.prolific.model_dump()) if self.prolific else None


class Join(Arrival):
    token: Token
    consent: bool
    choices: list[StrictInt] = Field(default=[], max_length=limits.SCREENING_QUESTIONS)


class Look(Known):
    position: Position | None = None


class Answer(Known):
    position: Position
    revision: int
    choices: dict[Line, StrictInt] = Field(max_length=limits.CRITERIA)


def about(visit: Visit, data: object) -> object:
    return visit.as_rater().rating.about(validate(Linked, data).study)


def recognise(visit: Visit, data: object) -> object:
    asked = checked(Arrival, data)
    return {"raters": visit.as_rater().rating.recognise(asked.study, asked.held, asked.rater, asked.submission)}


def join(visit: Visit, data: object) -> object:
    asked = checked(Join, data)
    if not asked.consent:
        raise InkfillError("Taking part needs your consent.")
    desk = visit.as_rater().rating
    return desk.join(asked.study, asked.rater, asked.token, asked.submission, asked.choices, asked.held)


def view(visit: Visit, data: object) -> object:
    asked = validate(Look, data)
    return visit.as_rater().rating.view(asked.study, asked.token, asked.position)


def progress(visit: Visit, data: object) -> object:
    asked = validate(Known, data)
    return visit.as_rater().rating.progress(asked.study, asked.token)


def answer(visit: Visit, data: object) -> object:
    asked = validate(Answer, data)
    return visit.as_rater().rating.answer(asked.study, asked.token, asked.position, asked.revision, asked.choices)


def finish(visit: Visit, data: object) -> object:
    asked = validate(Known, data)
    return visit.as_rater().rating.finish(asked.study, asked.token)


HANDLERS: dict[str, Handler] = {
    f"rating/{handler.__name__}": handler for handler in (about, recognise, join, progress, view, answer, finish)
}
