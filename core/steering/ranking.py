"""Scores one blank's finished fills, and chooses the few to go on with. docs/method.md explains the terms.

It sees only the fills' text and the scores that came with them, so it serves any model.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.attributes.lexicon import lexicon_for
from core.attributes.reader import Marked, Reader
from core.attributes.taste import liking
from core.decoding.proposer import Fit, Proposal
from core.decoding.windows import OpenBlank
from core.infillers.profile import Profile
from core.steering.sliders import Sliders
from core.text.english import content_words
from core.text.sentences import sentence_around, word_runs, words

SHORTLIST = 10
"""How many of the fills the discriminator reads. The rest lost on fit and on the prior alone."""

# Fit. These weights were tuned on validation text.
_FIT = 0.6
_JOIN = 0.4  # the end marker counts again: it says whether the fill leads into what follows
_LUCK = 0.4
_ECHO = 2.0
_RETELLING = 1.0
_CLOSENESS = 3.0
_LIKENESS = 16.0
_UNLIKE_LENGTH = 0.8

# Steering. The first three grow with `Sliders.freshness`; the rest are shares of `Sliders.gain`.
_STEERED_ALLOWANCE = 0.65
_STEERED_LUCK = 0.6
_STOCK = 1.05
_OWN = 0.3
_LEXICON = 0.08
_REPEAT = 0.6
_STEM = 5  # letters

# Flatter probabilities keep a gain in sight where the discriminator is sure.
_TEMPERATURE = 1.5
_OWN_TEMPERATURE = 3.0


@dataclass(frozen=True)
class WindowCandidate:
    """One candidate's fills for a window's first blanks."""

    window: int
    """Which of the request's windows it was written for."""
    fills: tuple[str, ...] = ()
    score: float = 0.0
    fit: Fit = Fit()
    trace: object = field(default=None, compare=False, repr=False)
    """The `trace` of the latest fill's proposal. The ranking only passes it on."""


class Ranker:
    def __init__(
        self,
        blank: OpenBlank,
        parents: Sequence[WindowCandidate],
        sides: Sequence[tuple[str, str]],
        sliders: Sliders,
        profile: Profile,
        reader: Reader | None,
    ) -> None:
        """`parents` are the candidates before this blank, and `sides` the text around the blank in each."""
        self._blank, self._parents, self._sides = blank, parents, sides
        self._sliders, self._profile, self._reader = sliders, profile, reader
        self._seen: set[tuple[int, str]] = set()
        self._best_relevance = 0.0
        self._reads_likeness = bool(blank.like)
        self.ranked: list[WindowCandidate] = []

    @property
    def off_target(self) -> bool:
        """Whether no fill so far has the attribute, although the writer is pushing for it."""
        return bool(self._blank.target) and self._best_relevance < self._sliders.demand

    def add(self, proposals: Sequence[Proposal], random: np.random.Generator | None = None) -> None:
        """Ranks the fills among those added before. `random` adds noise, so that another seed favours other fills."""
        fresh: list[tuple[WindowCandidate, Marked]] = []
        self._reads_likeness &= all(proposal.closeness is None for proposal in proposals)
        for proposal in proposals:
            fill = proposal.text
            if (proposal.lead, fill.lower()) not in self._seen:
                self._seen.add((proposal.lead, fill.lower()))
                before, after = self._sides[proposal.lead]
                before, after = sentence_around(before, fill, after)
                luck = float(random.gumbel()) if random else 0.0
                fresh.append((self._extend(proposal, luck, before, after), (before, fill, after)))
        fresh.sort(key=lambda pair: -pair[0].score)
        if fresh and self._reader and (self._blank.target or self._reads_likeness):
            fresh = fresh[:SHORTLIST]
            bonuses = self._read(self._reader, [marked for _, marked in fresh]).tolist()
            self.ranked += [replace(p, score=p.score + bonus) for (p, _), bonus in zip(fresh, bonuses, strict=True)]
        else:
            self.ranked += [each for each, _ in fresh]
        self.ranked.sort(key=lambda each: -each.score)

    def _extend(self, proposal: Proposal, luck: float, before: str, after: str) -> WindowCandidate:
        """The parent with this fill added, scored by everything that does not need the encoder."""
        blank, parent, fill = self._blank, self._parents[proposal.lead], proposal.text
        steering = self._sliders.freshness if blank.target else 0.0
        score = (_LUCK + _STEERED_LUCK * steering) * luck
        if proposal.closeness is not None:
            score = _CLOSENESS * proposal.closeness
        elif fit := proposal.fit:
            allowance = self._profile.word_allowance[blank.kind] + _STEERED_ALLOWANCE * steering
            score += _FIT * (fit.log_probability + allowance * len(fill.split())) + _JOIN * fit.join
        if self._reads_likeness:
            score -= _UNLIKE_LENGTH * abs(len(fill.split()) - len(blank.like.split()))
        said = {word for word in content_words(fill) if word in fill} - set(content_words(" ".join(blank.keywords)))
        score -= _ECHO * len(said.intersection(content_words(" ".join([before, after, *parent.fills]))))
        if blank.kind in ("sentence", "paragraph"):
            score -= _RETELLING * _retold(fill, " ".join(self._sides[proposal.lead]))
        if blank.target:
            lexicon = lexicon_for(blank.target)
            score -= _STOCK * steering * lexicon.staleness(fill)
            # The easiest way to stay on target is to say an earlier fill's word again, or a form of it.
            earlier = {word[:_STEM] for word in content_words(" ".join(parent.fills))}
            if blank.kind in ("word", "phrase") and any(word[:_STEM] in earlier for word in said):
                score -= _REPEAT * self._sliders.gain
            score += self._sliders.gain * blank.target.strength * _LEXICON * lexicon.lean(before, fill)
        own = proposal.fit or Fit()
        total = Fit(parent.fit.log_probability + own.log_probability, parent.fit.tokens + own.tokens, own.join)
        return WindowCandidate(parent.window, (*parent.fills, fill), parent.score + score, total, proposal.trace)

    def _read(self, reader: Reader, marked: list[Marked]) -> np.ndarray:
        """What the encoder adds: the target's probability, of each sentence and of its fill; taste; and likeness."""
        blank, (whole, own) = self._blank, reader.fills(marked)
        bonus = np.zeros(len(marked))
        if blank.target:
            relevance = np.exp(blank.target.log_probability(whole, _TEMPERATURE))
            own_relevance = np.exp(blank.target.log_probability(own, _OWN_TEMPERATURE))
            self._best_relevance = max(self._best_relevance, relevance.max())
            liked = liking(blank.target, [fill for _, fill, _ in marked], relevance, reader)
            bonus += self._sliders.gain * blank.target.strength * (relevance + _OWN * own_relevance + liked)
        if self._reads_likeness:
            (old,) = reader.fills([(marked[0][0], blank.like[:400], marked[0][2])])[1]
            bonus += _LIKENESS * (own * old).sum(axis=1) / np.linalg.norm(own, axis=1) / np.linalg.norm(old)
        return bonus


def _retold(fill: str, context: str) -> int:
    """The fill's runs of three words that the context has too. Copying is likely, and so would rank too well.

    A fill with no content word of its own counts as three more.
    """
    copied = word_runs(words(fill), 3) & word_runs(words(context), 3)
    return len(copied) + 3 * (set(content_words(fill)) <= set(content_words(context)))


def choose(ranked: Sequence[WindowCandidate], count: int, variety: float) -> list[WindowCandidate]:
    """The best candidate, then the best of those that add something. Sharing a word with a chosen one costs.

    One that differs from a chosen one only in punctuation or capitals is taken last, whatever its score.
    """
    chosen: list[WindowCandidate] = []
    used: Counter[tuple[int, str]] = Counter()
    left = {each: _marks(each) for each in ranked}
    while left and len(chosen) < count:
        said = set(map(_wording, chosen))
        rivals = [each for each in left if _wording(each) not in said] or list(left)
        best = max(rivals, key=lambda each: each.score - variety * sum(used[m] * w for m, w in left[each].items()))
        chosen.append(best)
        used.update(left.pop(best).keys())
    return chosen


def _wording(each: WindowCandidate) -> tuple[int, tuple[str, ...]]:
    return each.window, tuple(" ".join(words(fill)) for fill in each.fills)


def _marks(each: WindowCandidate) -> dict[tuple[int, str], float]:
    """Each fill's content words, which weigh 1 together."""
    marks: dict[tuple[int, str], float] = {}
    for position, fill in enumerate(each.fills):
        said = dict.fromkeys(content_words(fill) or [fill])
        marks |= {(position, word): 1 / len(said) for word in said}
    return marks
