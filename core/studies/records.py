"""A study as plain data.

An item is a draft, and an output is one system's text for it. A unit is what a rater judges at one time: an output, or
in the preference design two outputs of one item. A rating is one rater's answer for one unit and criterion.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from core.studies.plan import Design, Plan

LEFT_OUT = "left_out"
"""The key of an output's origin that lists the drafts that could not be filled."""
RELEVANCE = "relevance"
"""The criterion that is asked only of outputs with an attribute."""
SCALE = (1, 2, 3, 4, 5)
WIN, TIE, LOSS = 1, 2, 3
OUTCOMES = {WIN: "win", TIE: "tie", LOSS: "loss"}
"""The outcomes of a preference, from the side of the unit's `system` against its `versus`."""
KEEP = "keep"
"""The one criterion of the keep design. Its answer is KEPT, or else the number of a reason."""
KEPT = 1
REASONS = dict(enumerate(("grammar", "flow", "fact", "tone", "filler", "meaning", "other"), KEPT + 1))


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
    """What is known of the request: its draft and group, and for a fill made here its seed, settings and versions."""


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
    screened_out: bool
    cut_short: bool
    """Whether they took the completion code before the end of their list, because the study had closed."""
    same_browser_as: str | None
    """The pseudonym of an earlier rater who used the browser in which this one joined."""

    @property
    def status(self) -> str:
        if not self.token:
            return "imported"
        if self.screened_out:
            return "screened-out"
        return "cut-short" if self.cut_short else "finished" if self.finished_at else "unfinished"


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
    held: dict[Unit, int]
    """For each unit, how many raters who are not excluded have it reserved and have not yet answered."""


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
    design: Design


def left_out(outputs: Iterable[Output]) -> list[str]:
    """Returns, for each draft that was left out when the study was made, which system could not fill it and why."""
    return [cause for output in outputs for cause in output.origin.get(LEFT_OUT, ())]
