"""Trains the careful model's adapter for missing sentences. The same command resumes a run that was killed.

    python -m scripts.train_chat_adapter assets/models/lm/examples.jsonl OUT

It writes the adapter and its loss plot to OUT. OUT/readings takes about 6 GB, and can be deleted afterwards.
"""

import sys
from pathlib import Path

from core.base.settings import Settings
from core.infillers.registry import LANGUAGE_MODEL
from core.networks.chat.vocabulary import ChatVocabulary
from core.networks.fetching import fetched
from core.training.card import plot_losses
from core.training.chat import Readings, train_adapter
from core.training.gaps import Written, gap_of
from core.training.loop import History

HELD_OUT = 64
PASSES = 1


def report(history: History) -> None:
    training, held_out = history.training[-1][1], history.validation[-1][1]
    print(f"Step {history.step}, {history.tokens:,} tokens: {training:.3f} bits, held out {held_out:.3f}", flush=True)


def main(examples: Path, folder: Path) -> None:
    files = fetched(LANGUAGE_MODEL)
    vocabulary = ChatVocabulary(files)
    gaps = [gap_of(Written.model_validate_json(line), vocabulary) for line in examples.read_bytes().splitlines()]
    readings = Readings(files, Settings(), gaps, folder / "readings")
    print(f"Reading {len(gaps):,} prompts.", flush=True)
    readings.read(gaps)
    history = train_adapter(files, gaps, readings, HELD_OUT, PASSES, folder, report)
    plot_losses(history).savefig(folder / "loss.png", dpi=110)
    before, after = history.validation[0][1], history.validation[history.best][1]
    print(f"Bits per character on held-out examples: {before:.3f} before, {after:.3f} after.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
