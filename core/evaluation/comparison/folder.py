"""An evaluation's folder. A kill at any moment leaves it fit to resume.

Each output is a line added to the journal, where a torn line is ignored. Every other file is renamed into place. The
journal only grows, so a command can ask for more or fewer fills than the last one did, and loses none.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from core.base.atomic import replacing
from core.base.errors import InkfillError
from core.evaluation.comparison.tasks import WORDS

RESULTS, OUTPUTS, REPORT = "results.json", "outputs.jsonl", "report.html"
SETTINGS, JOURNAL = "settings.json", "progress.jsonl"
_EXTENT = ("systems", "sweeps", "limit")
"""These settings choose which fills are made, but do not change any fill."""
_VERSIONS = ("models", "discriminators")
"""These settings map names to versions. The folder records every one that has been used in it."""


class SystemOutput(BaseModel):
    system: str
    item: int
    draft: str
    text: str | None = None
    fills: list[str] = []
    seconds: float | None = None
    notes: list[str] = []
    error: str | None = None


Key = tuple[str, int, str]
"""The system, the item and the draft. Two mask rates that give one draft share an output."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Refuses a folder whose fills these settings would not give. Returns the settings that it should then hold."""
        with self._access():
            if not (self.path / SETTINGS).exists():
                if found := [name for name in (RESULTS, OUTPUTS, REPORT, JOURNAL) if (self.path / name).exists()]:
                    raise InkfillError(f"{self.path} already holds {found[0]}. Choose another --out.")
                return settings
            try:
                stored = dict(json.loads((self.path / SETTINGS).read_bytes()))
                known = {kind: dict(stored.get(kind, {})) for kind in _VERSIONS}
            except (ValueError, TypeError):
                raise InkfillError(f"{self.path / SETTINGS} is not an evaluation's. Choose another --out.") from None
        stored.setdefault("task", WORDS)  # Folders from older versions do not record a task.
        changed = [name for name in settings if name not in _EXTENT + _VERSIONS and stored.get(name) != settings[name]]
        for kind, versions in known.items():
            asked = settings.get(kind, {})
            changed += [f"{kind}: {name}" for name in asked if versions.get(name, asked[name]) != asked[name]]
        if changed:
            raise InkfillError(
                f"{self.path} was made with other settings ({', '.join(changed)}), which its {SETTINGS} gives. "
                "Repeat those to resume, or choose another --out."
            )
        return settings | {kind: versions | settings.get(kind, {}) for kind, versions in known.items()}

    def begin(self, settings: dict[str, Any]) -> dict[Key, SystemOutput]:
        """The outputs so far. Failures are left out, so that they are tried again."""
        self.write(SETTINGS, json.dumps(self.check(settings), indent=2))
        outputs = {}
        with self._access(), (self.path / JOURNAL).open("a+b") as journal:
            journal.seek(0)
            line = b"\n"
            for line in journal:
                with suppress(ValidationError):
                    if (output := SystemOutput.model_validate_json(line)).error is None:
                        outputs[output.system, output.item, output.draft] = output
            if not line.endswith(b"\n"):
                journal.write(b"\n")
        return outputs

    def add(self, output: SystemOutput) -> None:
        with self._access(), (self.path / JOURNAL).open("a", encoding="ascii") as journal:
            journal.write(json.dumps(output.model_dump()) + "\n")

    def write(self, name: str, text: str) -> None:
        with self._access(), replacing(self.path / name) as partial:
            self.path.mkdir(parents=True, exist_ok=True)
            with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
                print(text, file=file, flush=True)
                os.fsync(file.fileno())

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InkfillError(f"Could not use the folder {self.path}: {error.strerror}.") from None
