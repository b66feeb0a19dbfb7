"""The one interface between the engine and a model: it is asked for finished fills of a blank.

That is all a model must do. Scoring given fills is optional (`Scorer`). Stepping token by token and gradients are
optional too, and belong to the models behind `SamplingProposer` (see `core/infillers/protocol.py`).
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from core.decoding.rules import FillRules
from core.decoding.windows import OpenBlank, Window
from core.infillers.profile import Profile

Memo = dict[Hashable, Any]
"""Where a proposer may keep work for later asks about the same blanks. It is dropped once they are filled."""


class Fit(NamedTuple):
    """How likely the unsteered model finds some fills."""

    log_probability: float = 0.0
    tokens: int = 0
    """How many tokens that is the sum over, with the marker that ends each fill."""
    join: float = 0.0
    """The log-probability that the last fill ends where it does, and leads into the text after it."""


@dataclass(frozen=True)
class Lead:
    """What a fill comes after: a window, with the fills that one candidate has for its earlier blanks."""

    window: Window
    fills: tuple[str, ...] = ()
    trace: object = None
    """The `trace` of the proposal that gave the last of those fills."""

    @property
    def blank(self) -> OpenBlank:
        return self.window.blanks[len(self.fills)]

    @property
    def sides(self) -> tuple[str, str]:
        """The window's text before the blank, and after it."""
        return self.window.around(len(self.fills), self.fills)


@dataclass(frozen=True)
class Effort:
    """How many fills to draw, and how hard to push them towards the blank's target."""

    count: int
    random: np.random.Generator | None = None
    """The source of all chance. Without one, the likeliest fills are wanted."""
    push: float = 0.0
    """The nats added to a word for each unit of its score for the target."""
    tolerance: float = 0.0
    """How many nats below the model's first choice a token may be and still be pushed."""
    hurry: bool = False
    """Whether fills must end as soon as they can, because none ended in time before."""
    cling: float = 0.0
    """In a rewrite, the nats added to each of the writer's own words that it does not have yet."""
    likeliest: int | None = None
    """If set, only this many of the fills that are drawn are wanted: those that the model finds likeliest."""


@dataclass(frozen=True)
class Ask:
    """One column's request for fills of one blank."""

    leads: tuple[Lead, ...]
    """Best first. Each fill follows one of them."""
    effort: Effort
    avoid: tuple[str, ...] = ()
    memo: Memo = field(default_factory=dict, compare=False, repr=False)

    @property
    def blank(self) -> OpenBlank:
        return self.leads[0].blank

    def rules(self, lead: Lead, profile: Profile) -> FillRules:
        return FillRules(self.blank, *lead.sides, self.avoid, profile)


@dataclass(frozen=True)
class Proposal:
    lead: int
    """The place of the lead that it follows, among those of the ask."""
    text: str
    """The fill as it goes into the draft. It keeps the `FillRules`."""
    fit: Fit | None = None
    """None from a model that gives only text."""
    trace: object = field(default=None, compare=False, repr=False)
    """Whatever the proposer needs to go on from this fill. Nothing else looks inside it but gradient steering."""
    closeness: float | None = None
    """From the thesaurus: the log-odds that a writer would use it for the blank's old words. It stands in for fit."""
    prompted: float = 0.0
    """From a model that follows a prompt: the fill's log-probability as the answer to it."""
    bridge: float = 0.0
    """How many nats likelier the words after the blank are with this fill than with nothing in its place."""
    heed: float = 0.0
    """How many nats likelier an instruction or a typed tone has made the fill."""


class Proposer(Protocol):
    profile: Profile
    version: str
    runtime: str
    """What executes it: the library, the device and the precision."""

    def propose(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[Proposal]]:
        """The fills for each ask. The asks are for the same blank, so they can share work."""


@runtime_checkable
class Scorer(Protocol):
    def score(self, window: Window, fills: Sequence[str]) -> Fit:
        """How likely the model finds these fills of the window's first blanks."""


@runtime_checkable
class Weigher(Proposer, Protocol):
    def weigh(self, ask: Ask, texts: Sequence[str], stop: Event | None = None) -> list[Proposal]:
        """Each text as a proposal after each lead, with its fit, unless it breaks a rule. The blank has no keywords."""


@runtime_checkable
class AheadReader(Protocol):
    """A model that is slow to read, and remembers what it has read."""

    def unread(self, window: Window) -> int:
        """How many tokens of the window's earlier text it has yet to read."""

    def read_ahead(self, window: Window, most: int, stop: Event | None = None) -> None:
        """Reads up to `most` of those tokens, and what the window has before its blank."""


@runtime_checkable
class Speller(Protocol):
    def normalise(self, text: str) -> str:
        """The text as the model reads and writes it, where that loses accents or kinds of quotation mark."""
