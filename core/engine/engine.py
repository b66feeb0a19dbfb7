"""FillRequest -> FillResult: the one door for the page, the API, the command line and evaluation.

An engine keeps models and caches but no state: the same request and seed give the same result, cached or not.
Threads may share one. They take turns a window at a time, so a long draft does not hold up a short one.
Prompted models, which are slow, have a line of their own, so a quick fill never waits for a careful one.
The model on another server needs no turn.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from threading import Event
from time import perf_counter

import numpy as np

from core.attributes.library import Library
from core.base.errors import InkfillError
from core.base.lru import LRU
from core.base.schema import DEFAULT_MODEL, SERVER_MODEL, FillRequest, FillResult, Progress, Shade, validate
from core.base.settings import Settings
from core.base.waiting import current_wait
from core.decoding.proposer import AheadReader, Proposer
from core.decoding.windows import OpenBlank, Prose
from core.engine.brief import Brief, make_brief
from core.engine.filling import Filling
from core.engine.guarding import sparing
from core.engine.models import Models
from core.engine.placement import MOVED, Placement
from core.engine.rewording import reword
from core.engine.rewrite import read_sentences, rewrite_words
from core.engine.turns import Meter, Turns
from core.infillers.registry import is_prompted
from core.steering.guided import WindowRequest, WindowResult
from core.store import Store
from core.text.draft import check_blanks, find_blanks

_CACHED_WINDOWS = 1024
_TEXTS_A_TURN = 16
_TOKENS_A_TURN = 192


class Engine:
    def __init__(self, settings: Settings | None = None, library: Library | None = None) -> None:
        """Models are loaded when first needed. The library is by default the one in the data folder."""
        settings = settings or Settings()
        self._library = library or Library(Store.open(settings))
        self._placement = Placement(settings)
        self._windows: LRU[WindowRequest, WindowResult] = LRU(_CACHED_WINDOWS)
        self._turn, self._slow_turn = Turns().take, Turns().take
        self._loading: list[str] = []
        self.ready = False
        """Whether the default model is loaded."""

    @property
    def _models(self) -> Models:
        return self._placement.models

    @property
    def status(self) -> str:
        """What loading is waiting for, in a writer's words. Empty when nothing is loading."""
        return (current_wait() or "Loading the model.") if self._loading else ""

    def load(self, model: str = DEFAULT_MODEL) -> None:
        """Downloads, converts and loads the model, so that the first request need not."""
        self._placement.run(partial(self._load, model))

    def fill(self, request: FillRequest) -> FillResult:
        return deque(self.stream(request), maxlen=1)[0].result

    def stream(
        self, request: FillRequest, stop: Event | None = None, meter: Meter = nullcontext, hurried: bool = False
    ) -> Iterator[Progress]:
        """The result so far after each window; the last is whole. Setting `stop` raises Stopped within a step.

        If `hurried`, a prompted model reads a long draft through only if `read_ahead` has done most of that.
        """
        blanks = find_blanks(request.draft)
        check_blanks(request.draft, blanks)
        yield from self._stream(replace(make_brief(request, blanks, self._library), hurried=hurried), stop, meter)

    def read_ahead(
        self, request: FillRequest, caret: int, stop: Event | None = None, meter: Meter = nullcontext
    ) -> None:
        """Has the model read the draft up to its first blank, or else the caret, so that a fill starts sooner."""
        end = min([blank.start for blank in find_blanks(request.draft)[:1]] or [caret, len(request.draft)])
        self._placement.run(partial(self._read_ahead, request, end, stop, meter))

    def _read_ahead(self, request: FillRequest, end: int, stop: Event | None, meter: Meter, models: Models) -> None:
        if isinstance(proposer := self._load(request.model, models), AheadReader):
            prose = Prose(request.draft, [(end, end)], ["sentence"], request.note, proposer.profile)
            window = prose.window([OpenBlank(0, "sentence")], [], {})
            # The count is fixed beforehand, since other writers' drafts may push this one out again.
            for _ in range(0, proposer.unread(window), _TOKENS_A_TURN):
                with self._slow_turn(stop), meter():
                    proposer.read_ahead(window, _TOKENS_A_TURN, stop)

    def rewrite(self, request: FillRequest) -> FillResult:
        """Takes finished text. A prompted model rewrites whole sentences, and any other swaps the telling words."""
        return deque(self.stream_rewrite(request), maxlen=1)[0].result

    def stream_rewrite(
        self, request: FillRequest, stop: Event | None = None, meter: Meter = nullcontext
    ) -> Iterator[Progress]:
        target, read = self._library.target(request.attributes), partial(self._read, stop=stop, meter=meter)
        brief, stream = partial(make_brief, library=self._library), partial(self._stream, stop=stop, meter=meter)
        if is_prompted(request.model):
            spared = sparing(request, self._library)
            yield from reword(request, target, read, spared, partial(brief, request, finished=True), stream)
        else:
            yield from rewrite_words(request, target, read, lambda planned, blanks: stream(brief(planned, blanks)))

    def shade(
        self, text: str, attributes: Sequence[str], stop: Event | None = None, meter: Meter = nullcontext
    ) -> Iterator[Shade]:
        """Each sentence of the text, with the probability that it has the attributes."""
        request = validate(FillRequest, {"draft": text, "attributes": list(attributes)})
        if not (target := self._library.target(request.attributes)):
            raise InkfillError("Choose an attribute to shade the sentences by.")
        for (start, end), _, relevance in read_sentences(text, target, lambda texts: self._read(texts, stop, meter)):
            yield Shade(start=start, end=end, relevance=round(relevance, 4))

    def score(self, name: str, texts: Sequence[str]) -> Iterator[dict[str, float]]:
        """For each text, the probability of each of the attribute's labels."""
        discriminator, _ = self._library.live(name)
        for features in self._read(texts):
            yield dict(zip(discriminator.labels, discriminator.probabilities(features[None])[0].tolist(), strict=True))

    def _read(
        self, texts: Sequence[str], stop: Event | None = None, meter: Meter = nullcontext
    ) -> Iterator[np.ndarray]:
        for start in range(0, len(texts), _TEXTS_A_TURN):
            with self._turn(stop), meter():
                features = self._placement.run(partial(_features, texts[start : start + _TEXTS_A_TURN]))
            yield from features

    def _stream(self, brief: Brief, stop: Event | None = None, meter: Meter = nullcontext) -> Iterator[Progress]:
        steps = partial(self._steps, brief, stop, meter)
        return self._placement.stream(steps, on_move=lambda: brief.notes.setdefault(MOVED, []))

    def _steps(self, brief: Brief, stop: Event | None, meter: Meter, models: Models) -> Iterator[Progress]:
        self._load(brief.request.model, models)  # outside any turn, so that a stalled download holds up no other model
        turn = self._slow_turn if is_prompted(brief.request.model) else self._turn
        filling, seconds, total = None, 0.0, len(brief.blanks)
        while True:
            with nullcontext() if brief.request.model == SERVER_MODEL else turn(stop):
                filling = filling or Filling(brief, models, self._windows, stop)
                with meter():
                    started = perf_counter()
                    filling.step()
                    seconds += perf_counter() - started
            yield filling.progress(seconds)
            if filling.done == total:
                return

    def _load(self, model: str, models: Models) -> Proposer:
        self._loading.append(model)
        try:
            proposer = models.proposer(model)
        finally:
            self._loading.remove(model)
        self.ready |= model == DEFAULT_MODEL
        return proposer


def _features(texts: Sequence[str], models: Models) -> np.ndarray:
    return models.reader.texts(texts)
