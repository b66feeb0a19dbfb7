"""Proposes fills with a model that steps token by token: the sampler draws, the form restrains, the prior pushes."""

from collections.abc import Hashable, Sequence
from functools import partial
from threading import Event
from typing import NamedTuple

import numpy as np

from core.decoding import sampler
from core.decoding.forced import Forced
from core.decoding.form import Form
from core.decoding.prior import push_tokens
from core.decoding.proposer import Ask, Fit, Lead, Proposal
from core.decoding.rules import FillRules
from core.decoding.sampler import Beam, Search, Start
from core.decoding.windows import Window
from core.infillers.profile import Profile
from core.infillers.protocol import Infiller
from core.text.english import content_words
from core.text.template import Example

_LATER_LEAD = 0.7  # how much less often each further lead is built on, in nats
_LIKENESS_PUSH = 9.0
_UNRELATED = 0.15  # the cosine of two words that have nothing to do with each other
_TOKENS_A_FILL = {"word": 30, "phrase": 30, "sentence": 40, "paragraph": 120}
"""A column's budget for a blank, over all its attempts, for each fill that is drawn. Ordinary blanks need less."""


class Trace(NamedTuple):
    """A whole fill's tokens, and the search that drew them."""

    search: Search
    beam: Beam


class SamplingProposer:
    def __init__(self, infiller: Infiller, profile: Profile) -> None:
        self.infiller, self.profile = infiller, profile
        self.version, self.runtime = infiller.version, infiller.runtime
        self.normalise = infiller.vocabulary.normalise

    def propose(self, asks: Sequence[Ask], stop: Event | None = None) -> list[list[Proposal]]:
        searches = [self._search(ask) for ask in asks]
        sampler.run(searches, stop)
        for ask, search in zip(asks, searches, strict=True):
            ask.memo[_account(ask)] = ask.memo.get(_account(ask), 0) + search.spent
        return [proposals_of(search) for search in searches]

    def weigh(self, ask: Ask, texts: Sequence[str], stop: Event | None = None) -> list[Proposal]:
        starts = [self._start(ask, lead, 0.0, None) for lead in ask.leads]
        search = Forced(starts, texts, self.infiller.vocabulary, self.profile.temperatures[ask.blank.kind])
        sampler.run([search], stop)
        return proposals_of(search)

    def score(self, window: Window, fills: Sequence[str]) -> Fit:
        parts = []  # keywords are part of the template, so a fill is scored as the slots around them
        for blank, fill in zip(window.blanks, fills, strict=False):
            rest = fill if blank.asks else fill + blank.stop
            for keyword in blank.keywords:
                part, _, rest = rest.partition(keyword)
                parts.append(part.rstrip())
            parts.append(rest)
        template = window.template
        unfilled = [""] * (len(template.roles) - len(parts))
        slots = self.infiller.log_probabilities(Example(template, (*parts, *unfilled)))[: len(parts)]
        return Fit(sum(map(sum, slots)), sum(map(len, slots)), slots[-1][-1])

    def _search(self, ask: Ask) -> Search:
        blank, effort = ask.blank, ask.effort
        near = self.infiller.nearness(content_words(blank.like)) if blank.like else None
        starts = [self._start(ask, lead, -_LATER_LEAD * rank, near) for rank, lead in enumerate(ask.leads)]
        pieces, temperature = self.infiller.vocabulary.pieces, self.profile.temperatures[blank.kind]
        budget = effort.count * _TOKENS_A_FILL[blank.kind] - ask.memo.get(_account(ask), 0)
        return Search(starts, effort.count, pieces, temperature, effort.random, effort.hurry, budget)

    def _start(self, ask: Ask, lead: Lead, log_weight: float, near: np.ndarray | None) -> Start:
        if isinstance(lead.trace, Trace):
            steps, move = lead.trace.search.starts[lead.trace.beam.start].steps, lead.trace.beam.move
        else:
            template = lead.window.template
            steps = ask.memo[template] = ask.memo.get(template) or self.infiller.begin(template)
            move = steps.first
        before, after = lead.sides
        form = Form(
            FillRules(ask.blank, before, after, ask.avoid, self.profile, self.normalise), self.infiller.vocabulary
        )
        return Start(steps, move, form, partial(self._bias, ask, before, near), log_weight)

    def _bias(
        self,
        ask: Ask,
        before: str,
        near: np.ndarray | None,
        beam: Beam,
        tokens: np.ndarray,
        log_probabilities: np.ndarray,
    ) -> np.ndarray:
        target, bias = ask.blank.target, np.zeros(len(tokens))
        if target:
            bias += push_tokens(target, ask.effort, self.infiller.vocabulary, before, beam, tokens, log_probabilities)
        if near is not None:
            bias += _LIKENESS_PUSH * np.clip(near[tokens] - _UNRELATED, 0, 0.4)
        return bias


def _account(ask: Ask) -> Hashable:
    """The key in the memo under which one column's tokens for one blank are counted."""
    return tuple((lead.window, lead.fills) for lead in ask.leads)


def proposals_of(search: Search) -> list[Proposal]:
    return [
        Proposal(
            beam.start,
            search.starts[beam.start].form.rules.finish(beam.text),
            Fit(beam.log_probability, beam.length, beam.last_log_probability),
            Trace(search, beam),
        )
        for beam in search.whole
    ]
