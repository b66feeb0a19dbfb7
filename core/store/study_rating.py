"""Takes a rater through a study. Results go to the rater's browser, so each field is added by name and none leaks.

A rater holds one unanswered unit at a time, and gets the next in the transaction that stores the answer. Every call can
be repeated safely, so a browser that lost the reply simply sends again.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store import study_rows as rows
from core.store.database import Database
from core.store.models import now
from core.store.study_models import AnswerRow, AssignmentRow, OutputRow, RaterRow, StudyRow, UnitRow
from core.studies import assignment, limits, wording
from core.studies.plan import Plan, check_name
from core.studies.records import LOSS, RELEVANCE, WIN, Unit

LOTS = 2**31
CLOSED = "This study is closed, and is not taking new raters."
FULL = "This study has all the raters that it needs just now."
_CONSIDERED = 200  # How many of the least-rated units to choose among. A larger number does not improve the balance.

View = dict[str, Any]


@dataclass(frozen=True)
class Prolific:
    study: str
    session: str


class RatingDesk:
    def __init__(self, database: Database, random: Random) -> None:
        self._database, self._random = database, random

    def about(self, link: str) -> View:
        """What is shown before consent. Nothing is stored."""
        with self._database.read() as session:
            study = rows.as_study(_linked(session, link))
        plan, relevance = study.plan, RELEVANCE in study.plan.criteria
        return plan.model_dump(include={"design", "title", "consent", "instructions", "simulated"}) | {
            "questions": [asdict(question) for question in study.questions],
            "practice": {
                "texts": wording.PRACTICE_TEXTS[plan.design],
                "attribute": wording.PRACTICE_ATTRIBUTE if relevance else "",
                "criteria": plan.criteria,
            },
            "refusal": "" if study.open else CLOSED,
        }

    def join(self, link: str, name: str, token: str, prolific: Prolific | None = None) -> View:
        """Adds a rater who has consented, or lets one return.

        The browser proposes a token, and the reply holds the token to use from now on.
        """
        name = check_name(name, "Your id")
        with self._database.write("join the study") as session:
            study = _linked(session, link)
            here = RaterRow.study_id == study.id
            if rater := session.scalar(select(RaterRow).where(here, RaterRow.key == name.casefold())):
                same = prolific and (rater.prolific_study, rater.prolific_session) == (prolific.study, prolific.session)
                if rater.token != token and not same:
                    raise InkfillError(
                        "That id has already joined this study. If it is yours, go on in the browser where you began, "
                        "or open your own link. If not, choose another id."
                    )
                return {"token": rater.token} | _Sitting(session, study, rater, self._random).progress()
            if not study.open:
                raise InkfillError(CLOSED)
            if session.execute(select(func.count(RaterRow.id)).where(here)).scalar_one() >= limits.RATERS:
                raise InkfillError(FULL)
            if session.scalar(select(RaterRow.id).where(RaterRow.token == token)):
                raise InkfillError("That link belongs to another rater. Open the study's own link.")
            rater = RaterRow(
                study_id=study.id,
                key=name.casefold(),
                name=name,
                pseudonym=rows.new_pseudonym(),
                token=token,
                prolific_study=prolific.study if prolific else None,
                prolific_session=prolific.session if prolific else None,
            )
            session.add(rater)
            session.flush()
            return {"token": token} | _Sitting(session, study, rater, self._random).begin()

    def progress(self, link: str, token: str) -> View:
        """How far the rater is or, once they have finished, the completion code."""
        with self._sitting(link, token, "find your place") as sitting:
            return sitting.progress()

    def view(self, link: str, token: str, position: int | None = None) -> View:
        """Returns the item at `position`, or by default the one where the rater left off."""
        with self._sitting(link, token, "show the next text") as sitting:
            return sitting.view(position)

    def answer(self, link: str, token: str, position: int, revision: int, choices: Mapping[str, int]) -> View:
        """Stores or corrects the answers at a position, and returns the next item.

        Each choice is the number of an option, in the order in which the rater saw them.
        """
        with self._sitting(link, token, "save your answers") as sitting:
            return sitting.answer(position, revision, choices)

    def finish(self, link: str, token: str) -> View:
        with self._sitting(link, token, "finish") as sitting:
            return sitting.finish()

    @contextmanager
    def _sitting(self, link: str, token: str, action: str) -> Iterator["_Sitting"]:
        with self._database.write(action) as session:
            study = _linked(session, link)
            rater = session.scalar(select(RaterRow).where(RaterRow.token == token, RaterRow.study_id == study.id))
            if rater is None:
                raise InkfillError("This study does not know you yet. Open its link again.")
            yield _Sitting(session, study, rater, self._random)


def _linked(session: Session, link: str) -> StudyRow:
    if study := session.scalar(select(StudyRow).where(StudyRow.link == link, StudyRow.imported.is_(False))):
        return study
    raise InkfillError("There is no study at this link. Check that you have all of it.")


class _Sitting:
    """Carries out one rater's actions inside one transaction."""

    def __init__(self, session: Session, study: StudyRow, rater: RaterRow, random: Random) -> None:
        self._session, self._study, self._rater, self._random = session, study, rater, random
        self._plan = Plan(**study.plan)
        self._wanted = (UnitRow.study_id == study.id) & (UnitRow.taken < self._plan.target)
        self._own = AssignmentRow.rater_id == rater.id

    def begin(self) -> View:
        self._reclaim()
        units = min(self._plan.cap, self._session.execute(select(func.count()).where(self._wanted)).scalar_one())
        if not units:
            raise InkfillError(FULL)
        self._rater.check_positions = assignment.check_positions(units, self._plan.checks, self._random)
        self._rater.total = units + len(self._rater.check_positions)
        self._assign(1)
        return self.progress()

    def progress(self) -> View:
        rater = self._rater
        if rater.finished_at:
            return {"rater": rater.name, "code": self._plan.code}
        done = select(func.count()).where(self._own, AssignmentRow.answered_at.is_not(None))
        return {"rater": rater.name, "total": rater.total, "answered": self._session.scalar(done)}

    def view(self, position: int | None = None) -> View:
        """Returns the rater's progress and the item to show. There is no item once all are answered."""
        waiting = self._waiting()
        if waiting and waiting.held_until:
            waiting.held_until = self._deadline()
        elif waiting and waiting.unit_id:
            waiting = self._come_back(waiting)
        given = (self._at(position) if position else None) or waiting
        if given is None or self._rater.finished_at:
            return self.progress()
        given.shown_at = given.shown_at or now()
        own = {"position": given.position, "revision": given.revision, "choices": self._choices(given)}
        return self.progress() | {"item": self._shown(given) | own}

    def answer(self, position: int, revision: int, choices: Mapping[str, int]) -> View:
        if not (given := self._at(position)):
            raise InkfillError("That text is no longer yours to rate. Reload the page.")
        if given.answered_at and choices == self._choices(given):
            return self.view(position + 1)
        if self._rater.finished_at:
            raise InkfillError("You have finished this study, so your answers can no longer change.")
        if revision != given.revision or not given.shown_at:
            raise InkfillError("This has changed in another tab or browser. Reload the page to see it.")
        options = {question["criterion"]: len(question["options"]) for question in self._study.questions}
        if set(choices) != set(self._shown(given)["criteria"]) or any(
            not 1 <= choice <= options[criterion] for criterion, choice in choices.items()
        ):
            raise InkfillError("Choose one of the answers for every question.")
        for criterion, choice in choices.items():
            self._session.merge(AnswerRow(assignment_id=given.id, criterion=criterion, value=_turned(given, choice)))
        given.revision += 1
        if given.expected:
            given.passed = set(choices.values()) == {given.expected}
        if given.answered_at:
            given.corrections += 1
        else:
            given.answered_at, held, given.held_until = now(), given.held_until, None
            if not held:  # The reservation had run out, but a late answer still counts.
                rows.recount(self._session, UnitRow.id == given.unit_id)
            self._assign(position + 1)
        return self.view(position + 1)

    def finish(self) -> View:
        if self._waiting():
            raise InkfillError("There is still a text for you to rate. Reload the page.")
        self._rater.finished_at = self._rater.finished_at or now()
        return self.progress()

    def _at(self, position: int) -> AssignmentRow | None:
        return self._session.scalar(select(AssignmentRow).where(self._own, AssignmentRow.position == position))

    def _waiting(self) -> AssignmentRow | None:
        return self._session.scalar(select(AssignmentRow).where(self._own, AssignmentRow.answered_at.is_(None)))

    def _assign(self, position: int) -> None:
        """Assigns the rater a unit or a check at this position. If none is left, their list ends here."""
        rater = self._rater
        unit = self._choose(position) if position <= rater.total else None
        if unit is None:
            rater.total = position - 1
            return
        given = AssignmentRow(rater_id=rater.id, position=position)
        if position in rater.check_positions:
            given.expected = assignment.check_answer(self._plan.design, self._random)
            self._session.add(given)
        else:
            self._hold(given, unit)

    def _come_back(self, given: AssignmentRow) -> AssignmentRow | None:
        """Handles a rater who returns after their reservation ran out.

        They keep the unit if it still needs raters. Otherwise they get another, or their list ends. A rater with no
        other work keeps the unit in any case.
        """
        assert given.position
        if not self._session.scalar(select(UnitRow.id).where(self._wanted, UnitRow.id == given.unit_id)):
            if other := self._choose(given.position):
                given.revision += 1
                given.shown_at = None
                self._hold(given, other)
                return given
            if given.position > 1:
                self._rater.total = given.position - 1
                self._session.delete(given)
                return None
        given.held_until = self._deadline()
        rows.recount(self._session, UnitRow.id == given.unit_id)
        return given

    def _choose(self, position: int) -> UnitRow | None:
        if not self._study.open:
            return None
        self._reclaim()
        session, names = self._session, (UnitRow.item, UnitRow.system, UnitRow.versus)
        had = select(AssignmentRow.unit_id).where(self._own, AssignmentRow.unit_id.is_not(None))
        query = select(UnitRow.id, UnitRow.taken, *names).where(self._wanted, UnitRow.id.not_in(had))
        neediest = session.execute(query.order_by(UnitRow.taken, UnitRow.lot).limit(_CONSIDERED))
        if not (found := {Unit(*unit): (id, taken) for id, taken, *unit in neediest}):
            return None
        seen = [Unit(*unit) for unit in session.execute(select(*names).where(UnitRow.id.in_(had)))]
        others = (
            select(UnitRow.system, UnitRow.versus, func.count())
            .select_from(RaterRow)
            .join(AssignmentRow)
            .join(UnitRow, UnitRow.id == AssignmentRow.unit_id)
            .where(RaterRow.study_id == self._study.id, AssignmentRow.position == position)
            .group_by(UnitRow.system, UnitRow.versus)
        )
        at_position = {(system, versus): count for system, versus, count in session.execute(others)}
        chosen = assignment.choose({unit: taken for unit, (_, taken) in found.items()}, seen, at_position, self._random)
        return session.get(UnitRow, found[chosen][0])

    def _hold(self, given: AssignmentRow, unit: UnitRow) -> None:
        if unit.versus:
            sides = select(AssignmentRow.swapped).join(RaterRow).where(AssignmentRow.unit_id == unit.id, rows.COUNTS)
            earlier = [side for side in self._session.scalars(sides) if side is not None]
            given.swapped = assignment.swap(earlier, unit.starts_swapped)
        given.unit_id, given.held_until, unit.lot = unit.id, self._deadline(), self._random.randrange(LOTS)
        self._session.add(given)
        rows.recount(self._session, UnitRow.id == unit.id)

    def _reclaim(self) -> None:
        for given in self._session.scalars(select(AssignmentRow).where(AssignmentRow.held_until < now())).all():
            given.held_until = None
            rows.recount(self._session, UnitRow.id == given.unit_id)

    def _deadline(self) -> datetime:
        return now() + timedelta(minutes=self._plan.hold_minutes)

    def _shown(self, given: AssignmentRow) -> View:
        plan = self._plan
        if given.expected:
            texts, attribute, context = wording.check_texts(plan.design, given.expected), wording.PRACTICE_ATTRIBUTE, ""
        else:
            unit = self._session.get_one(UnitRow, given.unit_id)
            query = select(OutputRow).where(OutputRow.study_id == self._study.id, OutputRow.item == unit.item)
            outputs = {output.system: output for output in self._session.scalars(query)}
            texts = [outputs[system].text for system in (unit.system, unit.versus) if system]
            attribute, context = outputs[unit.system].attribute, outputs[unit.system].context
        return {
            "texts": texts[::-1] if given.swapped else texts,
            "attribute": wording.shown_attribute(attribute) if RELEVANCE in plan.criteria else "",
            "context": context,
            "criteria": [criterion for criterion in plan.criteria if attribute or criterion != RELEVANCE],
        }

    def _choices(self, given: AssignmentRow) -> dict[str, int]:
        query = select(AnswerRow.criterion, AnswerRow.value).where(AnswerRow.assignment_id == given.id)
        return {criterion: _turned(given, value) for criterion, value in self._session.execute(query)}


def _turned(given: AssignmentRow, value: int) -> int:
    """Converts between a preference as shown (A or B) and as stored (system or versus). It works in both directions."""
    return WIN + LOSS - value if given.swapped else value
