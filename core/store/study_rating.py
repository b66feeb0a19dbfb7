"""Takes a rater through a study. Results go to the rater's browser, so each field is added by name and none leaks.

A rater holds one unanswered unit at a time, and gets the next in the transaction that stores the answer. Every call can
be repeated safely, so a browser that lost the reply simply sends again.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from datetime import datetime, timedelta
from random import Random

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store import study_joining as joining
from core.store import study_rows as rows
from core.store.database import Database
from core.store.models import now
from core.store.study_models import AnswerRow, AssignmentRow, OutputRow, RaterRow, StudyRow, UnitRow
from core.studies import assignment, screening, showing
from core.studies.plan import Plan, check_name
from core.studies.prolific import Prolific, completion_url
from core.studies.records import LOSS, WIN, Output, Unit
from core.studies.showing import View

LOTS = 2**31
_CONSIDERED = 200  # How many of the least-rated units to choose among. A larger number does not improve the balance.


class RatingDesk:
    def __init__(self, database: Database, random: Random) -> None:
        self._database, self._random = database, random

    def about(self, link: str) -> View:
        """What is shown before consent, including why a new rater cannot join. Nothing is stored."""
        with self._database.read() as session:
            row = joining.linked(session, link)
            study, refusal = rows.as_study(row), joining.refusal(session, row, now())
        plan, screeners = study.plan, map(screening.parse_screener, study.plan.screening)
        return plan.model_dump(include={"design", "title", "consent", "instructions", "simulated"}) | {
            "questions": [asdict(question) for question in study.questions],
            "screening": [{"prompt": each.prompt, "options": each.options} for each in screeners],
            "practice": showing.practice_view(plan),
            "refusal": refusal,
            "return_url": completion_url(plan.return_code),
        }

    def recognise(
        self, link: str, tokens: Sequence[str], name: str = "", prolific: Prolific | None = None
    ) -> list[View]:
        """Returns the token and progress of each rater whom these tokens, or Prolific's three ids, identify."""
        with self._database.read() as session:
            study = joining.linked(session, link)
            raters = joining.holders(session, study, tokens)
            if prolific and not raters and (rater := joining.named(session, study, name)):
                raters = [rater] if joining.same_submission(rater, prolific) else []
            return [{"token": each.token} | _Sitting(session, study, each, self._random).progress() for each in raters]

    def join(
        self,
        link: str,
        name: str,
        token: str,
        prolific: Prolific | None = None,
        choices: Sequence[int] = (),
        held: Sequence[str] = (),
    ) -> View:
        """Adds a rater who has consented, or lets one return.

        The browser proposes a token, and the reply holds the token to use from now on. `choices` answer the screening
        questions, and `held` are the tokens that the browser has from earlier visits.
        """
        name = check_name(name, "Your id")
        with self._database.write("join the study") as session:
            study = joining.linked(session, link)
            if rater := joining.named(session, study, name):
                if rater.token not in (token, *held) and not joining.same_submission(rater, prolific):
                    raise InkfillError(
                        "That id has already joined this study. If it is yours, go on in the browser where you began, "
                        "or paste your own link in place of the id. If not, choose another id."
                    )
                return {"token": rater.token} | _Sitting(session, study, rater, self._random).progress()
            if refusal := joining.refusal(session, study, now()):
                raise InkfillError(refusal, "no-place")
            if session.scalar(select(RaterRow.id).where(RaterRow.token == token)):
                raise InkfillError("That link belongs to another rater. Open the study's own link.")
            earlier = [each.pseudonym for each in joining.holders(session, study, held) if not each.excluded]
            rater = RaterRow(
                study_id=study.id,
                key=name.casefold(),
                name=name,
                pseudonym=rows.new_pseudonym(),
                token=token,
                prolific_study=prolific.study if prolific else None,
                prolific_session=prolific.session if prolific else None,
                same_browser_as=earlier[0] if earlier else None,
            )
            session.add(rater)
            session.flush()
            return {"token": token} | _Sitting(session, study, rater, self._random).begin(choices)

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
            study = joining.linked(session, link)
            rater = session.scalar(select(RaterRow).where(RaterRow.token == token, RaterRow.study_id == study.id))
            if rater is None:
                raise InkfillError("This study does not know you yet. Open its link again.")
            yield _Sitting(session, study, rater, self._random)


class _Sitting:
    """Carries out one rater's actions inside one transaction."""

    def __init__(self, session: Session, study: StudyRow, rater: RaterRow, random: Random) -> None:
        self._session, self._study, self._rater, self._random = session, study, rater, random
        self._plan = Plan(**study.plan)
        self._wanted = (UnitRow.study_id == study.id) & (UnitRow.taken < self._plan.target)
        self._own = AssignmentRow.rater_id == rater.id

    def begin(self, choices: Sequence[int]) -> View:
        if not screening.passes(self._plan.screening, choices):
            self._rater.screened_out, self._rater.finished_at = True, now()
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
        for given in self._session.scalars(select(AssignmentRow).where(AssignmentRow.held_until < now())).all():
            given.held_until = None
            rows.recount(self._session, UnitRow.id == given.unit_id)

    def _deadline(self) -> datetime:
        return now() + timedelta(minutes=self._plan.hold_minutes)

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
