"""An engine with no model. Its fills are predictable, and a test can hold it between blanks or while it loads."""

import re
import threading
from contextlib import nullcontext
from types import SimpleNamespace

from core.base.errors import InkfillError, Stopped
from core.base.schema import (
    Alternatives,
    BlankOptions,
    BlankResult,
    Candidate,
    Doubt,
    FillResult,
    Progress,
    Shade,
    Token,
)
from core.text.draft import Blank, check_blanks, find_blanks, splice
from core.text.sentences import sentence_spans, words

PLAIN = ["plain", "small", "quiet", "wide", "new", "bare", "square", "tall", "usual", "brown", "round", "near"]
GOOD = ["lovely", "bright", "warm", "kind", "fine", "sweet", "merry", "grand", "fresh", "calm", "neat", "glad"]
BAD = ["dreadful", "damp", "cold", "rude", "grim", "sour", "dull", "foul", "stale", "harsh", "drab", "bleak"]
LABELS = ["very-negative", "negative", "neutral", "positive", "very-positive"]
OFFERED = 4


class FakeLibrary:
    def __init__(self, store):
        pass

    def list(self):
        return [SimpleNamespace(name="sentiment", labels=LABELS, version=1)]

    def live(self, name):
        if name != "sentiment":
            raise InkfillError(f"There is no attribute {name}.")
        return SimpleNamespace(shown={label: label.replace("-", " ") for label in LABELS}), 1


def leaning(attributes):
    for attribute in attributes:
        if attribute.split("=")[0].removeprefix("sentiment:") not in LABELS and not attribute.startswith("tone:"):
            raise InkfillError(f"There is no attribute {attribute}.")
    return PLAIN if not attributes else BAD if "negative" in attributes[0] else GOOD


def reworded(sentence, word):
    """A careful rewrite: `word` for each bad one, no "very", and a number that is wrong."""
    return re.sub(rf"\b(?:{'|'.join(BAD)})\b", word, sentence).replace("very ", "").replace("40", "45")


def doubts_in(fills):
    return [
        Doubt(blank=index, start=found.start(), end=found.end(), kind="number", message="You wrote 40, not 45.")
        for index, fill in enumerate(fills)
        for found in re.finditer("45", fill)
    ]


def traced(fill):
    return [
        Token(text=f" {fill[:2]}", changed=True, rival=" <b>plain</b>", gain=0.42),
        Token(text=fill[2:], rival="", gain=-0.03),
    ]


class FakeEngine:
    def __init__(self, settings=None, library=None):
        self.loaded = threading.Event()
        self.loaded.set()
        self.ready = False
        self.reset()

    def reset(self):
        self.requests = []
        self.allowed = None  # how many blanks may be finished, over all requests, before one waits
        self.finished = 0
        self.held = set()  # the models whose requests wait
        self.seconds, self.cost = 0, 0  # a clock for budgets, and what each blank adds to it
        self.stopped = threading.Event()
        self.failure = None
        self.notes = {}  # maps each note to the blanks that it concerns

    @property
    def status(self):
        return "" if self.loaded.is_set() else "Downloading the model (about 900 MB, once)."

    def load(self, model="t5"):
        self.loaded.wait()
        self.ready = True

    def fill(self, request):
        return list(self.stream(request))[-1].result

    def stream(self, request, stop=None, meter=nullcontext, hurried=False):
        blanks = find_blanks(request.draft)
        check_blanks(request.draft, blanks)
        return self._stream(request, blanks, stop, meter)

    def stream_rewrite(self, request, stop=None, meter=nullcontext):
        against = GOOD if leaning(request.attributes) is BAD else BAD
        found = re.finditer(rf"\b(?:{'|'.join(against)})\b", request.draft)
        blanks = [Blank(*match.span(), "phrase") for match in found]
        if request.model == "careful":
            spans = sentence_spans(request.draft)
            blanks = [
                Blank(start, end, "sentence") for start, end in spans if any(start <= b.start < end for b in blanks)
            ]
        return self._stream(request, blanks, stop, meter)

    def shade(self, text, attributes, stop=None, meter=nullcontext):
        for start, end in sentence_spans(text):
            has = set(words(text[start:end])) & set(leaning(attributes))
            yield Shade(start=start, end=end, relevance=0.9 if has else 0.1)

    def _stream(self, request, blanks, stop, meter):
        self.requests.append(request)
        stop = stop or threading.Event()
        for done in range(1, len(blanks) + 1) or [0]:
            while self._must_wait(request):
                if stop.wait(0.01):
                    self.stopped.set()
                    raise Stopped
            if self.failure:
                raise self.failure
            with meter():
                self.finished += 1
                self.seconds += self.cost
            result = self._result(request, blanks, done)
            yield Progress(done=done, total=len(blanks), result=result, note_blanks=self.notes)

    def _must_wait(self, request):
        used_up = self.allowed is not None and self.finished >= self.allowed
        return not self.loaded.is_set() or used_up or request.model in self.held

    def _result(self, request, blanks, done):
        offers = [
            Alternatives(
                unmodified=self._offer(request, blank, index, steered=False),
                steered=self._offer(request, blank, index, steered=True) if request.attributes else [],
            )
            if index < done
            else Alternatives(unmodified=[], steered=[])
            for index, blank in enumerate(blanks)
        ]
        consulted = request.note.splitlines()[:1] if request.model == "careful" else []
        return FillResult(
            draft=request.draft,
            blanks=[
                BlankResult(start=blank.start, end=blank.end, kind=blank.kind, alternatives=offer, consulted=consulted)
                for blank, offer in zip(blanks, offers, strict=True)
            ],
            unmodified=self._candidates(request, blanks, [offer.unmodified for offer in offers], 0.2),
            steered=self._candidates(request, blanks, [offer.steered for offer in offers], 0.9),
            notes=list(self.notes) if blanks else ["Nothing pulls against the attribute."],
            seed=request.seed or 0,
            seconds=0.1,
            settings=request.model_dump(include={"attributes", "relevance", "fluency", "model"}),
            versions={"model": "fake"},
        )

    def _offer(self, request, blank, index, steered):
        if index in request.locked:
            return [request.locked[index]]
        options = request.options.get(index, BlankOptions())
        stock = leaning(request.attributes if options.attributes is None else options.attributes) if steered else PLAIN
        extra = ["very"] * ((options.min_words or 1) - 1) + list(options.keywords or blank.keywords)
        extra = ["truly"] * (request.model == "careful") + extra
        stock = stock[index % len(stock) :] + stock[: index % len(stock)]
        fills = [" ".join([*extra, word]) for word in stock if word not in request.avoid]
        if (original := request.draft[blank.start : blank.end]).endswith("."):
            fills = [reworded(original, word) for word in stock]
        return [fill for fill in fills if fill not in options.dismissed][:OFFERED]

    def _candidates(self, request, blanks, offers, relevance):
        if not any(offers):
            return []
        spans = [(blank.start, blank.end) for blank in blanks]
        typed = [[request.draft[start:end]] for start, end in spans]
        choices = [offer or blank for offer, blank in zip(offers, typed, strict=True)]
        lists = dict.fromkeys(tuple(c[min(rank, len(c) - 1)] for c in choices) for rank in range(request.candidates))
        return [
            Candidate(
                text=splice(request.draft, spans, fills),
                fills=list(fills),
                relevance=relevance if request.attributes else None,
                fluency=0.8 - 0.1 * rank,
                doubts=doubts_in(fills),
                tokens=[traced(fill) for fill in fills] if request.method == "gradient" and relevance > 0.5 else [],
            )
            for rank, fills in enumerate(lists)
        ]
