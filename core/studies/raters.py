"""Summarises each rater's work and flags what looks careless. A flag alone changes no answer and no result."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from core.studies.records import LOSS, WIN, Rater, Rating, Snapshot

FAILED_CHECK, FAST, SAME_ANSWER = "failed-check", "fast", "same-answer"
FLAGS = (FAILED_CHECK, FAST, SAME_ANSWER)
TIMED_UNITS = 3  # A rater's pace is judged only after this many units.
SAME_UNITS = 10

_ACCENTS = re.compile("[\u0300-\u036f]")
_SEPARATORS = re.compile(r"(?P<in_number>(?<=\d)[\s_.,-]+(?=\d))|[\s_.,'’\u200b\u2010-\u2015-]+")


@dataclass(frozen=True)
class Conduct:
    rater: Rater
    answered: int
    median_seconds: float | None
    flags: list[str]

    def as_json(self, named: bool = False) -> dict[str, object]:
        """With `named`, the result includes the rater's identity, which the owner needs in order to pay them."""
        rater = self.rater
        identity = {
            "id": rater.name,
            "prolific_study": rater.prolific_study,
            "prolific_session": rater.prolific_session,
        }
        return {
            "rater": rater.pseudonym,
            **(identity if named else {}),
            "status": rater.status,
            "answered": self.answered,
            "median_seconds": self.median_seconds,
            "checks_passed": rater.checks_passed,
            "checks_failed": rater.checks_failed,
            "flags": self.flags,
            "same_browser_as": rater.same_browser_as,
            "excluded": rater.excluded,
            "joined_at": rater.joined_at.isoformat(timespec="seconds"),
            "finished_at": rater.finished_at and rater.finished_at.isoformat(timespec="seconds"),
        }


def loose_id(name: str) -> str:
    """Returns what the spellings of one id share. "Zoë Lee" and "zoe_lee" match, but "1-23" and "12-3" do not."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", name).casefold())
    return _SEPARATORS.sub(lambda found: "-" if found["in_number"] else "", plain) or name


def conduct(snapshot: Snapshot) -> dict[str, Conduct]:
    """Maps each rater's pseudonym to their conduct, in the order in which they joined."""
    ratings: dict[str, list[Rating]] = defaultdict(list)
    for rating in snapshot.ratings:
        ratings[rating.rater].append(rating)
    least = snapshot.study.plan.min_seconds
    return {rater.pseudonym: _conduct(rater, ratings[rater.pseudonym], least) for rater in snapshot.raters}


def _conduct(rater: Rater, ratings: list[Rating], min_seconds: float) -> Conduct:
    times = {rating.unit: rating.seconds for rating in ratings if rating.seconds is not None}
    pace = round(median(times.values()), 2) if times else None
    pressed = {WIN + LOSS - rating.value if rating.swapped else rating.value for rating in ratings}
    raised = {
        FAILED_CHECK: rater.checks_failed > 0,
        FAST: pace is not None and len(times) >= TIMED_UNITS and pace < min_seconds,
        SAME_ANSWER: len(times) >= SAME_UNITS and len(pressed) == 1,
    }
    flags = [flag for flag in FLAGS if raised[flag] or flag in rater.imported_flags]
    return Conduct(rater, len({rating.unit for rating in ratings}), pace, flags)
