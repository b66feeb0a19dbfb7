"""Times a chat model's requests against llama.cpp and against each other, in one run.

Every timed request has an attribute, so it fills and ranks both columns. The prompt's fixed examples have been read
beforehand, by both Inkfill and the peer, as they have been for every request but a writer's first.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from os.path import commonprefix
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any

from core.base.errors import InkfillError
from core.base.lru import empty_caches
from core.base.schema import FillRequest, FillResult
from core.base.settings import Settings
from core.decoding.chat_proposer import ChatProposer
from core.decoding.prompts import prompt_for
from core.decoding.proposer import Lead
from core.decoding.windows import OpenBlank, Prose
from core.engine.engine import Engine
from core.evaluation.bench import describe_hardware
from core.evaluation.llama_peer import LlamaPeer, check_peer
from core.evaluation.scale import peak_megabytes
from core.networks.device import choose_device, usable_cores
from core.text.draft import find_blanks

ATTRIBUTE = "sentiment:negative"
_STORY = (
    "Nora reached the station at six and bought a ticket to the coast. {} She found a seat by the window and put her "
    "bag on the rack. {} By the time the guard came through the carriage, the lights of the town were well behind them."
)
_WRITTEN = "The train was already waiting at the far platform.", "A man sat down opposite her and opened a newspaper."
FIRST_BLANK = _STORY.format("[sentence]", _WRITTEN[1])
SECOND_BLANK = _STORY.format(_WRITTEN[0], "[sentence]")
"""About 50 words each. The long drafts end with the same ones, so that only the length of the draft differs."""
DRAFTS = (
    "We stayed at the hotel for three nights in May. [sentence] On the last morning we spoke to the manager about it.",
    "The new software went live on Monday. [sentence] The team will meet on Friday to decide what to do next.",
    FIRST_BLANK,
)
REWRITTEN = "The committee read your proposal on 4 May, and it will send you a reply within two weeks."

_PARAGRAPH_SENTENCES = 3
_SENTENCE_PARTS = (
    ("That spring", "On the first of June", "After lunch", "A week later", "Before it grew dark", "In the end"),
    ("Nora", "her brother", "the doctor", "Mrs Hale", "an old friend", "the new teacher", "one of the farmers"),
    ("wrote a letter about", "asked about", "went to look at", "had a long talk about", "drew a picture of"),
    ("the station", "the house on the hill", "the summer fair", "a blue boat", "the orchard", "the school roof"),
)

Say = Callable[[str], object]


class _Run:
    """Inkfill's side. `seconds` and `tokens` hold, for each kind of request, the sums over all the rounds."""

    def __init__(self, engine: Engine, model: str, say: Say) -> None:
        proposer = engine._models.proposer(model)
        if not isinstance(proposer, ChatProposer):
            raise InkfillError(f"--careful times a chat model that runs here, such as careful or lm:NAME, not {model}.")
        self._engine, self._model, self._say, self.proposer = engine, model, say, proposer
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.tokens: dict[str, int] = defaultdict(int)
        self.prompts = [self._prompt(draft) for draft in DRAFTS]
        self.examples: list[int] = list(commonprefix(self.prompts))  # type: ignore[type-var]

    def round(self, seed: int) -> None:
        chat: Any = self.proposer.model
        chat.forget()
        empty_caches()
        self._engine.fill(self._request("It was [word].", seed))  # this reads the examples, and loads the discriminator
        for draft in DRAFTS:
            self._time("sentence", self._engine.fill, draft, seed)
        self._time("second blank in 50 words", self._engine.fill, SECOND_BLANK, seed)
        for words in (1_000, 10_000):
            earlier = _prose(words - len(FIRST_BLANK.split()))
            self._say(f"Reading {words:,} words ahead.")
            self._engine.read_ahead(self._request(earlier + FIRST_BLANK, seed), 0)
            self._time(f"first blank in {words:,} words", self._engine.fill, earlier + FIRST_BLANK, seed)
            if words == 1_000:
                self._time("second blank in 1,000 words", self._engine.fill, earlier + SECOND_BLANK, seed)
        self._engine.rewrite(FillRequest(draft="It rained.", goal="correct", candidates=1, model=self._model))
        self._time("rewrite", self._engine.rewrite, REWRITTEN, seed)

    def _time(self, name: str, call: Callable[[FillRequest], FillResult], draft: str, seed: int) -> None:
        started = perf_counter()
        result = call(self._request(draft, seed))
        self.seconds[name].append(perf_counter() - started)
        fills = [fill for blank in result.blanks for fill in blank.alternatives.unmodified + blank.alternatives.steered]
        self.tokens[name] += sum(len(self.proposer.model.vocabulary.encode(fill)) for fill in fills)
        self._say(f"{name.capitalize()}: {self.seconds[name][-1]:.1f} s.")

    def _request(self, draft: str, seed: int) -> FillRequest:
        return FillRequest(draft=draft, attributes=[ATTRIBUTE], model=self._model, seed=seed)

    def _prompt(self, draft: str) -> list[int]:
        """The tokens that the unmodified column is prompted with."""
        prose = Prose(
            draft, [(each.start, each.end) for each in find_blanks(draft)], ["sentence"], "", self.proposer.profile
        )
        lead = Lead(prose.window([OpenBlank(0, "sentence")], [], {}))
        return self.proposer.model.vocabulary.encode_chat(*prompt_for(lead))


def run_careful_bench(settings: Settings, model: str, gguf: Path | None, rounds: int, say: Say) -> dict[str, Any]:
    if gguf:
        check_peer(gguf)
    threads = settings.threads or usable_cores()
    run = _Run(Engine(settings), model, say)
    for seed in range(rounds):
        run.round(seed)
    peak = peak_megabytes()
    peer = _time_peer(gguf, threads, run, rounds, say) if gguf else None
    total = {name: sum(each) for name, each in run.seconds.items()}

    def ratio(name: str, other: str) -> float | None:
        return total[name] / total[other] if other in total else None

    a_token = {name: total[name] / run.tokens[name] for name in ("rewrite", "sentence") if run.tokens[name]}
    return {
        "request_vs_llama_cpp": ratio("sentence", "llama.cpp"),
        "second_blank_1000_vs_50_words": ratio("second blank in 1,000 words", "second blank in 50 words"),
        "read_ahead_10000_vs_1000_words": ratio("first blank in 10,000 words", "first blank in 1,000 words"),
        "rewrite_vs_fill_per_token": a_token["rewrite"] / a_token["sentence"] if len(a_token) == 2 else None,
        "requests": {
            name: {"count": len(each), "seconds": total[name] / len(each), "tokens": run.tokens[name] / len(each)}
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
            run.tokens["llama.cpp"] += sum(map(len, samples))
            say(f"llama.cpp: {run.seconds['llama.cpp'][-1]:.1f} s.")
        return peer.description


def _prose(words: int) -> str:
    """Paragraphs to stand before the story. They share names and things with it, so that passages get chosen."""
    random, text = Random(words), ""
    while len(text.split()) < words:
        parts = ([random.choice(choices) for choices in _SENTENCE_PARTS] for _ in range(_PARAGRAPH_SENTENCES))
        text += " ".join("{}, {} {} {}.".format(*each) for each in parts) + "\n\n"
    return text
