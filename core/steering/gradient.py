"""Gradient steering (A-TIP's section 4.2). docs/gradient.md explains it, and where it departs from the paper.

A blank is first filled as in the unmodified column. The fills that it shows are then gone through token by token: the
history is shifted, rivals are drawn from the shifted distribution, and the best replaces the model's own token if its
gain is above the threshold. So the columns differ only where a shift changed a token.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from threading import Event
from typing import cast

import numpy as np
from scipy.special import logsumexp

from core.attributes.reader import Reader
from core.base.errors import Stopped
from core.base.schema import FillRequest, Token
from core.decoding import sampler
from core.decoding.sampler import Beam, Search
from core.decoding.sampling_proposer import SamplingProposer, Trace, proposals_of
from core.decoding.windows import OpenBlank
from core.infillers.differentiable import Differentiable
from core.infillers.protocol import Move, Next, Steps
from core.steering.gradient_shift import Choice, Critic, Parameters, shift
from core.steering.guided import WindowColumn, WindowRequest, WindowResult
from core.steering.ranking import Ranker, WindowCandidate, choose
from core.steering.sliders import Sliders
from core.text.sentences import sentence_around

STEERED_TOKENS = 12
"""The most tokens of one fill for which the history is shifted."""
_RIVALS = 4  # tried from one shift, which costs far more than they do
_ENDINGS = 3  # the beams that finish a fill whose token was changed
_WORTH = 2.0  # of a gain, over what it is worth in guided steering, where a prior pushes as well
_SURE = 0.9  # a token this likely is left alone
_SURE_END = 0.5


@dataclass(frozen=True)
class _TracedFill:
    """A candidate's latest fill, with the search that it came from."""

    candidate: WindowCandidate
    search: Search
    beams: list[Beam]
    """The fill before its first token, and after each."""

    @classmethod
    def of(cls, candidate: WindowCandidate) -> "_TracedFill":
        search, beam = cast(Trace, candidate.trace)
        beams = [beam]
        while earlier := beams[-1].previous:
            beams.append(earlier)
        return cls(candidate, search, beams[::-1])

    def rest(self, place: int) -> str:
        return self.beams[-1].text[len(self.beams[place].text) :]

    def tokens(self, contested: dict[int, Token]) -> list[Token]:
        pairs = zip(self.beams, self.beams[1:], strict=False)
        texts = [later.text[len(earlier.text) :] for earlier, later in pairs]
        return [
            contested.get(place, Token(text="")).model_copy(update={"text": text})
            for place, text in enumerate(texts)
            if text or place in contested
        ]


@dataclass
class _Revision:
    """A fill as it is being gone through. The next token to look at is the one after `fill.beams[place]`."""

    fill: _TracedFill
    relevance: float
    random: np.random.Generator
    place: int = 0
    contested: dict[int, Token] = field(default_factory=dict)
    """By place, where the two distributions gave different tokens."""

    @property
    def beam(self) -> Beam:
        return self.fill.beams[self.place]

    @property
    def steps(self) -> Steps:
        return self.fill.search.starts[self.beam.start].steps

    def options(self) -> tuple[Next, np.ndarray, int]:
        """What the model offers next, the places in it that the rules allow, and which of those the fill took."""
        (following,) = self.steps.follow([self.beam.move])
        places = self.fill.search.allowed(self.beam, following)
        taken = following.tokens[places] == self.fill.beams[self.place + 1].move.token
        return following, places, int(taken.argmax())

    def seek(self) -> bool:
        """Moves on to a token of which the model is not sure, if there is one."""
        while not self.beam.whole:
            following, places, taken = self.options()
            scores = following.log_probabilities[places]
            if np.exp(scores[taken] - logsumexp(scores)) < (_SURE if places[taken] else _SURE_END):
                return True
            self.place += 1
        return False

    def redraw(self, change: np.ndarray) -> list[Beam]:
        """The fill so far with each of the first tokens that the shifted distribution draws before its own."""
        following, places, taken = self.options()
        search = self.fill.search
        temperature = search.temperature
        ahead = rivals(following.log_probabilities[places] / temperature, change / temperature, taken, self.random)
        children = (search.child(self.beam, following, int(places[rival]), 0.0, 0.0) for rival in ahead)
        return list(islice(filter(None, children), _RIVALS))


def rivals(scores: np.ndarray, change: np.ndarray, taken: int, random: np.random.Generator) -> list[int]:
    """The tokens that beat `taken`, best first, once `change` is added to the scores under which it was drawn.

    Both draws use the same Gumbel noise, so they differ only because of the change and never by chance. The noise is
    drawn given that `taken` won: its key is the maximum's, and the others' are truncated below that.
    """
    top = logsumexp(scores) + random.gumbel()
    keys = -np.logaddexp(-top, -(scores + random.gumbel(size=len(scores))))
    keys[taken] = top
    keys += change
    ahead = np.flatnonzero(keys > keys[taken])
    return ahead[np.argsort(-keys[ahead])].tolist()


class Controller:
    """Steers the windows of one request."""

    def __init__(
        self,
        request: FillRequest,
        proposer: SamplingProposer,
        model: Differentiable,
        reader: Reader | None,
        stop: Event | None,
    ) -> None:
        self.parameters = Parameters.of(request, model.step_size)
        self.proposer, self.model, self.reader, self.stop = proposer, model, reader, stop

    def fill_window(self, request: WindowRequest) -> Generator[None, None, WindowResult]:
        """It yields after each token, so that a server can charge for the time and let others have a turn."""
        first = request.windows[0]
        windows = tuple(replace(w, blanks=tuple(blank.unsteered for blank in w.blanks)) for w in request.windows)
        column = WindowColumn(
            replace(request, windows=windows, sliders=Sliders()), self.proposer, self.reader, self.stop, {}
        )
        for blank in first.blanks[: first.size]:
            ask = column.ask()
            ranked = column.rank(ask, self.proposer.propose([ask], self.stop)[0])
            if not blank.target:
                column.settle(ranked)
                continue
            heads = []
            for aim in blank.target.aims:
                heads.append((yield from self.model.head(aim.discriminator)))
            critic = Critic(blank.target, heads, self.model, self.proposer.infiller.vocabulary)
            weight = _WORTH * request.sliders.gain * blank.target.strength
            reviser = _Reviser(
                self, critic, weight, blank, column.result.candidates, [lead.sides for lead in ask.leads]
            )
            best = choose(ranked, request.candidates, Sliders().variety)
            revisions = reviser.begin([_TracedFill.of(each) for each in best], request.seed)
            unmodified = revisions[0].relevance
            yield from reviser.revise(revisions)

            revised = []
            for old, revision in zip(best, revisions, strict=True):
                if (new := revision.fill.candidate) is old:
                    revised.append(old)
                else:  # a changed fill is credited with what it gains over the best unmodified one
                    revised.append(replace(new, score=new.score + weight * (revision.relevance - unmodified)))
            revised = _distinct(revised)
            column.settle(revised, _distinct(ranked, unlike=revised))
            contested = {id(each.fill.candidate.trace): each.contested for each in revisions}
            for each in column.result.candidates:
                tokens = _TracedFill.of(each).tokens(contested.get(id(each.trace), {}))
                column.result.tokens[each.window, each.fills] = tokens
        return column.finish()


def _distinct(candidates: Sequence[WindowCandidate], unlike: Sequence[WindowCandidate] = ()) -> list[WindowCandidate]:
    """The candidates from best to worst, without those whose text a better one or one of `unlike` has."""
    kept: dict[tuple[int, tuple[str, ...]], WindowCandidate] = {}
    for each in [*unlike, *sorted(candidates, key=lambda each: -each.score)]:
        kept.setdefault((each.window, each.fills), each)
    return list(kept.values())[len(unlike) :]


class _Reviser:
    """Goes through some fills of one blank, in shared batches."""

    def __init__(
        self,
        controller: Controller,
        critic: Critic,
        weight: float,
        blank: OpenBlank,
        parents: Sequence[WindowCandidate],
        sides: Sequence[tuple[str, str]],
    ) -> None:
        """`weight` is what the target's probability is worth against fit."""
        self._controller, self._critic, self._weight, self._blank = controller, critic, weight, blank
        self._parents, self._sides = parents, sides
        self._changes: dict[tuple[Steps, Move], np.ndarray] = {}

    def begin(self, fills: Sequence[_TracedFill], seed: int) -> list[_Revision]:
        return [
            _Revision(fill, relevance, np.random.default_rng([seed, self._blank.index, rank]))
            for rank, (fill, relevance) in enumerate(zip(fills, self._relevances(fills), strict=True))
        ]

    def revise(self, revisions: Sequence[_Revision]) -> Iterator[None]:
        delta, stop = self._controller.parameters.delta, self._controller.stop
        for _ in range(STEERED_TOKENS):
            # A fill that is within delta of certainty has no such gain left to make.
            active = [each for each in revisions if (not delta or each.relevance < 1 - delta) and each.seek()]
            if not active:
                return
            if stop and stop.is_set():
                raise Stopped
            self._shift(active)
            drawn = [(each, each.redraw(self._changes[each.steps, each.beam.move])) for each in active]
            proposed = self._finish([(each, child) for each, children in drawn for child in children])
            relevances = self._relevances([fill for _, fill in proposed])
            for each in active:
                offers = [(fill, p) for (own, fill), p in zip(proposed, relevances, strict=True) if own is each]
                if offers:
                    self._contest(each, offers)
                each.place += 1
            yield

    def _contest(self, revision: _Revision, offers: Sequence[tuple[_TracedFill, float]]) -> None:
        """Takes the best of the rival fills, each with its relevance, if its gain (Eq. 11) is enough."""
        delta = self._controller.parameters.delta

        def merit(offer: tuple[_TracedFill, float]) -> tuple[bool, float]:
            fill, gain = offer[0], offer[1] - revision.relevance
            if not delta:
                return True, gain
            net = self._weight * gain + fill.candidate.score - revision.fill.candidate.score
            return gain > delta and net > 0, net

        fill, relevance = best = max(offers, key=merit)
        changed, gain = merit(best)[0], round(relevance - revision.relevance, 4)
        lost = (revision.fill if changed else fill).rest(revision.place)
        revision.contested[revision.place] = Token(text="", changed=changed, rival=lost, gain=gain)
        if changed:
            revision.fill, revision.relevance = fill, relevance

    def _around(self, fill: _TracedFill) -> tuple[str, str]:
        before, after = self._sides[fill.beams[0].start]
        return sentence_around(before, fill.candidate.fills[-1], after)

    def _relevances(self, fills: Sequence[_TracedFill]) -> list[float]:
        return self._critic.relevances([fill.candidate.fills[-1].join(self._around(fill)) for fill in fills])

    def _shift(self, revisions: Sequence[_Revision]) -> None:
        """Finds the change to the logits of each revision's next token. Fills that begin alike share it."""
        wanted: dict[Steps, dict[Move, Choice]] = defaultdict(dict)
        for each in revisions:
            if (each.steps, each.beam.move) not in self._changes:
                (following, places, _), (before, after) = each.options(), self._around(each.fill)
                written = before + each.beam.text.lstrip()
                choice = Choice(following.tokens[places], following.log_probabilities[places], written, after)
                wanted[each.steps].setdefault(each.beam.move, choice)
        for steps, choices in wanted.items():
            histories = self._controller.model.histories(steps, list(choices))
            found = shift(histories, list(choices.values()), self._critic, self._controller.parameters)
            self._changes |= {(steps, move): each.change for move, each in zip(choices, found, strict=True)}

    def _finish(self, begun: Sequence[tuple[_Revision, Beam]]) -> list[tuple[_Revision, _TracedFill]]:
        """Each new beginning with the ending that fits best, by the unmodified model. One that has none is dropped."""
        controller, searches, finished = self._controller, [], []
        pieces = controller.proposer.infiller.vocabulary.pieces
        for each, child in begun:
            searches.append(Search(each.fill.search.starts, _ENDINGS, pieces, each.fill.search.temperature, None))
            searches[-1].whole, searches[-1].growing = ([child], []) if child.whole else ([], [child])
        sampler.run(searches, controller.stop)
        for (each, _), search in zip(begun, searches, strict=True):
            ranker = Ranker(
                self._blank.unsteered,
                self._parents,
                self._sides,
                Sliders(),
                controller.proposer.profile,
                controller.reader,
            )
            ranker.add(proposals_of(search))
            if ranker.ranked:
                finished.append((each, _TracedFill.of(ranker.ranked[0])))
        return finished
