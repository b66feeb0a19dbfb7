"""llama.cpp as the peer of the careful model: it draws plain samples of a sentence in one batch."""

import ctypes
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from core.base.errors import InkfillError
from core.decoding.rules import ends_sentence

SAMPLES = 6

_TOP = 40
_MOST_TOKENS = 48
_CONTEXT_TOKENS = 2048

Row = tuple[int, int, Sequence[int], bool]
"""A token, its position, the samples that it belongs to, and whether what follows it is wanted."""


def check_peer(gguf: Path) -> None:
    """Refuses before any time is spent on measuring."""
    try:
        with gguf.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InkfillError(f"{gguf} is not a GGUF file.")
    except OSError as error:
        raise InkfillError(f"{gguf} cannot be read: {error.strerror}.") from None
    if not find_spec("llama_cpp"):
        raise InkfillError("--gguf needs the package llama-cpp-python. docs/measurements.md says how to build it.")


class LlamaPeer:
    def __init__(self, gguf: Path, threads: int, pieces: Sequence[str], temperature: float) -> None:
        """`pieces` is the text of each token of Inkfill's model, which must have the same tokens."""
        import llama_cpp

        self._llama = llama = llama_cpp
        self._pieces, self._temperature = pieces, temperature
        self._silence = llama.llama_log_callback(lambda *_: None)  # it must live as long as the library may call it
        llama.llama_log_set(self._silence, ctypes.c_void_p())
        llama.llama_backend_init()
        placed = llama.llama_model_default_params()
        placed.n_gpu_layers = 0
        if not (model := llama.llama_model_load_from_file(bytes(gguf), placed)):
            raise InkfillError(f"llama.cpp cannot load {gguf}.")
        self._model, self._vocabulary = model, llama.llama_model_get_vocab(model)
        if llama.llama_vocab_n_tokens(self._vocabulary) != len(pieces):
            raise InkfillError(f"{gguf} was not made from the model that is being timed: their tokens differ.")
        options = llama.llama_context_default_params()
        options.n_ctx = options.n_batch = _CONTEXT_TOKENS
        options.n_threads = options.n_threads_batch = threads
        options.n_seq_max, options.kv_unified = SAMPLES, True  # one cache, in which the samples share the prompt
        self._context = llama.llama_init_from_model(model, options)
        self._batch = llama.llama_batch_init(_CONTEXT_TOKENS, 0, SAMPLES)
        self._kept = 0

    @property
    def description(self) -> str:
        """The model's kind and precision, and the vector instructions that the library was built with."""
        text = ctypes.create_string_buffer(200)
        self._llama.llama_model_desc(self._model, text, len(text))
        built = re.findall(r"\b(AVX\w*|NEON|FMA) = 1", self._llama.llama_print_system_info().decode())
        return f"{text.value.decode()}, built with {', '.join(built) or 'no vector instructions'}"

    def keep(self, beginning: Sequence[int]) -> None:
        """Reads the tokens that every later prompt begins with."""
        self._decode([(token, place, range(SAMPLES), False) for place, token in enumerate(beginning)])
        self._kept = len(beginning)

    def draw(self, prompt: Sequence[int], seed: int) -> list[list[int]]:
        """The tokens of each sample. A sample leaves the batch as soon as its sentence ends."""
        llama = self._llama
        llama.llama_memory_seq_rm(llama.llama_get_memory(self._context), -1, self._kept, -1)
        places = range(self._kept, len(prompt))
        self._decode([(prompt[place], place, range(SAMPLES), place == places[-1]) for place in places])
        sampler = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_top_k(_TOP))
        llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_temp(self._temperature))
        llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_dist(seed))
        samples: list[list[int]] = [[] for _ in range(SAMPLES)]
        rows = dict.fromkeys(range(SAMPLES), len(places) - 1)  # for each growing sample, its row in the last batch
        while True:
            for sample, row in rows.items():
                samples[sample].append(llama.llama_sampler_sample(sampler, self._context, row))
            rows = {sample: row for row, sample in enumerate(each for each in rows if not self._ended(samples[each]))}
            if not rows:
                llama.llama_sampler_free(sampler)
                return samples
            self._decode([(samples[each][-1], len(prompt) + len(samples[each]) - 1, [each], True) for each in rows])

    def close(self) -> None:
        self._llama.llama_batch_free(self._batch)
        self._llama.llama_free(self._context)
        self._llama.llama_model_free(self._model)

    def _ended(self, tokens: list[int]) -> bool:
        text = "".join(self._pieces[token] for token in tokens).lstrip()
        closed = self._llama.llama_vocab_is_eog(self._vocabulary, tokens[-1])
        return closed or len(tokens) >= _MOST_TOKENS or "\n" in text or ends_sentence(text)

    def _decode(self, rows: Sequence[Row]) -> None:
        batch = self._batch
        batch.n_tokens = len(rows)
        for index, (token, position, samples, wanted) in enumerate(rows):
            batch.token[index], batch.pos[index], batch.logits[index] = token, position, wanted
            batch.n_seq_id[index] = len(samples)
            for place, sample in enumerate(samples):
                batch.seq_id[index][place] = sample
        if status := self._llama.llama_decode(self._context, batch):
            raise InkfillError(f"llama.cpp failed to decode, with the status {status}.")
