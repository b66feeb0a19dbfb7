"""One request under way: it fills a window at a time, and can give the result so far after each."""

from collections.abc import Generator, Iterator
from dataclasses import asdict, replace
from threading import Event
from typing import TYPE_CHECKING, cast

from core.base.errors import InkfillError
from core.base.lru import LRU
from core.base.schema import DEFAULT_MODEL, Alternatives, BlankResult, FillResult, Progress
from core.decoding.proposer import AheadReader, Scorer, Speller, Weigher
from core.decoding.rules import straighten
from core.decoding.sampling_proposer import SamplingProposer
from core.decoding.windows import OpenBlank, Window
from core.engine.brief import Brief, numbered, seed_for
from core.engine.columns import Column
from core.engine.models import Models
from core.steering.guided import NoFill, WindowRequest, WindowResult, fill_windows
from core.steering.ranking import WindowCandidate
from core.steering.thesaurus import Thesaurus, is_lookup
from core.text.typography import Typography

if TYPE_CHECKING:
    from core.steering.gradient import Controller

_SCORED_CHARACTERS = 200
_WEAK = 0.35
_HURRIED_TOKENS = 300  # about three seconds of two cores
_TOKEN_CHARACTERS = 4


class Filling:
    def __init__(
        self, brief: Brief, models: Models, cache: LRU[WindowRequest, WindowResult], stop: Event | None
    ) -> None:
        self._brief, self._cache, self._stop = brief, cache, stop
        self._request = request = brief.request
        self._proposer = proposer = models.proposer(request.model)
        self._prose = brief.prose_for(proposer.profile)
        self._reader = models.reader if any(brief.targets) or any(blank.like for blank in brief.open) else None
        # A correction is ranked by likelihood alone, and its original may be too faulty for a verdict to mean much.
        reworded = any(blank.rewrite and not blank.corrects for blank in brief.open)
        self._entailment = models.entailment if reworded else None
        self._thesaurus = None
        if any(map(is_lookup, brief.open)):
            weigher = proposer if isinstance(proposer, Weigher) else cast(Weigher, models.proposer(DEFAULT_MODEL))
            self._thesaurus = Thesaurus(proposer, weigher, models.reader)
        self._controller: Controller | None = None
        if request.method == "gradient" and request.relevance > 0 and any(blank.target for blank in brief.open):
            from core.steering import gradient  # it imports torch

            model = models.differentiable(request.model)
            self._controller = gradient.Controller(request, cast(SamplingProposer, proposer), model, self._reader, stop)
        self._seed = seed_for(request)
        normalise = proposer.normalise if isinstance(proposer, Speller) else straighten
        typography = Typography(request.draft, normalise, request.spelling, request.note)
        self._columns = [
            Column(brief, self._prose, typography, steered, self._entailment)
            for steered in ([False, True] if brief.steered else [False])
        ]
        self._groups = self._prose.group(brief.open, request.locked)
        self._waiting = list(brief.open)
        self._continued = False
        self._measured = 0  # the blanks before this are in finished sentences, whose relevance is known
        self._notes = dict(brief.notes)
        self._consulted: dict[int, list[str]] = {}
        self._work = self._windows()

    @property
    def done(self) -> int:
        """How many blanks, from the first, have their fills."""
        return self._waiting[0].index if self._waiting else len(self._brief.blanks)

    def step(self) -> None:
        """Fills a window. Gradient steering is slow, so a step of it is one token, and others wait no longer."""
        next(self._work)

    def _windows(self) -> Iterator[None]:
        if not self._groups:
            self._score_locked()
            self._measure(self.done)
            yield
        for group in self._groups:
            later = self._waiting[len(group) :]
            yield from self._fill(group, later)
            self._waiting = later
            self._continued = bool(later) and self._brief.prose.continues(later[0], group[-1], self._request.locked)
            self._measure(group[0].index if self._continued else self.done)
            yield

    def _measure(self, finished: int) -> None:
        if self._reader:
            for column in self._columns:
                column.measure(range(self._measured, self.done), self._reader)
        self._measured = finished

    def _fill(self, group: list[OpenBlank], later: list[OpenBlank]) -> Iterator[None]:
        request = self._request
        common = request.candidates, tuple(request.avoid), self._seed, request.beams
        asked = [
            WindowRequest(self._proposer.version, tuple(map(self._in_time, windows)), sliders, *common)
            for windows, sliders in (column.plan(group, later, self._continued) for column in self._columns)
        ]
        self._consulted |= {blank.index: list(asked[0].windows[0].notes) for blank in group}
        try:
            results = yield from self._run(asked)
        except NoFill as failure:
            index = failure.blank.index
            if failure.blank.rewrite and not failure.blank.keywords:
                self._keep(failure.blank)
                return
            if not failure.blank.keywords:
                raise InkfillError(
                    f"Nothing fits blank {index + 1}. Loosen its length, or the words and fills ruled out.",
                    "nothing-fits",
                    [index],
                ) from None
            self._notes[f"The keywords of blank {index + 1} did not fit: {', '.join(failure.blank.keywords)}."] = [
                index
            ]
            loosened = [replace(blank, keywords=()) if blank.index == index else blank for blank in group]
            yield from self._fill(loosened, later)
            return
        for column, result in zip(self._columns, results, strict=True):
            column.extend(group, result, self._continued)
        for blank in results[0].far:
            note = f"Nothing close to “{blank.like}” was found for blank {blank.index + 1}. These are the nearest."
            self._notes[note] = [blank.index]
        for blank in results[-1].poor:
            advice = "Try again, or say what it should do with [write: ...]."
            self._notes[f"No suggestion for blank {blank.index + 1} seems to fit well. {advice}"] = [blank.index]

    def _in_time(self, window: Window) -> Window:
        """For a writer who is waiting, a long stretch that was not read ahead is left to its chosen passages."""
        if self._brief.hurried and window.earlier and isinstance(self._proposer, AheadReader):
            late = min(self._proposer.unread(window), len(window.earlier) // _TOKEN_CHARACTERS) > _HURRIED_TOKENS
            return replace(window, earlier="") if late else window
        return window

    def _keep(self, blank: OpenBlank) -> None:
        """One sentence that cannot be reworded does not stop the rest."""
        for column in self._columns:
            column.extend([blank], WindowResult([WindowCandidate(0, (blank.like,))], [[blank.like]]), False)
        self._notes["Some text could not be put another way within the limits set, and is left as it was."] = []

    def _run(self, asked: list[WindowRequest]) -> Generator[None, None, list[WindowResult]]:
        controller = self._controller if asked[-1].sliders.relevance else None
        results = self._cache.fetch(
            asked[:-1] if controller else asked,
            lambda missing: fill_windows(
                missing, self._proposer, self._reader, self._stop, self._thesaurus, self._entailment
            ),
        )
        if controller:
            results.append((yield from controller.fill_window(asked[-1])))
        return results

    def _score_locked(self) -> None:
        """Fluency is of the fills that the model chose. With every blank locked, it is of the first window's."""
        if not isinstance(self._proposer, Scorer):
            return
        locked = self._request.locked
        group = self._prose.group([OpenBlank(index, blank.kind) for index, blank in enumerate(self._brief.blanks)], {})[
            0
        ]
        fills = [locked[blank.index][:_SCORED_CHARACTERS] for blank in group]
        fit = self._proposer.score(self._prose.window(group, [], locked), fills)
        for column in self._columns:
            column.candidates[0].log_probability, column.candidates[0].length = fit.log_probability, fit.tokens

    def progress(self, seconds: float) -> Progress:
        notes = self._notes | self._steering_notes()
        return Progress(
            done=self.done,
            total=len(self._brief.blanks),
            result=self._result(list(notes), seconds),
            note_blanks={note: blanks for note, blanks in notes.items() if blanks},
        )

    def _steering_notes(self) -> dict[str, list[int]]:
        """Once every blank is filled, says where steering did little or nothing."""
        pushed = [blank.index for blank in self._brief.open if blank.steered]
        if not pushed or self._waiting:
            return {}
        unmodified, steered = (column.candidates[0] for column in self._columns)
        if self._request.relevance == 0:
            return {"Relevance is 0, so steering changed nothing and the columns are the same.": []}
        if unmodified.fills == steered.fills:
            met = (steered.relevance or 0) >= 0.5
            why = "The unmodified one already has the attribute." if met else f"{self._remedy()}."
            return {f"Steering changed nothing in the best candidate. {why}": []}
        if weak := [index for index in pushed if steered.relevances.get(index, 1.0) < _WEAK]:
            short = any(self._brief.blanks[index].kind in ("word", "phrase") for index in weak)
            advice = self._remedy() + (", or blank more words." if short else ".")
            return {f"Steering did little for {numbered(weak)}. {advice}": weak}
        return {}

    def _remedy(self) -> str:
        """What the writer can still do to steer harder. A slider that is at its end is no help."""
        if self._request.relevance < 1:
            return "Try more relevance"
        return "Try less fluency" if self._request.fluency > 0 else "Try again"

    def _result(self, notes: list[str], seconds: float) -> FillResult:
        brief, request, done = self._brief, self._request, self.done
        unmodified, steered = [*(column.shown() for column in self._columns), []][:2]

        def alternatives(index: int) -> Alternatives:
            lists = [column.alternatives[index] if index < done else [] for column in self._columns]
            return Alternatives(unmodified=lists[0], steered=[*lists, []][1])

        aims = [aim for target in brief.targets for aim in target.aims]
        return FillResult(
            draft=request.draft,
            blanks=[
                BlankResult(
                    start=blank.start,
                    end=blank.end,
                    kind=blank.kind,
                    alternatives=alternatives(index),
                    consulted=self._consulted.get(index, []),
                )
                for index, blank in enumerate(brief.blanks)
            ],
            unmodified=unmodified,
            steered=steered,
            notes=notes,
            seed=self._seed,
            seconds=round(seconds, 3),
            settings=request.model_dump(mode="json", exclude={"draft", "seed"})
            | ({"gradient": asdict(self._controller.parameters)} if self._controller else {}),
            versions={
                "model": f"{request.model}@{self._proposer.version}",
                "runtime": self._proposer.runtime,
                "discriminators": {aim.discriminator.name: aim.version for aim in aims},
            },
        )
