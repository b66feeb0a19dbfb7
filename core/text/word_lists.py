"""Reads the guard's lists of words from assets/words."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def word_file(file: str) -> dict[str, Any]:
    return tomllib.loads((files("assets") / "words" / f"{file}.toml").read_text(encoding="utf-8"))


@cache
def listed(file: str, name: str) -> frozenset[str]:
    return frozenset(word_file(file)[name].split())


@cache
def with_plurals(file: str, name: str) -> frozenset[str]:
    words = listed(file, name)
    return words.union(map(plural, words), (f"{word}es" for word in words if word.endswith("o")))


def plural(word: str) -> str:
    if word.endswith("man") and word not in ("german", "roman", "human"):
        return f"{word[:-3]}men"
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return f"{word}es"
    return f"{word[:-1]}ies" if re.search(r"[^aeiou]y$", word) else f"{word}s"
