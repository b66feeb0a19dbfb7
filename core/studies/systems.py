"""How studies and evaluations name what wrote a text: `MODEL[:METHOD][@SETTING=VALUE]...`, or `human`."""

import re
from dataclasses import dataclass, replace
from os.path import isdir
from typing import Any, get_args

from core.base.errors import InkfillError
from core.base.schema import FillRequest, validate

HUMAN = "human"
UNMODIFIED = "unmodified"
GRADIENT = "gradient"
DEFAULT_METHOD: str = FillRequest.model_fields["method"].default
METHODS = (*get_args(FillRequest.model_fields["method"].annotation), UNMODIFIED)
SLIDERS = ("relevance", "fluency")
DECODING = ("candidates", "beams")
GRADIENT_SETTINGS = ("alpha", "gamma", "kl", "delta", "iterations")
_SETTINGS = (*DECODING, *SLIDERS, *GRADIENT_SETTINGS)

_SETTING = re.compile(r"@([^@=/\\]*)=([^@/\\]*)$")


@dataclass(frozen=True)
class System:
    model: str
    method: str
    """The steering method. It is empty for the system `human`."""
    settings: tuple[tuple[str, float], ...] = ()

    def __str__(self) -> str:
        settings = "".join(f"@{name}={value:.12g}" for name, value in self.settings)
        return f"{self.model}:{self.method}{settings}" if self.method else HUMAN

    @property
    def steered(self) -> bool:
        return self.method not in ("", UNMODIFIED)

    @property
    def unmodified(self) -> "System":
        return System(self.model, UNMODIFIED, tuple(pair for pair in self.settings if pair[0] in DECODING))

    def takes(self, setting: str) -> bool:
        if setting in DECODING:
            return bool(self.method)
        return self.method == GRADIENT if setting in GRADIENT_SETTINGS else self.steered

    def changed(self, settings: dict[str, float]) -> "System":
        """Returns a copy with these settings.

        They are kept in a fixed order, so that a system always has the same name.
        """
        merged = dict(self.settings) | settings
        ordered = tuple((name, merged[name]) for name in _SETTINGS if name in merged)
        system = replace(self, settings=ordered)
        for name in settings:
            if not self.takes(name):
                needed = "a model" if name in DECODING else "a steered system"
                needed = "the method gradient" if name in GRADIENT_SETTINGS else needed
                raise InkfillError(f"In the system {system}, {name} is a setting of {needed}.")
        try:
            system.request(draft="")
        except InkfillError as error:
            raise InkfillError(f"In the system {system}, {error}") from None
        return system

    def request(self, **fields: Any) -> FillRequest:
        """Builds a request from `fields` and the system's own settings, which take precedence."""
        fields |= {name: value for name, value in self.settings if name not in GRADIENT_SETTINGS}
        if gradient := {name: value for name, value in self.settings if name in GRADIENT_SETTINGS}:
            fields[GRADIENT] = gradient
        method = self.method if self.steered else DEFAULT_METHOD
        return validate(FillRequest, fields | {"model": self.model, "method": method})


ORIGINALS = System(HUMAN, "")


def parse_system(asked: str, usual_method: str = DEFAULT_METHOD) -> System:
    """Parses a system's name. The method and settings are checked here, and the engine checks the model later."""
    rest = asked.strip()
    if rest.lower() == HUMAN:
        return ORIGINALS
    settings: dict[str, float] = {}
    while found := _SETTING.search(rest):
        settings.setdefault(setting_name(found[1]), number(found[2], asked))
        rest = rest[: found.start()]
    model, colon, method = rest.rpartition(":")
    # A colon may belong to the model, as in lm:OWNER/NAME, lm:FOLDER and C:\models\mine.
    if not colon or "/" in method or "\\" in method or (method.lower() not in METHODS and isdir(method)):
        model, method = rest, usual_method
    system = System(model.strip(), method.strip().lower() or usual_method)
    if system.method not in METHODS:
        raise InkfillError(
            f"In the system {asked}, method {method!r} is unknown. The methods are: {', '.join(METHODS)}. "
            "If it is a model's folder, check its path."
        )
    return system.changed(settings)


def setting_name(typed: str) -> str:
    name = typed.strip().lower()
    name = "kl" if name == "lambda" else name
    if name not in _SETTINGS:
        raise InkfillError(f"There is no setting called {typed!r}. The settings are: {', '.join(_SETTINGS)}.")
    return name


def number(typed: str, within: str) -> float:
    try:
        return float(typed)
    except ValueError:
        raise InkfillError(f"In {within}, {typed!r} is not a number.") from None
