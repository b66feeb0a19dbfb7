"""Times a chat model's requests against llama.cpp and against each other, in one run.

Every timed request has an attribute, so it fills and ranks both columns. The prompt's fixed examples have been read
beforehand, by both Inkfill and the peer, as they have been for every request but a writer's first. What is rewritten is
a fill from each sentence request, so that a rewrite and a fill are about as long.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from os.path import commonprefix
from pathlib import Path
from random import Random
from statistics import fmean
from time import perf_counter
from typing import Any, cast

from core.base.errors import InkfillError
from core.base.lru import empty_caches
from core.base.schema import FillRequest, Goal
from core.base.settings import Settings
from core.decoding.chat_proposer import ChatProposer
from core.decoding.prompts import prompt_for
from core.decoding.proposer import Lead
from core.decoding.windows import OpenBlank, Prose
from core.engine.engine import Engine
from core.evaluation.bench import describe_hardware
from core.evaluation.llama_peer import LlamaPeer, check_peer
from core.evaluation.scale import peak_megabytes
from core.networks.chat.model import ChatModel
from core.networks.device import choose_device, usable_cores
from core.text.draft import find_blanks

ATTRIBUTE = "sentiment:negative"
_STORY = (
    "Nora reached the station at six and bought a ticket. {} She found a seat by the window. {} Soon the guard came "
    "through the carriage. {} By then the town was well behind them."
)
_WRITTEN = "The train was already waiting.", "A man sat down opposite her.", "He looked at her ticket twice."
STORIES = [_STORY.format(*_WRITTEN[:place], "[sentence]", *_WRITTEN[place + 1 :]) for place in range(len(_WRITTEN))]
"""About 50 words each, with the blank moving on. The long drafts end with the same ones, so only the length differs."""
DRAFTS = (
    "We stayed at the hotel for three nights in May. [sentence] On the last morning we spoke to the manager about it.",
    "The new software went live on Monday. [sentence] The team will meet on Friday to decide what to do next.",
    STORIES[0],
)
_RATIOS = {
    "request_vs_llama_cpp": ("sentence", "llama.cpp"),
    "second_blank_1000_vs_50_words": ("later blank in 1,000 words", "later blank in 50 words"),
    "rewrite_vs_sentence": ("rewrite", "sentence"),
    "read_ahead_10000_vs_1000_words": ("first blank in 10,000 words", "first blank in 1,000 words"),
}

_PARAGRAPH_SENTENCES = 3
_SENTENCE_PARTS = (
    ("That spring", "On the first of June", "After lunch", "A week later", "Before it grew dark", "In the end"),
    ("Nora", "her brother", "the doctor", "Mrs Hale", "an old friend", "the new teacher", "one of the farmers"),
    ("wrote a letter about", "asked about", "went to look at", "had a long talk about", "drew a picture of"),
    ("the station", "the house on the hill", "the summer fair", "a blue boat", "the orchard", "the school roof"),
)

Say = Callable[[str], object]


class _Run:
    """Inkfill's side. For each kind of request, `seconds` has each one's time, and `lengths` each fill's tokens."""

    def __init__(self, engine: Engine, model: str, say: Say) -> None:
        proposer = engine._models.proposer(model)
        if not isinstance(proposer, ChatProposer):
            raise InkfillError(f"--careful times a chat model that runs here, such as careful or lm:NAME, not {model}.")
        self._engine, self._model, self._say, self.proposer = engine, model, say, proposer
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.lengths: dict[str, list[int]] = defaultdict(list)
        self.prompts = [self._prompt(draft) for draft in DRAFTS]
        self.examples: list[int] = list(commonprefix(self.prompts))  # type: ignore[type-var]

    def round(self, seed: int, long: bool) -> None:
        cast(ChatModel, self.proposer.model).forget()
        empty_caches()
        self._say("Reading the prompt's examples.")
        self._engine.fill(self._request("It was [word].", seed))  # this also loads the discriminator
        written = [self._time("sentence", self._request(draft, seed)) for draft in DRAFTS]
        for story in STORIES[1:]:
            self._time("later blank in 50 words", self._request(story, seed))
        for words in (1_000, 10_000) if long else (1_000,):
            first, *later = (self._request(_prose(words - len(STORIES[0].split())) + story, seed) for story in STORIES)
            self._say(f"Reading {words:,} words ahead.")
            self._engine.read_ahead(first, 0)
            self._time(f"first blank in {words:,} words", first)
            for request in later if words == 1_000 else []:
                self._time("later blank in 1,000 words", request)
        self._say("Reading the examples of rewriting.")
        self._engine.rewrite(self._request("It rained.", seed, "rephrase"))
        for fills in written:
            self._time("rewrite", self._request(sorted(fills, key=len)[len(fills) // 2], seed, "rephrase"))

    def _time(self, name: str, request: FillRequest) -> list[str]:
        """Gives the fills that were offered."""
        started = perf_counter()
        result = (self._engine.rewrite if request.goal else self._engine.fill)(request)
        self.seconds[name].append(perf_counter() - started)
        fills = [fill for blank in result.blanks for fill in blank.alternatives.unmodified + blank.alternatives.steered]
        self.lengths[name] += [len(self.proposer.model.vocabulary.encode(fill)) for fill in fills]
        self._say(f"{name.capitalize()}: {self.seconds[name][-1]:.1f} s.")
        return fills

    def _request(self, draft: str, seed: int, goal: Goal | None = None) -> FillRequest:
        """A rewrite has a goal, or a sentence that has the attribute already would be left alone."""
        return FillRequest(draft=draft, attributes=[ATTRIBUTE], model=self._model, seed=seed, goal=goal)

    def _prompt(self, draft: str) -> list[int]:
        """The tokens that the unmodified column is prompted with."""
        prose = Prose(
            draft, [(each.start, each.end) for each in find_blanks(draft)], ["sentence"], "", self.proposer.profile
        )
        lead = Lead(prose.window([OpenBlank(0, "sentence")], [], {}))
        return self.proposer.model.vocabulary.encode_chat(*prompt_for(lead))


def run_careful_bench(
    settings: Settings, model: str, gguf: Path | None, rounds: int, long: bool, say: Say
) -> dict[str, Any]:
    """With `long`, a draft of 10,000 words is timed too. A ratio that was not measured is None."""
    if gguf:
        check_peer(gguf)
        if choose_device(settings) != "cpu":
            raise InkfillError("llama.cpp is timed on the CPU. Set INKFILL_DEVICE=cpu, or leave out --gguf.")
    threads = settings.threads or usable_cores()
    run = _Run(Engine(settings), model, say)
    for seed in range(rounds):
        run.round(seed, long)
    peak = peak_megabytes()
    peer = _time_peer(gguf, threads, run, rounds, say) if gguf else None
    mean = {name: fmean(each) for name, each in run.seconds.items()}
    return {
        **{
            name: mean[one] / mean[other] if {one, other} <= set(mean) else None
            for name, (one, other) in _RATIOS.items()
        },
        "requests": {
            name: {"count": len(each), "seconds": mean[name], "fill_tokens": fmean(run.lengths[name] or [0])}
            for name, each in run.seconds.items()
        },
        "peak_memory_mb": peak,
        "hardware": describe_hardware(threads, choose_device(settings)),
        "runtime": run.proposer.runtime,
        "peer": peer,
    }


def _time_peer(gguf: Path, threads: int, run: _Run, rounds: int, say: Say) -> str:
    """Adds the peer's figures to the run's, and returns what the peer is."""
    proposer = run.proposer
    say("Loading llama.cpp, which then reads the prompt's examples.")
    pieces, temperature = proposer.model.vocabulary.pieces, proposer.profile.temperatures["sentence"]
    with closing(LlamaPeer(gguf, threads, pieces, temperature)) as peer:
        peer.keep(run.examples)
        for seed, prompt in enumerate(run.prompts * rounds):
            started = perf_counter()
            samples = peer.draw(prompt, seed)
            run.seconds["llama.cpp"].append(perf_counter() - started)
            run.lengths["llama.cpp"] += map(len, samples)
            say(f"llama.cpp: {run.seconds['llama.cpp'][-1]:.1f} s.")
        return peer.description


def _prose(words: int) -> str:
    """Paragraphs to stand before the story. They share names and things with it, so that passages get chosen."""
    random, text = Random(words), ""
    while len(text.split()) < words:
        parts = ([random.choice(choices) for choices in _SENTENCE_PARTS] for _ in range(_PARAGRAPH_SENTENCES))
        text += " ".join("{}, {} {} {}.".format(*each) for each in parts) + "\n\n"
    return text
