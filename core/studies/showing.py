"""What a rater is shown of a unit. It all goes to their browser, so each field is added by name and none leaks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from core.studies import wording
from core.studies.outputs import NewStudy
from core.studies.plan import Plan
from core.studies.records import RELEVANCE, Output, Unit

View = dict[str, Any]

_SHOWN_ATTRIBUTE = "shown_attribute"


def with_readable_attributes(new: NewStudy, readable: Callable[[str], str]) -> NewStudy:
    """Stores each attribute's readable name with the study, so that raters' wording outlasts a change to the attribute.

    `readable` turns `NAME:LABEL` into that name, and returns any other text as it is.
    """
    shown = cache(lambda attribute: readable(attribute) if attribute and "=" not in attribute else attribute)
    outputs = [
        output
        if shown(output.attribute) == output.attribute
        else replace(output, origin=output.origin | {_SHOWN_ATTRIBUTE: shown(output.attribute)})
        for output in new.outputs
    ]
    return replace(new, outputs=outputs)


def unit_view(plan: Plan, unit: Unit, outputs: Sequence[Output], swapped: bool) -> View:
    """`outputs` are all of the unit's item. The request is shown with each of them if any one has it."""
    by_system = {output.system: output for output in outputs}
    judged = [by_system[system] for system in (unit.system, unit.versus) if system]
    first, texts = judged[0], [output.text for output in judged]
    attribute = first.origin.get(_SHOWN_ATTRIBUTE) or wording.shown_attribute(first.attribute)
    request = {key: value for output in outputs for key in wording.REQUEST if (value := output.origin.get(key))}
    return _view(plan, texts[::-1] if swapped else texts, attribute, first.context, request)


def practice_view(plan: Plan) -> View:
    return _view(plan, wording.PRACTICE_TEXTS[plan.design], wording.PRACTICE_ATTRIBUTE, "", wording.PRACTICE_REQUEST)


def check_view(plan: Plan, expected: int) -> View:
    return _view(plan, wording.check_texts(plan.design, expected), wording.PRACTICE_ATTRIBUTE, "", {})


def _view(plan: Plan, texts: list[str], attribute: str, context: str, request: dict[str, str]) -> View:
    view: View = {
        "texts": texts,
        "attribute": attribute if RELEVANCE in plan.criteria else "",
        "context": context,
        "criteria": [criterion for criterion in plan.criteria if attribute or criterion != RELEVANCE],
    }
    if plan.design == "keep":
        view |= {"draft": request.get("draft", ""), "asked": wording.asked_for(attribute, request)}
    return view
