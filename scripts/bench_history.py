"""Measures what the history costs: the disk that an accept in a long draft adds, and the memory that an export takes.

python scripts/bench_history.py [--edits 5000] [--words 40000] [--postgres URL]
"""

import argparse
import multiprocessing
import os
import sys
import threading
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from core.base.settings import Settings
from core.files.edits import AcceptRequest, ExportFormat
from core.store import Store

_SYLLABLES = [start + end for start in "bdfghklmnprstw" for end in ("a", "e", "i", "o", "ar", "en", "ou")]


def prose(random: Random, words: int) -> str:
    """Made-up words in sentences and paragraphs of usual lengths. No sentence repeats, so none is shared by luck."""
    sentences = []
    while words > 0:
        length = min(words, random.randint(5, 25))
        sentence = " ".join("".join(random.choices(_SYLLABLES, k=random.randint(1, 3))) for _ in range(length))
        sentences.append(f"{sentence.capitalize()}." + random.choice([" "] * 5 + ["\n\n"]))
        words -= length
    return "".join(sentences)


def accept_at(random: Random, text: str, note: str) -> tuple[AcceptRequest, str]:
    """Retypes a word, blanks another elsewhere, and accepts a fill as the page does. Also returns the new text."""
    for replacement in (prose(random, 1)[:4], "___"):
        start = text.index(" ", random.randrange(len(text) - 500)) + 1
        text = text[:start] + replacement + text[text.index(" ", start) :]
    fills = [prose(random, 3).strip() for _ in range(6)]
    candidates = [{"text": "", "fills": [fill], "relevance": random.random(), "fluency": 0.5} for fill in fills]
    alternatives = {"unmodified": fills[:3], "steered": fills[3:]}
    result = {
        "draft": text,
        "blanks": [{"start": start, "end": start + 3, "kind": "phrase", "alternatives": alternatives}],
        "unmodified": candidates[:3],
        "steered": candidates[3:],
        "notes": [],
        "seed": 1,
        "seconds": 1,
        "settings": {"attributes": ["sentiment:positive"], "relevance": 0.6, "fluency": 0.5, "note": note},
        "versions": {"model": "t5"},
    }
    request = AcceptRequest.model_validate({"draft": text, "fills": fills[3:4], "source": "steered", "result": result})
    return request, text[:start] + fills[3] + text[start + 3 :]


def size_of(store: Store, settings: Settings) -> int:
    if not settings.database_url:
        return (settings.home / "inkfill.db").stat().st_size
    with store._database.read() as session:
        return session.connection().exec_driver_sql("SELECT pg_database_size(current_database())").scalar_one()


def export(settings: Settings, format: ExportFormat) -> None:
    """Runs in a new process, so that it cannot use memory which storing the edits has left free."""
    store, process, done = Store.open(settings), psutil.Process(), threading.Event()
    before = peak = process.memory_info().rss

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.01):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch).start()
    with open(os.devnull, "w", encoding="utf-8", newline="") as file:
        count = store.edits.export(None, file, format)
    done.set()
    print(f"Exporting {count:,} edits as {format} added {(peak - before) / 1e6:.0f} MB of memory.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=5000)
    parser.add_argument("--words", type=int, default=40_000)
    parser.add_argument("--formats", nargs="*", default=["jsonl", "json", "csv"])
    parser.add_argument("--postgres", help="the address of an empty database")
    options, random = parser.parse_args(), Random(0)
    text, note = prose(random, options.words), prose(random, 10_000)[:50_000]
    with TemporaryDirectory() as folder:
        settings = Settings(home=Path(folder), database_url=options.postgres, backups=None)
        with closing(Store.open(settings)) as store:
            empty = size_of(store, settings)
            for count in range(1, options.edits + 1):
                request, text = accept_at(random, text, note)
                store.edits.add(store.local_writer, request)
                if count in (50, options.edits):
                    each = (size_of(store, settings) - empty) / count / 1000
                    print(f"{count:,} accepts in {len(text):,} characters added {each:.1f} kB each.", flush=True)
        for format in options.formats:
            child = multiprocessing.get_context("spawn").Process(target=export, args=(settings, format))
            child.start()
            child.join()


if __name__ == "__main__":
    main()
