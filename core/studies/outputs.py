"""Turns outputs and a plan into a study that is ready to store."""

import math
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from core.base.errors import InkfillError
from core.files.tables import BadRow, ColumnChoice, Record, read_table
from core.studies import limits, wording
from core.studies.plan import Plan, check_limit, check_name
from core.studies.records import RELEVANCE, Output, Question, Unit, left_out
from core.studies.spellings import Spellings, twins

_VERSUS = re.compile(r"\s+vs\.?\s+", re.IGNORECASE)
_OF_THE_REQUEST = ("draft", "group")


@dataclass(frozen=True)
class NewStudy:
    plan: Plan
    questions: list[Question]
    outputs: list[Output]
    units: list[Unit]

    @property
    def raters_needed(self) -> int:
        return raters_needed(len(self.units), self.plan)


def name_cell(file: str, record: Record, column: str) -> str:
    try:
        return check_name(record.cells[column], column)
    except InkfillError as error:
        raise BadRow(file, record.line, str(error)) from None


def text_cell(file: str, record: Record, column: str, required: bool = False) -> str:
    text = record.cells.get(column, "")
    if required and not text:
        raise BadRow(file, record.line, f"{column} is empty. Give it some words, or delete the row.")
    if len(text) > (limit := limits.NAME_CHARACTERS if column == "attribute" else limits.TEXT_CHARACTERS):
        raise BadRow(file, record.line, f"{column} is over the limit of {limit:,} characters.")
    return text


def request_cells(file: str, record: Record) -> dict[str, str]:
    """Returns the row's draft and group, where it has them. Only the keep design shows or reports them."""
    return {column: text for column in _OF_THE_REQUEST if (text := text_cell(file, record, column))}


def read_outputs(data: bytes, file: str, choice: ColumnChoice | None = None) -> list[Output]:
    """A file of outputs made elsewhere. A row that repeats another exactly is dropped."""
    records = read_table(data, file, ["item", "system", "text"], ["attribute", "context", *_OF_THE_REQUEST], choice)
    check_limit(len(records), limits.OUTPUTS, "outputs")
    spell, spell_item = Spellings(), Spellings(any_case=False)
    found: dict[tuple[str, str], tuple[int, Output]] = {}
    for record in records:
        output = Output(
            spell_item(name_cell(file, record, "item")),
            spell(name_cell(file, record, "system")),
            text_cell(file, record, "text", required=True),
            text_cell(file, record, "attribute"),
            text_cell(file, record, "context"),
            request_cells(file, record),
        )
        line, first = found.setdefault((output.item, output.system), (record.line, output))
        if first != output:
            cause = f"item {output.item} already has an output of {output.system}, on line {line}."
            raise BadRow(file, record.line, f"{cause} Keep one, or give one of them another item.")
    if not found:
        raise InkfillError(f"{file} holds no output.")
    return [output for _, output in found.values()]


def prepare(plan: Plan, outputs: Sequence[Output]) -> NewStudy:
    check_limit(len(outputs), limits.OUTPUTS, "outputs")
    items: dict[str, list[Output]] = defaultdict(list)
    for output in outputs:
        items[output.item].append(output)
    outputs = [output for group in items.values() for output in _share(plan, group)]
    systems = list(dict.fromkeys(output.system for output in outputs))
    check_limit(len(systems), limits.SYSTEMS, "systems")
    if plan.design == "keep":
        _check_requests(outputs)
    questions = _questions(plan, outputs)
    units = _units(plan, outputs, systems)
    check_limit(len(units), limits.UNITS, "texts or pairs to rate")
    check_limit(len(units) * plan.target * len(questions), limits.RATINGS, "ratings")
    plan = plan.model_copy(update={"criteria": [question.criterion for question in questions]})
    return NewStudy(with_defaults(plan), questions, outputs, units)


def with_defaults(plan: Plan) -> Plan:
    defaults = {
        "title": wording.TITLE,
        "consent": wording.CONSENT,
        "instructions": wording.INSTRUCTIONS[plan.design],
        "code": secrets.token_hex(4).upper(),
    }
    return plan.model_copy(update={key: value for key, value in defaults.items() if not getattr(plan, key)})


def raters_needed(units: int, plan: Plan) -> int:
    """Returns the smallest number of raters who could give every unit its target number of ratings."""
    return max(plan.target, math.ceil(units * plan.target / plan.cap))


def warnings(plan: Plan, questions: Sequence[Question], outputs: Sequence[Output]) -> list[str]:
    """Returns warnings about what reveals a system, names that are nearly the same, and what is missing."""
    items, notes = {output.item for output in outputs}, giveaways(plan, questions, outputs)
    notes += twins("systems", (output.system for output in outputs)) + twins(
        "items", (output.item for output in outputs)
    )
    notes += [f"A draft was left out for every system. {cause}" for cause in left_out(outputs)]
    for system, count in Counter(output.system for output in outputs).items():
        if count < len(items):
            notes.append(f"{system} has outputs for {count:,} of the {len(items):,} items.")
    if plan.screening and not plan.screen_out_code:
        notes.append("Those whom screening rules out get no code. On Prolific, they need one in order to be paid.")
    with_request = {output.item for output in outputs if output.context or "draft" in output.origin}
    if plan.design == "keep" and questions and (bare := len(items - with_request)):
        notes.append(f"Raters cannot see what was asked for {bare:,} of the items, which have no draft or context.")
    return notes


def giveaways(plan: Plan, questions: Sequence[Question], outputs: Sequence[Output]) -> list[str]:
    """Returns a warning for each way in which the wording or the texts reveal a system's name."""
    by_system: dict[str, list[Output]] = defaultdict(list)
    for output in outputs:
        by_system[output.system].append(output)
    standard = {wording.TITLE, wording.CONSENT, *wording.INSTRUCTIONS.values(), wording.KEEP_PROMPT}
    read = {plan.title, plan.consent, plan.instructions, *(question.prompt for question in questions)} - standard
    notes = []
    for system, own in by_system.items():
        name = re.compile(rf"(?<!\w){re.escape(system)}(?!\w)", re.IGNORECASE)
        if len(system) > 1 and any(name.search(text) for text in read):
            notes.append(f"The wording that raters read names the system {system}.")
        if len(system) > 1 and all(name.search(output.text) for output in own):
            notes.append(f"Every text of {system} holds that name, so raters can tell it apart.")
    return notes


def _share(plan: Plan, group: list[Output]) -> list[Output]:
    """Copies an attribute or context that is given on one row to all of the item's outputs.

    Otherwise, raters could recognise a system by its lack of one.
    """
    for column in ("attribute", "context"):
        values = {getattr(output, column) for output in group} - {""}
        if len(values) == 1:
            shared = values.pop()
            group = [replace(output, **{column: shared}) for output in group]
        elif values and plan.design == "preference":
            raise InkfillError(f"Item {group[0].item} has more than one {column}, but a pair is shown with one.")
    return group


def _check_requests(outputs: Sequence[Output]) -> None:
    for column in _OF_THE_REQUEST:
        first: dict[str, str] = {}
        for output in outputs:
            if (value := output.origin.get(column)) and first.setdefault(output.item, value) != value:
                raise InkfillError(f"Item {output.item} has more than one {column}. Give its rows the same one.")
    check_limit(len({output.origin.get("group") for output in outputs} - {None}), limits.GROUPS, "groups")


def _questions(plan: Plan, outputs: Sequence[Output]) -> list[Question]:
    bare = [output for output in outputs if not output.attribute]
    asked = plan.criteria or [
        name for name in wording.DEFAULT_CRITERIA[plan.design] if name != RELEVANCE or len(bare) < len(outputs)
    ]
    questions = {question.criterion: question for question in (wording.question(plan.design, each) for each in asked)}
    if RELEVANCE in questions and bare and (len(questions) == 1 or len(bare) == len(outputs)):
        raise InkfillError(f"Relevance is judged against an attribute, and item {bare[0].item} has none. Add one.")
    return list(questions.values())


def _units(plan: Plan, outputs: Sequence[Output], systems: list[str]) -> list[Unit]:
    if plan.design != "preference":
        if plan.pairs:
            raise InkfillError("Pairs belong to the preference design. Choose that design, or leave them out.")
        return [Unit(output.item, output.system) for output in outputs]
    items: dict[str, set[str]] = defaultdict(set)
    for output in outputs:
        items[output.item].add(output.system)
    pairs = _pairs(plan.pairs, systems) or list(combinations(systems, 2))
    units = [Unit(item, *pair) for item, has in items.items() for pair in pairs if has.issuperset(pair)]
    if not units:
        raise InkfillError("No item has outputs of two systems to compare. Give such outputs the same item.")
    return units


def _pairs(asked: Sequence[str], systems: list[str]) -> list[tuple[str, str]]:
    known = {system.casefold(): system for system in systems}
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for each in asked:
        names = [name.casefold() for name in _VERSUS.split(each)]
        if len(names) != 2 or names[0] == names[1] or not known.keys() >= set(names):
            raise InkfillError(f"Write the pair {each!r} as SYSTEM vs SYSTEM, with two of: {', '.join(systems)}.")
        pairs.setdefault(frozenset(names), (known[names[0]], known[names[1]]))
    return list(pairs.values())
