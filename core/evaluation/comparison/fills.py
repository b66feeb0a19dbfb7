"""Has each system fill each masked text once, and keeps every output as it comes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from core.base.errors import InkfillError, Stopped
from core.base.schema import FillResult
from core.engine.engine import Engine
from core.evaluation.comparison.design import Design, Trial
from core.evaluation.comparison.folder import Folder, Key, SystemOutput
from core.evaluation.comparison.items import Item
from core.studies.systems import ORIGINALS, System
from core.text.draft import find_blanks, splice

Tell = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done, and how much there is."""

_OPEN = "□"  # A single token that matches nothing, like the placeholder with which Zhu et al. score a template.
_AWAY = -0.5  # Steer away from "very-negative" when the target is "negative", since the judge counts it as wrong.


class Filler:
    def __init__(self, engine: Engine, design: Design, items: Sequence[Item], labels: Sequence[str], seed: int) -> None:
        self._engine, self._design, self._items, self._labels, self._seed = engine, design, items, labels, seed

    def probe(self) -> dict[str, Any]:
        """The versions of what writes and steers. A system that cannot run at all fails here, at the start."""
        versions: dict[str, Any] = {"models": {}, "discriminators": {}}
        kinds = dict.fromkeys(System(trial.system.model, trial.system.method) for trial in self._design.table)
        for system in (kind for kind in kinds if kind.method):
            try:
                found = self._fill(system, self._items[0], self._design.task.probe).versions
            except InkfillError as error:
                raise InkfillError(f"{system} cannot run: {error}") from None
            versions["models"][system.model] = {"weights": found.get("model"), "runtime": found.get("runtime")}
            versions["discriminators"] |= found.get("discriminators", {})
        return versions

    def run(self, folder: Folder, made: dict[Key, SystemOutput], tell: Tell) -> dict[Trial, list[SystemOutput]]:
        """Each trial's outputs, in the items' order. Those that are not in `made` are filled, a model at a time."""
        trials = [trial for trial in self._design.trials if trial.system.method]
        waiting: dict[System, dict[tuple[int, str], dict[System, None]]] = defaultdict(lambda: defaultdict(dict))
        for index, item in enumerate(self._items):
            for trial in trials:
                if (key := _key(trial, item)) not in made:
                    waiting[trial.system.unmodified][index, key[2]][trial.system] = None
        done = len(made.keys() & {_key(trial, item) for trial in trials for item in self._items})
        total = done + sum(len(systems) for drafts in waiting.values() for systems in drafts.values())
        tell("Filling", done, total)
        for unmodified, drafts in waiting.items():
            for (index, draft), systems in drafts.items():
                # A steered request writes both columns. Filling the unmodified one first puts it in the engine's cache,
                # so each steered time covers only its own column, whatever else is in the run.
                item = self._items[index]
                plain = self._output(unmodified, item, draft)
                for system in systems:
                    output = plain if system == unmodified else self._output(system, item, draft)
                    folder.add(output)
                    made[output.system, item.number, draft] = output
                    tell("Filling", done := done + 1, total)
        outputs = {trial: [made[_key(trial, item)] for item in self._items] for trial in trials}
        given = [trial for trial in self._design.trials if not trial.system.method]
        return outputs | {trial: [_given(trial, item) for item in self._items] for trial in given}

    def _fill(self, system: System, item: Item, draft: str) -> FillResult:
        name, stronger = self._design.attribute, f"very-{item.target}"
        aims = [item.target, f"{stronger}={_AWAY}"] if stronger in self._labels else [item.target]
        attributes = [f"{name}:{aim}" for aim in aims] if system.steered else []
        return self._engine.fill(system.request(draft=draft, attributes=attributes, seed=self._seed + item.number))

    def _output(self, system: System, item: Item, draft: str) -> SystemOutput:
        output = SystemOutput(system=str(system), item=item.number, draft=draft)
        try:
            result = self._fill(system, item, draft)
            best = (result.steered if system.steered else result.unmodified)[0]
        except Stopped:
            raise
        except Exception as error:  # such as a GPU out of memory on one long text
            output.error = str(error) if isinstance(error, InkfillError) else f"{type(error).__name__}: {error}"
        else:
            output.text, output.fills, output.seconds, output.notes = (
                best.text,
                best.fills,
                result.seconds,
                result.notes,
            )
        return output


def _key(trial: Trial, item: Item) -> Key:
    return str(trial.system), item.number, item.masks[trial.mask_rate].draft


def _given(trial: Trial, item: Item) -> SystemOutput:
    """The original, or the bare template."""
    mask = item.masks[trial.mask_rate]
    fills = mask.answers if trial.system == ORIGINALS else [_OPEN] * len(mask.answers)
    text = splice(mask.draft, [(blank.start, blank.end) for blank in find_blanks(mask.draft)], fills)
    return SystemOutput(system=str(trial.system), item=item.number, draft=mask.draft, text=text, fills=fills)
