"""Ranks a prompted model's fills by the log-odds that a writer would keep each.

The weights are in assets/ranking.json, and `inkfill measure fit-ranking` fits them. Like `ranking`, this sees only
text and scores. What a model does not give, such as a server's probabilities, is the same for all its fills.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from core.attributes.reader import Reader
from core.attributes.taste import liking
from core.base.schema import DEFAULT_FLUENCY, DEFAULT_RELEVANCE
from core.decoding.proposer import Fit, Lead, Proposal
from core.steering.evidence import Evidence, features, gather
from core.steering.ranking import WindowCandidate
from core.steering.sliders import Sliders
from core.text.meaning import Entailment

_USUAL = Sliders(DEFAULT_RELEVANCE, DEFAULT_FLUENCY)
_ON_TARGET = 0.6
_TASTE = 3.0  # the scale of the feature `relevance`, in multiples of which a taste is given
_CLOSENESS = 2.0  # what the fluency slider adds to the weight of a rewrite's closeness, from one end to the other
_SMOOTHNESS = 4.0  # the weight of a fill's mean log-probability, for each unit of fluency above the default


@cache
def fitted() -> dict[str, dict[str, float]]:
    """For each task, the weight of each feature, and as `poor` the score below which few fills were kept."""
    return dict(json.loads(files("assets").joinpath("ranking.json").read_bytes()))


class FittedRanker:
    def __init__(
        self,
        leads: Sequence[Lead],
        parents: Sequence[WindowCandidate],
        sliders: Sliders,
        reader: Reader | None,
        unsteered: Sequence[Proposal] = (),
        entailment: Entailment | None = None,
    ) -> None:
        """`parents` are the candidates before this blank, one for each lead.

        Those of the `unsteered` fills that happen to be on target are ranked too.
        """
        self._leads, self._blank, self._parents = leads, leads[0].blank, parents
        self._sliders, self._reader, self._unsteered, self._entailment = sliders, reader, unsteered, entailment
        self._seen: set[tuple[int, str]] = set()
        self._best_relevance = 0.0
        self.ranked: list[WindowCandidate] = []
        self.poor = True
        """Whether no fill so far is likely to be kept."""

    @property
    def off_target(self) -> bool:
        """A second search doubles the wait, so it is made only for a writer who has raised the relevance."""
        insists = self._sliders.relevance > DEFAULT_RELEVANCE
        return bool(self._blank.target) and insists and self._best_relevance < _USUAL.demand

    def add(self, proposals: Sequence[Proposal], random: np.random.Generator | None = None) -> None:
        """Ranks the fills among those added before. Sampling has left enough to chance, so no noise is added."""
        self._add(proposals, -math.inf)
        self._add(self._unsteered, _ON_TARGET)

    def _add(self, proposals: Sequence[Proposal], least_relevance: float) -> None:
        fresh = {(each.lead, each.text): each for each in proposals if (each.lead, each.text) not in self._seen}
        self._seen.update(fresh)
        evidence = gather(self._leads, list(fresh.values()), self._reader, self._entailment)
        for proposal, known, liked in zip(fresh.values(), evidence, self._likings(evidence), strict=True):
            if known.relevance < least_relevance:
                continue
            parent, own = self._parents[proposal.lead], proposal.fit or Fit()
            fit = Fit(parent.fit.log_probability + own.log_probability, parent.fit.tokens + own.tokens, own.join)
            score = parent.score + self._score(known, liked, proposal.fit is not None)
            self.ranked.append(WindowCandidate(parent.window, (*parent.fills, proposal.text), score, fit))
            self._best_relevance = max(self._best_relevance, known.relevance)
        self.ranked.sort(key=lambda each: -each.score)

    def _likings(self, evidence: Sequence[Evidence]) -> list[float]:
        if not (self._reader and evidence):
            return [0.0] * len(evidence)
        relevance = np.array([known.relevance for known in evidence])
        return list(map(float, liking(self._blank.target, [known.fill for known in evidence], relevance, self._reader)))

    def _score(self, known: Evidence, liked: float, measured: bool) -> float:
        blank, weights, values = self._blank, fitted()[known.task], features(known)
        relevance = values.pop("relevance")
        score = sum(weights[name] * value for name, value in values.items())
        self.poor &= measured and known.task != "rewrite" and score < weights["poor"]
        if blank.corrects:  # there is one right answer, and it is the likeliest
            return known.prompted + weights["facts"] * values["facts"]
        if blank.rewrite:
            score += _CLOSENESS * (self._sliders.fluency - DEFAULT_FLUENCY) * values["closeness"]
        elif blank.target:  # a weaker push alone changes little, since the prompt does most of the steering
            score += _SMOOTHNESS * max(0.0, self._sliders.fluency - DEFAULT_FLUENCY) * known.plain / known.tokens
        if blank.target:
            if not values.get("facts"):  # a taste is no reason to offer a rewrite that changes a fact
                relevance += _TASTE * liked
            score += weights["relevance"] * relevance * blank.target.strength * self._sliders.gain / _USUAL.gain
        return score
