"""Makes a study's outputs: each system fills each draft once, and the settings are kept with the result."""

import io
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from core.base.errors import InkfillError
from core.base.schema import DEFAULT_FLUENCY, DEFAULT_RELEVANCE, FillRequest, FillResult, Input, Slider
from core.files.tables import BadRow, Record, check_characters, decode, gunzip, read_table, suffix
from core.studies import limits
from core.studies.outputs import name_cell, prepare, text_cell
from core.studies.plan import Line, Plan, check_limit, check_name
from core.studies.records import Output
from core.studies.systems import ORIGINALS, System, parse_system
from core.text.draft import check_blanks, find_blanks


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
class _Fill:
    """One request, and the outputs that its columns give."""

    request: FillRequest
    steered: list[Output]
    unmodified: list[Output]


class Batch:
    """The fills that a study needs. The constructor checks everything that can be checked without a model."""

    def __init__(self, data: bytes, file: str, recipe: Recipe, plan: Plan) -> None:
        self._outputs: dict[tuple[str, str], Output] = {}
        self._fills: dict[tuple[str, str, object], dict[str, _Fill]] = defaultdict(dict)
        systems = list(dict.fromkeys(parse_system(check_name(asked, "A system")) for asked in recipe.systems))
        records = _read(data, file)
        check_limit(len(records) * len(systems), limits.OUTPUTS, "outputs")
        for index, record in enumerate(records):
            item = name_cell(file, record, "item") if record.cells.get("item") else str(index + 1)
            draft, original = text_cell(file, record, "draft", required=True), text_cell(file, record, "original")
            attribute = text_cell(file, record, "attribute") or recipe.attribute
            try:
                check_blanks(draft, find_blanks(draft))
                if (item, str(systems[0])) in self._outputs:
                    raise InkfillError(f"an earlier draft is also item {item}. Give each its own.")
                for system in systems:
                    output = Output(item, str(system), original, attribute, origin={"draft": draft})
                    self._add(system, output, recipe, index)
            except InkfillError as error:
                raise BadRow(file, record.line, str(error)) from None
        prepare(plan, self.outputs)

    def __len__(self) -> int:
        return sum(map(len, self._fills.values()))

    @property
    def outputs(self) -> list[Output]:
        """Returns the outputs. Their texts are complete only after `run` has finished."""
        return list(self._outputs.values())

    def run(self, fill: Callable[[FillRequest], FillResult]) -> Iterator[int]:
        """Yields how many fills are done.

        Each model first fills one draft, so that one which cannot run fails early, and then the rest in one stretch.
        """
        runs = [list(fills.values()) for _, fills in sorted(self._fills.items())]
        for done, each in enumerate([*(run[0] for run in runs), *(later for run in runs for later in run[1:])], 1):
            first = [*each.steered, *each.unmodified][0]
            try:
                self._keep(each, fill(each.request))
            except InkfillError as error:
                raise InkfillError(f"{first.system} could not fill item {first.item}: {error}") from None
            yield done

    def _add(self, system: System, output: Output, recipe: Recipe, index: int) -> None:
        self._outputs[output.item, output.system] = output
        if system == ORIGINALS:
            if not output.text:
                raise InkfillError("the system human needs the whole original text, in a column called original.")
            return
        if system.steered and not output.attribute:
            raise InkfillError(f"{system} needs an attribute to steer to. Give one, or use {system.unmodified}.")
        if "=" in output.attribute:
            raise InkfillError("raters judge one label, so write the attribute as NAME:LABEL, without a weight.")
        request = system.request(
            **recipe.model_dump(include={"relevance", "fluency"}),
            draft=output.origin["draft"],
            attributes=[output.attribute] if output.attribute else [],
            seed=recipe.seed + index,
        )
        fills = self._fills[system.model, request.method, system.settings]
        shared = fills.setdefault(output.item, _Fill(request, [], []))
        (shared.steered if system.steered else shared.unmodified).append(output)

    def _keep(self, each: _Fill, result: FillResult) -> None:
        origin = result.model_dump(mode="json", include={"draft", "seed", "settings", "versions", "notes"})
        for outputs, column in ((each.steered, result.steered), (each.unmodified, result.unmodified)):
            for output in outputs:
                if not column:
                    raise InkfillError("no blank of it has an attribute to steer to.")
                self._outputs[output.item, output.system] = replace(output, text=column[0].text.strip(), origin=origin)


def _read(data: bytes, file: str) -> list[Record]:
    if suffix(file) == ".txt":
        lines = enumerate(io.StringIO(decode(gunzip(data, file), file), newline=None), 1)
        records = [Record(number, {"draft": line.strip()}) for number, line in lines if line.strip()]
        for record in records:
            check_characters(record.cells["draft"], file, record.line)
    else:
        records = read_table(data, file, ["draft"], ["item", "attribute", "original"])
    if not records:
        raise InkfillError(f"{file} holds no draft.")
    return records
