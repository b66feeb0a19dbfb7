"""What the owner chooses about a study, with its defaults."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from core.base.errors import InkfillError
from core.base.schema import Input
from core.studies import limits
from core.studies.prolific import code_in
from core.studies.screening import parse_screener

Design = Literal["ratings", "preference", "keep"]

_NOT_A_NAME = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a null character")
    return text


def _screener(text: str) -> str:
    parse_screener(text)
    return text


Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500), AfterValidator(_storable)]
Passage = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.TEXT_CHARACTERS), AfterValidator(_storable)
]
Code = Annotated[Line, AfterValidator(code_in)]


class Plan(Input):
    """A study's settings. Empty criteria, title, consent, instructions or code get defaults when it is created."""

    design: Design = "ratings"
    criteria: list[Line] = Field(default=[], max_length=limits.CRITERIA)
    """Each is a standard criterion's name, or `NAME=QUESTION`."""
    pairs: list[Line] = Field(default=[], max_length=limits.SYSTEMS**2)
    """For the preference design, each `SYSTEM vs SYSTEM`. By default, every pair."""
    target: int = Field(default=3, ge=1, le=limits.TARGET)
    """How many raters should judge each unit."""
    cap: int = Field(default=30, ge=1, le=limits.CAP)
    """The most units for one rater."""
    checks: int = Field(default=2, ge=0, le=limits.CHECKS)
    min_seconds: float = Field(default=2, ge=0, le=3_600)
    """A rater whose median time for a unit is below this is flagged."""
    hold_minutes: float = Field(default=15, gt=0, le=10_080)
    """How long an unanswered unit is kept for its rater."""
    title: Line = ""
    consent: Passage = ""
    instructions: Passage = ""
    screening: list[Annotated[Line, AfterValidator(_screener)]] = Field(
        default=[], max_length=limits.SCREENING_QUESTIONS
    )
    """Each is `QUESTION | +ANSWER | ANSWER`, where a plus marks an answer that lets a person take part."""
    code: Code = ""
    """The completion code."""
    screen_out_code: Code = ""
    """The code for those whose answers to the screening questions rule them out."""
    return_code: Code = ""
    """Prolific's code for those who decline, or who find the study full or closed."""
    simulated: bool = False
    """Whether the raters are programs. If so, their ratings are never reported as results."""

    @property
    def unit_name(self) -> str:
        """What a rater judges at one time."""
        return "pair" if self.design == "preference" else "text"


ADJUSTABLE = frozenset({"target", "cap", "hold_minutes", "min_seconds", "code", "screen_out_code", "return_code"})
WORDING = frozenset({"title", "consent", "instructions"})
"""These fields can change only until a rater who is not excluded joins, so that all raters read the same text."""


def check_name(name: str, what: str) -> str:
    """`name` with single spaces. `what` starts the error, as in "The study's name"."""
    name = " ".join(name.split())
    if not name:
        raise InkfillError(f"{what} is empty.")
    if len(name) > limits.NAME_CHARACTERS:
        raise InkfillError(f"{what} is over {limits.NAME_CHARACTERS} characters long. Shorten it.")
    if _NOT_A_NAME.search(name):
        raise InkfillError(f"{what} holds a control character or a broken one. Type it again.")
    return name


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InkfillError(f"That makes {count:,} {what}, and a study's limit is {limit:,}. Split the study.")
