"""A study as plain data.

An item is a draft, and an output is one system's text for it. A unit is what a rater judges at one time: an output, or
in the preference design two outputs of one item. A rating is one rater's answer for one unit and criterion.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from core.studies.plan import Plan

RELEVANCE = "relevance"
"""The criterion that is asked only of outputs with an attribute."""
SCALE = (1, 2, 3, 4, 5)
WIN, TIE, LOSS = 1, 2, 3
OUTCOMES = {WIN: "win", TIE: "tie", LOSS: "loss"}
"""The outcomes of a preference, from the side of the unit's `system` against its `versus`."""


@dataclass(frozen=True)
class Question:
    criterion: str
    prompt: str
    options: list[list[str]]
    """A label and a description for each answer, numbered from 1."""
    practice: str
    """What a rater is told after answering it for the practice item."""


@dataclass(frozen=True)
class Study:
    name: str
    link: str
    created_at: datetime
    open: bool
    imported: bool
    """Whether the study was made from ratings given elsewhere. Such a study has no page for raters."""
    plan: Plan
    questions: list[Question]

    @property
    def path(self) -> str:
        return f"/rate?study={self.link}"

    @property
    def status(self) -> str:
        return (
            "imported" if self.imported else "open" if self.open else "closed"
        ) + ", simulated" * self.plan.simulated


@dataclass(frozen=True)
class Output:
    item: str
    system: str
    text: str
    attribute: str = ""
    context: str = ""
    origin: dict[str, Any] = field(default_factory=dict)
    """For a fill made here: its draft, seed, settings and versions."""


class Unit(NamedTuple):
    item: str
    system: str
    versus: str = ""


@dataclass(frozen=True)
class Rater:
    name: str
    """The id that they gave. Reports and exports of ratings have only the pseudonym."""
    pseudonym: str
    token: str | None
    """None for a rater whose ratings were imported."""
    prolific_study: str | None
    prolific_session: str | None
    joined_at: datetime
    finished_at: datetime | None
    excluded: bool
    imported_flags: list[str]
    checks_passed: int
    checks_failed: int


class Rating(NamedTuple):
    unit: Unit
    rater: str
    """The pseudonym."""
    criterion: str
    value: int
    position: int | None = None
    swapped: bool | None = None
    """Whether `versus` was shown first."""
    seconds: float | None = None
    answered_at: datetime | None = None
    corrections: int = 0


@dataclass(frozen=True)
class Snapshot:
    """A whole study at one moment."""

    study: Study
    outputs: list[Output]
    units: list[Unit]
    raters: list[Rater]
    ratings: list[Rating]
    held: int
    """Units that raters have been given and have not yet answered."""


class ForeignRating(NamedTuple):
    line: int
    unit: Unit
    rater: str
    criterion: str
    value: int


@dataclass(frozen=True)
class ForeignRatings:
    """A file of ratings made elsewhere."""

    file: str
    ratings: list[ForeignRating]
    outputs: list[Output]
    excluded: set[str]
    flags: dict[str, list[str]]
    simulated: bool
    missing: int
    """Rows without a rating."""
