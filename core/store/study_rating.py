"""The raters' way into the store. Results go to their browsers, so each field is added by name and none leaks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from random import Random

from sqlalchemy import select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store import study_joining as joining
from core.store import study_rows as rows
from core.store.database import Database
from core.store.models import now
from core.store.study_models import RaterRow, StudyRow
from core.store.study_sitting import Sitting
from core.studies import screening, showing
from core.studies.plan import check_name
from core.studies.prolific import Prolific, completion_url
from core.studies.showing import View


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
            return [{"token": each.token} | self._seat(session, study, each).progress() for each in raters]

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
                return {"token": rater.token} | self._seat(session, study, rater).progress()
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
            return {"token": token} | self._seat(session, study, rater).begin(choices)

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
    def _sitting(self, link: str, token: str, action: str) -> Iterator[Sitting]:
        with self._database.write(action) as session:
            study = joining.linked(session, link)
            rater = session.scalar(select(RaterRow).where(RaterRow.token == token, RaterRow.study_id == study.id))
            if rater is None:
                raise InkfillError("This study does not know you yet. Open its link again.")
            yield self._seat(session, study, rater)

    def _seat(self, session: Session, study: StudyRow, rater: RaterRow) -> Sitting:
        return Sitting(session, study, rater, self._random, now())
