"""Guided steering (A-TIP's Eq. 3, without gradients): ask for fills that are pushed to the target, then rank them.

A window is filled one blank at a time, and each blank's fills are ranked by themselves, so that one blank cannot
carry the attribute while another opposes it. The unmodified column is the same code with relevance 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from threading import Event
from zlib import crc32

import numpy as np

from core.attributes.reader import Reader
from core.base.schema import Token
from core.decoding.proposer import Ask, Effort, Lead, Memo, Proposal, Proposer, Scorer
from core.decoding.windows import OpenBlank, Window
from core.steering.cue import with_cue
from core.steering.fitted_ranking import FittedRanker
from core.steering.ranking import Ranker, WindowCandidate, choose
from core.steering.sliders import Sliders
from core.steering.thesaurus import CLOSE, Thesaurus, is_lookup
from core.text.meaning import Entailment

ALTERNATIVES = 8
_HARDER = 1.8
_VARIETY = 2.0  # log-odds: what a prompted model's fill pays for having all the words of a better one
_REWRITES, _STEERED_REWRITES = 6, 10  # drawn for a column. It is harder to move the tone and keep the facts.
_MEASURED_SENTENCES = 5  # of a prompted model's draws. The less likely ones cost as much, and are seldom ranked first.


class NoFill(Exception):
    def __init__(self, blank: OpenBlank) -> None:
        self.blank = blank


@dataclass(frozen=True)
class WindowRequest:
    """One column's work on one window. It holds all that decides the result, so it is also the cache's key."""

    model: str
    """The proposer's version."""
    windows: tuple[Window, ...]
    """One, or one for each candidate where the window goes on with a sentence that they began differently."""
    sliders: Sliders
    candidates: int
    avoid: tuple[str, ...]
    seed: int
    beams: int | None = None


@dataclass
class WindowResult:
    candidates: list[WindowCandidate]
    """Best first."""
    alternatives: list[list[str]] = field(default_factory=list)
    """For each blank, the fills to offer by themselves."""
    tokens: dict[tuple[int, tuple[str, ...]], list[Token]] = field(default_factory=dict)
    """From gradient steering. Maps a candidate's window and its fills so far to the tokens of the latest fill."""
    far: list[OpenBlank] = field(default_factory=list)
    """The blanks for whose old words the thesaurus found nothing close."""
    poor: list[OpenBlank] = field(default_factory=list)
    """The blanks that got no fill that a writer is likely to keep."""


def fill_windows(
    requests: Sequence[WindowRequest],
    proposer: Proposer,
    reader: Reader | None,
    stop: Event | None,
    thesaurus: Thesaurus | None = None,
    entailment: Entailment | None = None,
) -> list[WindowResult]:
    """Fills the same blanks for each request, in shared batches. `reader` is needed if any blank is steered."""
    memo: Memo = {}
    columns = [WindowColumn(request, proposer, reader, stop, memo, thesaurus, entailment) for request in requests]
    for _ in range(requests[0].windows[0].size):
        asks = [column.ask() for column in columns]
        twins = [column.unsteered_twin() for column in columns]
        drawn = iter((thesaurus or proposer).propose([*asks, *filter(None, twins)], stop))
        for column, ask, twin, proposals in zip(columns, asks, twins, list(islice(drawn, len(asks))), strict=True):
            column.settle(column.rank(ask, proposals, next(drawn) if twin else ()))
    return [column.finish() for column in columns]


class WindowColumn:
    """One column's candidates for a window, as they grow by a blank at a time."""

    def __init__(
        self,
        request: WindowRequest,
        proposer: Proposer,
        reader: Reader | None,
        stop: Event | None,
        memo: Memo,
        thesaurus: Thesaurus | None = None,
        entailment: Entailment | None = None,
    ) -> None:
        self._memo, self._propose, self._entailment = memo, (thesaurus or proposer).propose, entailment
        self._request, self._proposer, self._reader, self._stop = request, proposer, reader, stop
        self._prompted = proposer.profile.prompted  # such a model is slow to draw from, and its prompt is its cue
        cued = request.sliders.demand and not self._prompted
        self._windows = tuple(map(with_cue, request.windows)) if cued else request.windows
        self.result = WindowResult([WindowCandidate(window) for window in range(len(request.windows))])

    def ask(self, attempt: int = 0, force: float = 1.0, hurry: bool = False) -> Ask:
        """What to ask the proposer for the next blank. `force` multiplies the push."""
        request, position = self._request, len(self.result.alternatives)
        blank, random = self._windows[0].blanks[position], None
        if request.beams:  # with no chance to change its result, a further attempt must look wider
            count = max(request.beams, request.candidates) * max(1, attempt)
        elif blank.corrects:  # a correction should owe nothing to chance
            count = request.candidates
        else:
            rewrites = _STEERED_REWRITES if blank.steered else _REWRITES
            usual = rewrites if blank.rewrite else self._proposer.profile.samples[blank.kind]
            count = max(usual, request.candidates + (1 if self._prompted else request.candidates))
            if blank.kind == "phrase" and (blank.min_words or 0) > 1:  # most draws are then short fills, dragged out
                count *= 2
            # The text around the blank is part of the seed, or every draft would draw the same lucky words.
            nearby = crc32(self._windows[0].texts[position][-40:].encode())
            random = np.random.default_rng([request.seed, blank.index, attempt, nearby])
        sliders = request.sliders
        cling = sliders.cling / force * blank.retones
        # The likeliest fills are those that heed a wish least, so a blank with one keeps all its draws.
        thinned = self._prompted and blank.kind == "sentence" and not (blank.rewrite or blank.wishful or request.beams)
        likeliest = max(_MEASURED_SENTENCES, request.candidates) if thinned else None
        effort = Effort(count, random, sliders.push * force, sliders.tolerance * force, hurry, cling, likeliest)
        leads = tuple(Lead(self._windows[each.window], each.fills, each.trace) for each in self.result.candidates)
        return Ask(leads, effort, request.avoid, self._memo)

    def unsteered_twin(self) -> Ask | None:
        """The unmodified column's ask, whose fills a prompted model's steered column may take if they are on target.

        Good fills are scarce, and this doubles the choice. It costs nothing beside that column, whose work it shares.
        """
        ask = self.ask()
        if not (self._prompted and self._reader and ask.blank.target) or ask.blank.like:
            return None
        windows = [replace(each, blanks=tuple(blank.unsteered for blank in each.blanks)) for each in self._windows]
        leads = tuple(Lead(windows[each.window], each.fills) for each in self.result.candidates)
        return replace(ask, leads=leads, effort=replace(ask.effort, push=0.0, tolerance=Sliders().tolerance))

    def rank(
        self, ask: Ask, proposals: Sequence[Proposal], unsteered: Sequence[Proposal] = ()
    ) -> list[WindowCandidate]:
        """Ranks the fills that an ask brought. If they are too few or miss the target, it asks for more."""
        request, parents = self._request, self.result.candidates
        if self._prompted and not is_lookup(ask.blank):
            ranker: Ranker | FittedRanker = FittedRanker(
                ask.leads, parents, request.sliders, self._reader, unsteered, self._entailment
            )
        else:
            sides = [lead.sides for lead in ask.leads]
            ranker = Ranker(ask.blank, parents, sides, request.sliders, self._proposer.profile, self._reader)

        def again(attempt: int, force: float = 1.0, hurry: bool = False) -> None:
            further = self.ask(attempt, force, hurry)
            ranker.add(self._propose([further], self._stop)[0], further.effort.random)

        ranker.add(proposals, ask.effort.random)
        if max((each.closeness for each in proposals if each.closeness is not None), default=CLOSE) < CLOSE:
            self.result.far.append(ask.blank)
        if ranker.off_target:
            again(1, force=_HARDER)
        for attempt in (2, 3):
            if len(ranker.ranked) < (1 if self._prompted else request.candidates):
                again(attempt, hurry=attempt == 3 or not ranker.ranked)
        if not ranker.ranked:
            raise NoFill(ask.blank)
        if isinstance(ranker, FittedRanker) and ranker.poor:
            self.result.poor.append(ask.blank)
        return ranker.ranked

    def settle(self, ranked: Sequence[WindowCandidate], spare: Sequence[WindowCandidate] = ()) -> None:
        """Goes on with the best candidates. The `spare` ones make up the number, and are offered last."""
        wanted, variety = self._request.candidates, _VARIETY if self._prompted else self._request.sliders.variety
        self.result.candidates = chosen = [*choose(ranked, wanted, variety), *spare][:wanted]
        fills = dict.fromkeys(each.fills[-1] for each in [*chosen, *ranked, *spare])
        self.result.alternatives.append(list(fills)[:ALTERNATIVES])

    def finish(self) -> WindowResult:
        """The result, without the proposer's traces, which hold too much memory to be cached."""
        return replace(self.result, candidates=[self._finished(each) for each in self.result.candidates])

    def _finished(self, candidate: WindowCandidate) -> WindowCandidate:
        window, fit = self._request.windows[candidate.window], candidate.fit
        if self._windows[candidate.window] is not window and isinstance(self._proposer, Scorer):
            fit = self._proposer.score(window, candidate.fills)  # fluency is that of the model without the cue
        return replace(candidate, fit=fit, trace=None)
