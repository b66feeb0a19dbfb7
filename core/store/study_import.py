"""Adds ratings made elsewhere to a study, inside the caller's transaction."""

import re
from dataclasses import dataclass, replace

from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.files.tables import BadRow
from core.store import study_rows as rows
from core.store.models import now
from core.store.study_models import AnswerRow, AssignmentRow, OutputRow, RaterRow, StudyRow, UnitRow
from core.studies import limits
from core.studies.plan import Design, Plan, check_limit
from core.studies.records import LOSS, WIN, ForeignRating, ForeignRatings, Output, Unit
from core.studies.spellings import Spellings, twins

_PSEUDONYM = re.compile(r"r-[0-9a-f]{12}")
_SIGNS: dict[Design, str] = {
    "ratings": "has ratings from 1 to 5",
    "preference": "has a versus",
    "keep": "has answers of yes and no",
}

_Key = tuple[int, int, str]  # a rater, a unit and a criterion


@dataclass(frozen=True)
class Imported:
    created: bool
    added: int
    replaced: int
    known: int
    missing: int
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = {"replaced": self.replaced, "already there": self.known, "empty and skipped": self.missing}
        others = "".join(f"; {count:,} {what}" for what, count in parts.items() if count)
        start = "Created the study, and added" if self.created else "Added"
        return " ".join([f"{start} {self.added:,} rating{'' if self.added == 1 else 's'}{others}.", *self.warnings])


def import_ratings(session: Session, name: str, foreign: ForeignRatings, overwrite: bool) -> Imported:
    design, found = foreign.design, rows.look_up(session, name)
    study = found or rows.add_study(session, name, Plan(design=design, simulated=foreign.simulated), [], imported=True)
    if study.plan["design"] != design:
        raise InkfillError(f"{study.name} has the {study.plan['design']} design, but {foreign.file} {_SIGNS[design]}.")
    if foreign.simulated and not study.plan["simulated"]:
        raise InkfillError(f"These ratings are simulated, and {study.name} is a real study. Give them another name.")
    stored = _stored(session, study)
    criteria = [*study.plan["criteria"], *(key[2] for key in stored)]
    warnings = twins("criteria", (rating.criterion for rating in foreign.ratings), criteria)
    ratings, units = _match_units(session, study, foreign, warnings)
    raters = _match_raters(session, study, foreign, warnings)
    wanted: dict[_Key, ForeignRating] = {}
    for rating in ratings:
        rater, where = raters[rating.rater], (foreign.file, rating.line)
        key = (rater.id, units[rating.unit], rating.criterion)
        if (first := wanted.setdefault(key, rating)).value != rating.value:
            raise BadRow(*where, f"line {first.line} has another {_naming(rating)}. Keep one.")
        if stored.get(key) != rating.value:
            if rater.token:
                raise BadRow(*where, f"{rating.rater} rated on the study's own page, so a file cannot add to it.")
            if key in stored and not overwrite:
                raise BadRow(
                    *where,
                    f"the study has another {_naming(rating)}. To use this one, choose to replace ratings (--replace).",
                )
    new = {key: rating.value for key, rating in wanted.items() if key not in stored}
    changed = {key: rating.value for key, rating in wanted.items() if stored.get(key, rating.value) != rating.value}
    check_limit(len(stored) + len(new), limits.RATINGS, "ratings")
    check_limit(len({key[2] for key in [*stored, *new]}), limits.CRITERIA, "criteria")
    _write(session, study, new, changed)
    known = len(ratings) - len(new) - len(changed)
    return Imported(not found, len(new), len(changed), known, foreign.missing, tuple(warnings))


def _naming(rating: ForeignRating) -> str:
    return f"{rating.criterion} rating by {rating.rater} for item {rating.unit.item} of {rating.unit.system}"


def _match_units(
    session: Session, study: StudyRow, foreign: ForeignRatings, warnings: list[str]
) -> tuple[list[ForeignRating], dict[Unit, int]]:
    """Returns the ratings, changed to the study's spelling of names and order of pairs, and each unit's id."""
    units = rows.unit_ids(session, study)
    pairs = dict.fromkeys((unit.system, unit.versus) for unit in units)
    systems, items = [system for pair in pairs for system in pair], [unit.item for unit in units]
    spell, spell_item = Spellings(systems), Spellings(items, any_case=False)
    ratings = []
    new: dict[Unit, None] = {}
    for rating in foreign.ratings:
        unit = Unit(spell_item(rating.unit.item), spell(rating.unit.system), spell(rating.unit.versus))
        if (unit.versus, unit.system) in pairs:
            unit, rating = Unit(unit.item, unit.versus, unit.system), rating._replace(value=WIN + LOSS - rating.value)
        if unit not in units:
            if not study.imported:
                what = " vs ".join(filter(None, unit[1:]))
                raise BadRow(foreign.file, rating.line, f"{study.name} has no item {unit.item} of {what}.")
            new[unit] = pairs[unit.system, unit.versus] = None
        ratings.append(rating._replace(unit=unit))
    if not new:
        return ratings, units
    check_limit(len(units) + len(new), limits.UNITS, "texts or pairs")
    check_limit(len({system for pair in pairs for system in pair} - {""}), limits.SYSTEMS, "systems")
    warnings += twins("systems", (system for unit in new for system in unit[1:]), systems)
    warnings += twins("items", (unit.item for unit in new), items)
    session.execute(insert(UnitRow), [unit._asdict() | {"study_id": study.id} for unit in new])
    had = {(unit.item, system) for unit in units for system in unit[1:]}
    outputs: dict[tuple[str, str], Output] = {}
    for output in foreign.outputs:
        key = spell_item(output.item), spell(output.system)
        outputs.setdefault(key, replace(output, item=key[0], system=key[1]))
    if added := [vars(output) | {"study_id": study.id} for key, output in outputs.items() if key not in had]:
        session.execute(insert(OutputRow), added)
    return ratings, rows.unit_ids(session, study)


def _match_raters(
    session: Session, study: StudyRow, foreign: ForeignRatings, warnings: list[str]
) -> dict[str, RaterRow]:
    """Maps each rater's name in the file to their row, adding new raters. In an export, the name is the pseudonym."""
    stored = session.scalars(select(RaterRow).where(RaterRow.study_id == study.id)).all()
    known = {rater.key: rater for rater in stored} | {rater.pseudonym: rater for rater in stored}
    spell = Spellings(known)
    keys = {name: spell(name.casefold()) for name in dict.fromkeys(rating.rater for rating in foreign.ratings)}
    check_limit(len(stored) + len(set(keys.values()) - known.keys()), limits.RATERS, "raters")
    warnings += twins("raters", keys.values(), known)
    for name, key in keys.items():
        if key not in known:
            known[key] = RaterRow(
                study_id=study.id,
                key=key,
                name=name,
                pseudonym=key if _PSEUDONYM.fullmatch(key) else rows.new_pseudonym(),
                excluded=name in foreign.excluded,
                imported_flags=foreign.flags.get(name, []),
            )
            session.add(known[key])
    session.flush()
    return {name: known[key] for name, key in keys.items()}


def _stored(session: Session, study: StudyRow) -> dict[_Key, int]:
    query = (
        select(AssignmentRow.rater_id, AssignmentRow.unit_id, AnswerRow.criterion, AnswerRow.value)
        .join(RaterRow)
        .join(AnswerRow)
        .where(RaterRow.study_id == study.id)
    )
    return {(rater, unit, criterion): value for rater, unit, criterion, value in session.execute(query) if unit}


def _write(session: Session, study: StudyRow, new: dict[_Key, int], changed: dict[_Key, int]) -> None:
    query = select(AssignmentRow.rater_id, AssignmentRow.unit_id, AssignmentRow.id).join(RaterRow)
    query = query.where(RaterRow.study_id == study.id)
    had, time = {(rater, unit) for rater, unit, _ in session.execute(query)}, now()
    if needed := dict.fromkeys(key[:2] for key in new if key[:2] not in had):
        given = [{"rater_id": rater, "unit_id": unit, "answered_at": time} for rater, unit in needed]
        session.execute(insert(AssignmentRow), given)
    ids = {(rater, unit): id for rater, unit, id in session.execute(query)}
    for statement, values in ((insert(AnswerRow), new), (update(AnswerRow), changed)):
        if values:
            answers = [
                {"assignment_id": ids[rater, unit], "criterion": criterion, "value": value}
                for (rater, unit, criterion), value in values.items()
            ]
            session.execute(statement, answers)
    rows.recount(session, UnitRow.study_id == study.id)
