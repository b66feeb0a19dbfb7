"""Makes a study's outputs: each system fills each draft once, and the settings are kept with the result."""

import io
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from core.base.errors import InkfillError, Stopped
from core.base.schema import DEFAULT_FLUENCY, DEFAULT_RELEVANCE, FillRequest, FillResult, Input, Slider
from core.files.tables import BadRow, ColumnChoice, Record, check_characters, decode, gunzip, read_table, suffix
from core.studies import limits, wording
from core.studies.outputs import name_cell, prepare, text_cell
from core.studies.plan import Line, Plan, check_limit, check_name
from core.studies.records import LEFT_OUT, RELEVANCE, Output
from core.studies.systems import ORIGINALS, System, parse_system
from core.text.draft import Blank, check_blanks, find_blanks

Write = Callable[[FillRequest], FillResult]

_WORD_GAP = re.compile(r"(?<=\w)[\s_-]+(?=\w)")
_COLUMNS = ["item", "attribute", "original"]
_OF_REQUESTS = ["note", "instruction", "goal"]
_KEEP_COLUMNS = [*_OF_REQUESTS, "task", "group"]
"""Only the keep design reads these, since only its raters are shown the whole request."""
_OF_ONE_DRAFT = ("nothing-fits", "bad-keyword")
"""These errors say that one draft cannot be filled. Any other would probably meet every draft."""


class Recipe(Input):
    systems: list[Line] = Field(min_length=1, max_length=limits.SYSTEMS)
    """The names of the systems, in the form that core/studies/systems.py parses."""
    attribute: Line = ""
    """The attribute for drafts that do not name their own."""
    relevance: Slider = DEFAULT_RELEVANCE
    fluency: Slider = DEFAULT_FLUENCY
    seed: Annotated[int, Field(ge=0, lt=2**62)] = Field(default_factory=lambda: secrets.randbelow(2**31))
    """The seed for the first draft. It goes up by one for each later draft, and is the same for all systems."""


@dataclass(frozen=True)
class _Draft:
    item: str
    original: str
    attribute: str
    """The attribute for blanks that have none of their own."""
    aims: list[str]
    """The attributes that its blanks are steered to."""
    origin: dict[str, str]


@dataclass(frozen=True)
class _Fill:
    """One request, and the outputs that its columns give."""

    request: FillRequest
    rewrite: bool
    steered: list[Output]
    unmodified: list[Output]


class Batch:
    """The fills that a study needs. The constructor checks everything that can be checked without a model."""

    def __init__(self, data: bytes, file: str, recipe: Recipe, plan: Plan, choice: ColumnChoice | None = None) -> None:
        self._recipe, self._keep_design = recipe, plan.design == "keep"
        self._outputs: dict[tuple[str, str], Output] = {}
        self._left_out: dict[str, str] = {}
        self._fills: dict[tuple[str, str, object], dict[str, _Fill]] = defaultdict(dict)
        systems = list(dict.fromkeys(parse_system(check_name(asked, "A system")) for asked in recipe.systems))
        records = _read(data, file, _COLUMNS + _KEEP_COLUMNS * self._keep_design, choice)
        check_limit(len(records) * len(systems), limits.OUTPUTS, "outputs")
        must_agree = _shows_attribute(plan) and any(system.steered for system in systems)
        for index, record in enumerate(records):
            item = name_cell(file, record, "item") if record.cells.get("item") else str(index + 1)
            cells = {column: text_cell(file, record, column, required=column == "draft") for column in record.cells}
            try:
                draft = _draft(item, cells, recipe.attribute)
                if (item, str(systems[0])) in self._outputs:
                    raise InkfillError(f"an earlier draft is also item {item}. Give each its own.")
                if must_agree:
                    _check_one_label(draft.aims)
                for system in systems:
                    self._add(system, draft, recipe.seed + index)
            except InkfillError as error:
                raise BadRow(file, record.line, str(error)) from None
        prepare(plan, self.outputs)

    def __len__(self) -> int:
        return sum(map(len, self._fills.values()))

    @property
    def outputs(self) -> list[Output]:
        """Returns the outputs. Their texts are complete only after `run` has finished.

        An item that one system could not fill is left out for all. The first output's origin says which, and why.
        """
        kept = [output for output in self._outputs.values() if output.item not in self._left_out]
        if not self._left_out:
            return kept
        if not kept:
            raise InkfillError(f"No draft could be filled by every system. {next(iter(self._left_out.values()))}")
        return [replace(kept[0], origin=kept[0].origin | {LEFT_OUT: list(self._left_out.values())}), *kept[1:]]

    def run(self, fill: Write, rewrite: Write) -> Iterator[int]:
        """Yields how many fills are done.

        Each model first fills one draft, so that one which cannot run fails early, and then the rest in one stretch.
        """
        runs = [list(fills.values()) for _, fills in sorted(self._fills.items())]
        for done, each in enumerate([*(run[0] for run in runs), *(later for run in runs for later in run[1:])], 1):
            first = [*each.steered, *each.unmodified][0]
            try:
                if first.item not in self._left_out:
                    self._store(each, (rewrite if each.rewrite else fill)(each.request))
            except Stopped:
                raise
            except InkfillError as error:
                cause = f"{first.system} could not fill item {first.item}: {error}"
                if error.code not in _OF_ONE_DRAFT:
                    raise InkfillError(cause) from None
                self._left_out[first.item] = cause
            yield done

    def _add(self, system: System, draft: _Draft, seed: int) -> None:
        judged = draft.aims[0] if len(draft.aims) == 1 else ""
        output = Output(draft.item, str(system), draft.original, judged, origin=draft.origin)
        self._outputs[output.item, output.system] = output
        if system == ORIGINALS:
            if not output.text:
                raise InkfillError("the system human needs the whole original text, in a column called original.")
            return
        # The keep rate is of what a writer sees first, which is the unmodified candidate where there is no attribute.
        if system.steered and not draft.aims and not self._keep_design:
            raise InkfillError(f"{system} needs an attribute to steer to. Give one, or use {system.unmodified}.")
        if "=" in draft.attribute:
            raise InkfillError("raters judge one label, so write the attribute as NAME:LABEL, without a weight.")
        request = system.request(
            **self._recipe.model_dump(include={"relevance", "fluency"}),
            **{field: draft.origin[field] for field in ("draft", *_OF_REQUESTS) if field in draft.origin},
            attributes=[attribute] if (attribute := judged or draft.attribute) else [],
            seed=seed,
        )
        fills = self._fills[system.model, request.method, system.settings]
        shared = fills.setdefault(output.item, _Fill(request, draft.origin.get("task") == "rewrite", [], []))
        (shared.steered if system.steered and draft.aims else shared.unmodified).append(output)

    def _store(self, each: _Fill, result: FillResult) -> None:
        made = result.model_dump(mode="json", include={"seed", "settings", "versions", "notes"})
        for outputs, column in ((each.steered, result.steered), (each.unmodified, result.unmodified)):
            for output in outputs:
                if not column:
                    raise InkfillError("it gave no candidate.", "nothing-fits")
                text = column[0].text.strip()
                self._outputs[output.item, output.system] = replace(output, text=text, origin=output.origin | made)


def steered_to(blanks: Sequence[Blank], attribute: str) -> list[str]:
    """Returns the different attributes that these blanks are steered to. A blank's own wins over `attribute`."""
    asked = [each for blank in blanks for each in ((attribute,) if blank.attributes is None else blank.attributes)]
    return distinct(asked)


def distinct(attributes: Sequence[str]) -> list[str]:
    """Drops empty attributes, and those that differ from another only in letter case or in what separates words."""
    return list({_WORD_GAP.sub(" ", each.casefold()): each for each in attributes if each}.values())


def _draft(item: str, cells: dict[str, str], usual_attribute: str) -> _Draft:
    attribute = cells.get("attribute") or usual_attribute
    origin = {column: cells[column] for column in ("draft", *_KEEP_COLUMNS) if cells.get(column)}
    if "goal" in origin:
        origin["goal"] = origin["goal"].lower()
    task = origin.pop("task", "rewrite" if "goal" in origin else "fill").lower()
    if task == "fill":
        check_blanks(cells["draft"], blanks := find_blanks(cells["draft"]))
        return _Draft(item, cells.get("original", ""), attribute, steered_to(blanks, attribute), origin)
    if task != "rewrite":
        raise InkfillError(f"the task is {task[:40]!r}. Make it fill or rewrite.")
    if not (attribute or "goal" in origin or "instruction" in origin):
        raise InkfillError("a rewrite needs an attribute, a goal or an instruction.")
    return _Draft(item, cells.get("original", ""), attribute, [attribute] * bool(attribute), origin | {"task": task})


def _shows_attribute(plan: Plan) -> bool:
    asked = plan.criteria or wording.DEFAULT_CRITERIA[plan.design]
    return plan.design == "keep" or any(wording.question(plan.design, each).criterion == RELEVANCE for each in asked)


def _check_one_label(aims: Sequence[str]) -> None:
    if len(aims) > 1:
        raise InkfillError(
            f"its blanks are steered to {' and '.join(aims[:3])}, but raters judge a text against one attribute. "
            "Give all of its blanks the same one."
        )
    if aims and "=" in aims[0]:
        raise InkfillError("raters judge one label, so write the attribute as NAME:LABEL, without a weight.")


def _read(data: bytes, file: str, optional: Sequence[str], choice: ColumnChoice | None) -> list[Record]:
    if suffix(file) == ".txt":
        lines = enumerate(io.StringIO(decode(gunzip(data, file), file), newline=None), 1)
        records = [Record(number, {"draft": line.strip()}) for number, line in lines if line.strip()]
        for record in records:
            check_characters(record.cells["draft"], file, record.line)
    else:
        records = read_table(data, file, ["draft"], optional, choice)
    if not records:
        raise InkfillError(f"{file} holds no draft.")
    return records
