"""Times Inkfill against its peers: the same drafts and threads, in turns, in one run.

A `request` is a whole default request with nothing cached. `decode`, `generate` and `ctranslate2` each encode the
draft and sample 16 sequences of exactly 12 tokens from the 50 likeliest at each step.
"""

import platform
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

import numpy as np

from core.base.lru import empty_caches
from core.base.schema import DEFAULT_MODEL, FillRequest
from core.base.settings import Settings
from core.engine.engine import Engine
from core.evaluation.scale import peak_megabytes
from core.infillers.protocol import Infiller, Move
from core.networks.device import usable_cores
from core.networks.t5.checkpoint import T5_BASE, Checkpoint
from core.text.template import Role, Template

SEQUENCES, TOKENS, TOP = 16, 12, 50
DRAFTS = (
    "The hotel room was ___, and the staff were ___.",
    "The film starts ___ and ends with ___.",
    "After the storm, the village looked ___ and the people felt ___.",
    "Her first novel is ___, but the second one is ___.",
    "We ordered the ___ and it arrived ___.",
    "The results were ___, so the team decided to ___.",
)
_SETTLE = 0.25  # seconds for the last system's threads to stop spinning

System = Callable[[str], object]


def run_bench(settings: Settings, rounds: int) -> dict[str, Any]:
    threads = settings.threads or usable_cores()
    engine = Engine(settings)
    models = engine._models
    infiller, random = models.infiller(DEFAULT_MODEL), np.random.default_rng(0)

    def request(draft: str) -> object:
        seed = int(random.integers(2**31))
        return engine.fill(FillRequest(draft=draft, attributes=["sentiment:negative"], seed=seed))

    systems: dict[str, System] = {"request": request, "decode": lambda draft: _decode(infiller, draft, random)}
    request(DRAFTS[0])
    peak = peak_megabytes()
    device = getattr(models.runtime, "device", "cpu")
    checkpoint = Checkpoint(T5_BASE)
    systems["generate"] = _generate(checkpoint, threads, device)
    if find_spec("ctranslate2"):
        systems["ctranslate2"] = _ctranslate2(checkpoint, threads, device)

    times: dict[str, list[float]] = {name: [] for name in systems}
    for turn, draft in enumerate([DRAFTS[0], *DRAFTS * rounds]):
        for name, system in systems.items():
            empty_caches()
            sleep(_SETTLE)
            started = perf_counter()
            system(draft)
            if turn:  # the first turn warms each system up
                times[name].append(perf_counter() - started)
    medians = {name: float(np.median(each)) for name, each in times.items()}
    return {
        "request_vs_generate": medians["request"] / medians["generate"],
        "decode_vs_generate": medians["decode"] / medians["generate"],
        "decode_vs_ctranslate2": medians["decode"] / medians["ctranslate2"] if "ctranslate2" in medians else None,
        "seconds": {name: {"median": medians[name], "p95": float(np.percentile(times[name], 95))} for name in times},
        "peak_memory_mb": peak,
        "hardware": describe_hardware(threads, device),
        "runtime": models.runtime.name,
    }


def _template(draft: str) -> Template:
    texts = tuple(draft.split("___"))
    roles: tuple[Role, ...] = ("phrase",)
    return Template(texts, roles * (len(texts) - 1))


def _decode(infiller: Infiller, draft: str, random: np.random.Generator) -> None:
    """Samples TOKENS steps, counting the start token.

    Sequences share only that token, so that the work is comparable.
    """
    steps = infiller.begin(_template(draft))
    moves = [steps.first]
    for _ in range(TOKENS - 1):
        nexts, moves = steps.follow(moves), []
        for node, tokens, log_probabilities in nexts:
            top = np.argpartition(-log_probabilities[1:], TOP)[:TOP] + 1
            drawn = top[np.argsort(-log_probabilities[top] - random.gumbel(size=TOP))[: SEQUENCES // len(nexts)]]
            moves += [Move(node, int(token), 0) for token in tokens[drawn]]


def _generate(checkpoint: Checkpoint, threads: int, device: str) -> System:
    import torch
    from transformers import T5ForConditionalGeneration

    torch.set_num_threads(threads)
    model: Any = T5ForConditionalGeneration.from_pretrained(checkpoint.folder, dtype=torch.float32)
    model.to(device)

    def generate(draft: str) -> object:
        ids = torch.tensor([checkpoint.vocabulary.encode_template(_template(draft))], device=device)
        lengths = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
        return model.generate(ids, do_sample=True, top_k=TOP, num_return_sequences=SEQUENCES, **lengths).tolist()

    return generate


def _ctranslate2(checkpoint: Checkpoint, threads: int, device: str) -> System:
    import ctranslate2
    from transformers import AutoTokenizer

    with TemporaryDirectory() as folder:
        converter = ctranslate2.converters.TransformersConverter(str(checkpoint.folder))
        converter.convert(folder, quantization="int8", force=True)
        translator = ctranslate2.Translator(
            folder, device="cuda" if device == "cuda" else "cpu", compute_type="int8", intra_threads=threads
        )
    tokenizer: Any = AutoTokenizer.from_pretrained(checkpoint.folder)

    def translate(draft: str) -> object:
        tokens = tokenizer.convert_ids_to_tokens(checkpoint.vocabulary.encode_template(_template(draft)))
        lengths = {"min_decoding_length": TOKENS, "max_decoding_length": TOKENS}
        return translator.translate_batch([tokens], beam_size=1, sampling_topk=TOP, num_hypotheses=SEQUENCES, **lengths)

    return translate


def describe_hardware(threads: int, device: str) -> str:
    import torch

    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    gpu = {"cpu": "", "mps": ", Apple GPU"}.get(device)
    return f"{names[0] if names else platform.machine()}, {threads} threads" + (
        f", {torch.cuda.get_device_name()}" if gpu is None else gpu
    )
