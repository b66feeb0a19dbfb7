"""Which words English has, how common they are, and which are also names. assets/english/README.md has the sources."""

import gzip
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

COMMON = 35
"""The level of the words that a small dictionary has."""
UNKNOWN = 100


def read_lines(name: str) -> list[str]:
    return gzip.decompress((files("assets") / "english" / f"{name}.tsv.gz").read_bytes()).decode().splitlines()


def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads((files("assets") / "english" / f"{name}.toml").read_text("utf-8"))


def rarity(word: str) -> int:
    """From 10 for the commonest words to 60, or UNKNOWN. The word is in lower case, and may be inflected."""
    return _lists()[0].get(word, UNKNOWN)


def is_word(word: str) -> bool:
    return word in _lists()[0]


def is_known_name(word: str) -> bool:
    """Whether the word, in just this letter case, is a well-known name. It may be an ordinary word too, as Mark is."""
    return word in _lists()[1]


@cache
def _lists() -> tuple[dict[str, int], frozenset[str]]:
    listed = dict(line.split("\t") for line in read_lines("words"))
    names = frozenset(listed.pop("names").split())
    levels: dict[str, int] = {}
    for level, words in listed.items():
        levels |= dict.fromkeys(words.split(), int(level))
    return levels, names
