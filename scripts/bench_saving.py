"""Measures how the time to save a .docx grows when every paragraph has changed. docs/files.md gives the figures."""

import io
import random
import time
from collections.abc import Callable
from functools import partial

import docx

from core.files.diff import TextChange
from core.files.documents import open_document, save_document

SIZES = (300, 3_000)
WORDS = "the a tide boat went out over flats and lay on side till evening gate was shut old harbour rope"


def manuscript(paragraphs: int) -> bytes:
    """Each paragraph has 45 words, one of them in italics."""
    words = WORDS.split()
    rng, document, file = random.Random(0), docx.Document(), io.BytesIO()
    for _ in range(paragraphs):
        paragraph = document.add_paragraph(" ".join(rng.choices(words, k=22)) + " ")
        paragraph.add_run(rng.choice(words)).italic = True
        paragraph.add_run(" " + " ".join(rng.choices(words, k=22)) + ".")
    document.save(file)
    return file.getvalue()


def saves(paragraphs: int) -> dict[str, Callable[[], bytes]]:
    """Ways of saving after a title is added and a tab is put before each paragraph."""
    original = manuscript(paragraphs)
    old = open_document(original, "a.docx")
    changes = [TextChange(0, 0, "Title\n\t"), *(TextChange(i + 1, i + 1, "\t") for i, c in enumerate(old) if c == "\n")]
    save = partial(save_document, "Title\n\t" + old.replace("\n", "\n\t"), "a.docx")
    return {
        "changes known": partial(save, original, changes),
        "changes tracked": partial(save, original, changes, tracked=True),
        "texts compared": partial(save, original),
        "no original": save,
    }


def measure(save: Callable[[], bytes]) -> tuple[float, int]:
    """The least CPU time of three saves, and the number of runs in italics."""
    times = []
    for _ in range(3):
        started = time.process_time()
        data = save()
        times.append(time.process_time() - started)
    paragraphs = docx.Document(io.BytesIO(data)).paragraphs
    return min(times), sum(bool(run.italic) for paragraph in paragraphs for run in paragraph.runs)


def main() -> None:
    small, large = map(saves, SIZES)
    for way in small:
        (first, _), (second, italics) = measure(small[way]), measure(large[way])
        print(f"{way}: {first:.2f} s and {second:.2f} s, ratio {second / first:.1f}, {italics:,} italics")


if __name__ == "__main__":
    main()
