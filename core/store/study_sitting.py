"""One rater's list of units: giving them out, reserving them, and storing the answers.

A rater holds one unanswered unit at a time, and gets the next in the transaction that stores the answer. Every call can
be repeated safely, so a browser that lost the reply simply sends again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import datetime, timedelta
from random import Random

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store import study_rows as rows
from core.store.study_models import AnswerRow, AssignmentRow, OutputRow, RaterRow, StudyRow, UnitRow
from core.studies import assignment, screening, showing
from core.studies.plan import Plan
from core.studies.prolific import completion_url
from core.studies.records import LOSS, WIN, Output, Unit
from core.studies.showing import View

LOTS = 2**31
_CONSIDERED = 200  # How many of the least-rated units to choose among. A larger number does not improve the balance.


class Sitting:
    """Carries out one rater's actions inside one transaction."""

    def __init__(self, session: Session, study: StudyRow, rater: RaterRow, random: Random, time: datetime) -> None:
        self._session, self._study, self._rater, self._random = session, study, rater, random
        self._plan, self._time = Plan(**study.plan), time
        self._wanted = (UnitRow.study_id == study.id) & (UnitRow.taken < self._plan.target)
        self._own = AssignmentRow.rater_id == rater.id

    def begin(self, choices: Sequence[int]) -> View:
        if not screening.passes(self._plan.screening, choices):
            self._rater.screened_out, self._rater.finished_at = True, self._time
            return self.progress()
        self._reclaim()
        units = min(self._plan.cap, self._session.execute(select(func.count()).where(self._wanted)).scalar_one())
        self._rater.check_positions = assignment.check_positions(units, self._plan.checks, self._random)
        self._rater.total = units + len(self._rater.check_positions)
        self._assign(1)
        return self.progress()

    def progress(self) -> View:
        """A rater who took the code while the study was closed gets both it and their place, once it is open again."""
        rater, answered = self._rater, self._answered()
        place = {"rater": rater.name, "total": rater.total, "answered": answered}
        if not rater.finished_at:
            return place
        code = self._plan.screen_out_code if rater.screened_out else self._plan.code
        ending: View = {"rater": rater.name, "code": code}
        if rater.screened_out:
            ending["screened_out"] = True
        if rater.prolific_study is not None:
            ending["redirect"] = completion_url(code)
        return ending | place if self._study.open and answered < rater.total else ending

    def view(self, position: int | None = None) -> View:
        """Returns the rater's progress and the item to show.

        There is no item once all are answered, or while the study is closed and the rater has none waiting.
        """
        waiting = self._waiting()
        if not waiting:
            waiting = self._go_on()
        elif waiting.held_until:
            waiting.held_until = self._deadline()
        elif waiting.unit_id:
            waiting = self._come_back(waiting)
        given = (self._at(position) if position else None) or waiting
        if given is None or self._rater.finished_at:
            return self.progress()
        given.shown_at = given.shown_at or self._time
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
            given.answered_at, held, given.held_until = self._time, given.held_until, None
            if not held:  # The reservation had run out, but a late answer still counts.
                rows.recount(self._session, UnitRow.id == given.unit_id)
        return self.view(position + 1)

    def finish(self) -> View:
        if self._waiting():
            raise InkfillError("There is still a text for you to rate. Reload the page.")
        self._rater.finished_at = self._rater.finished_at or self._time
        return self.progress()

    def _at(self, position: int) -> AssignmentRow | None:
        return self._session.scalar(select(AssignmentRow).where(self._own, AssignmentRow.position == position))

    def _waiting(self) -> AssignmentRow | None:
        return self._session.scalar(select(AssignmentRow).where(self._own, AssignmentRow.answered_at.is_(None)))

    def _answered(self) -> int:
        done = select(func.count()).where(self._own, AssignmentRow.answered_at.is_not(None))
        return self._session.execute(done).scalar_one()

    def _go_on(self) -> AssignmentRow | None:
        """Gives the rater their next position. A closed study gives none, but keeps the list for when it opens."""
        position = self._answered() + 1
        if not self._study.open or position > self._rater.total:
            return None
        if given := self._assign(position):
            self._rater.finished_at = None
        return given

    def _assign(self, position: int) -> AssignmentRow | None:
        """Assigns the rater a unit or a check at this position. If none is left, their list ends here."""
        rater = self._rater
        if not (unit := self._choose(position)):
            rater.total = position - 1
            return None
        given = AssignmentRow(rater_id=rater.id, position=position)
        if position in rater.check_positions:
            given.expected = assignment.check_answer(self._plan.design, self._random)
            self._session.add(given)
        else:
            self._hold(given, unit)
        return given

    def _come_back(self, given: AssignmentRow) -> AssignmentRow | None:
        """Handles a rater who returns after their reservation ran out.

        They keep the unit if it still needs raters. Otherwise they get another, or their list ends. A rater with no
        other work keeps the unit in any case, and so does a rater of a closed study.
        """
        assert given.position
        wanted = self._session.scalar(select(UnitRow.id).where(self._wanted, UnitRow.id == given.unit_id))
        if self._study.open and not wanted:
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
        for given in self._session.scalars(select(AssignmentRow).where(AssignmentRow.held_until < self._time)).all():
            given.held_until = None
            rows.recount(self._session, UnitRow.id == given.unit_id)

    def _deadline(self) -> datetime:
        return self._time + timedelta(minutes=self._plan.hold_minutes)

    def _shown(self, given: AssignmentRow) -> View:
        if given.expected:
            return showing.check_view(self._plan, given.expected)
        unit = self._session.get_one(UnitRow, given.unit_id)
        query = select(*(getattr(OutputRow, field.name) for field in fields(Output))).order_by(OutputRow.id)
        found = self._session.execute(query.where(OutputRow.study_id == self._study.id, OutputRow.item == unit.item))
        outputs = [Output(*output) for output in found]
        return showing.unit_view(self._plan, Unit(unit.item, unit.system, unit.versus), outputs, bool(given.swapped))

    def _choices(self, given: AssignmentRow) -> dict[str, int]:
        query = select(AnswerRow.criterion, AnswerRow.value).where(AnswerRow.assignment_id == given.id)
        return {criterion: _turned(given, value) for criterion, value in self._session.execute(query)}


def _turned(given: AssignmentRow, value: int) -> int:
    """Converts between a preference as shown (A or B) and as stored (system or versus). It works in both directions."""
    return WIN + LOSS - value if given.swapped else value
