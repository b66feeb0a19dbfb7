"""Reduces SCOWL and WordNet to the files in assets/english. Its README gives their formats and terms.

It reads the folders that Debian's packages scowl, wordnet-base and wordnet-sense-index install.
"""

import argparse
import gzip
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

OUT = Path(__file__).parent.parent / "assets" / "english"
LEVELS = (10, 20, 35, 40, 50, 55, 60)
"""SCOWL's lists, from the commonest words to those that a large spelling checker knows."""
NAME_LEVEL = 50
PARTS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
SENSE_PARTS = dict(zip("12345", "nvara", strict=True))
LINKS = {"@": "broader", "~": "narrower", "&": "similar", "^": "similar", "$": "similar", "!": "opposite"}

# Each is the American letters and the British ones. A word and its respelling must both be in SCOWL.
CHANGES = """or:our iz:is yz:ys er:re ered:red ering:ring l:ll ll:l e:ae e:oe ns:nc og:ogue oged:ogued oging:oguing
gm:gem gray:grey mol:moul plow:plough skep:scep coz:cos sulf:sulph ajam:yjam mustach:moustach euver:oeuvre
euvere:oeuvre euveri:oeuvri draft:draught artif:artef inum:inium airplane:aeroplane jewelry:jewellery
aging:ageing kabl:keabl zabl:zeabl vabl:veabl labl:leabl let:lette lusk:lusc icoric:iquoric chili:chilli
ialt:ialit practic:practis check:cheque check:chequ gram:gramme tire:tyre curb:kerb story:storey stories:storeys
inquir:enquir worship:worshipp tidb:titb buret:burett"""
MISPAIRED = re.compile(r"cardi|costumi|fay|haems?$|noven|patin|p[er]+formative|pris|snowsh|trabec|dialog|analog")
"""The starts of words that those changes pair with a different word, or that both countries spell in both ways."""
ONLY_TOWARDS_US = """learnt:learned spelt:spelled spoilt:spoiled spilt:spilled dreamt:dreamed amongst:among whilst:while
amidst:amid"""
BOTH_WAYS = "math:maths mom:mum moms:mums"


def pairs(listed: str) -> list[tuple[str, str]]:
    return [(old, new) for old, _, new in (pair.partition(":") for pair in listed.split())]


def read_list(scowl: Path, name: str, level: int) -> set[str]:
    path = scowl / f"{name}.{level}"
    listed = path.read_text("utf-8").split() if path.exists() else []
    return {word for word in listed if not word.endswith("'s")}


def read_lists(scowl: Path, names: Iterable[str], most: int = LEVELS[-1]) -> set[str]:
    return {word for name in names for level in LEVELS if level <= most for word in read_list(scowl, name, level)}


def word_levels(scowl: Path) -> dict[str, int]:
    levels: dict[str, int] = {}
    for level in reversed(LEVELS):
        for name in ("english-words", "american-words", "british-words", "british_z-words", "english-contractions"):
            levels |= dict.fromkeys((word for word in read_list(scowl, name, level) if word.islower()), level)
    return levels


def word_lines(scowl: Path, levels: dict[str, int]) -> Iterator[str]:
    for level in LEVELS:
        yield f"{level}\t{' '.join(sorted(word for word in levels if levels[word] == level))}"
    lists = [f"{kind}-{part}" for kind in ("english", "american", "british") for part in ("upper", "proper-names")]
    yield f"names\t{' '.join(sorted(read_lists(scowl, lists, NAME_LEVEL)))}"


def spelling_lines(scowl: Path) -> Iterator[str]:
    shared = read_lists(scowl, ["english-words"])
    american, british = (shared | read_lists(scowl, [f"{name}-words"]) for name in ("american", "british"))
    changes = pairs(CHANGES)
    backwards = [(uk, us) for us, uk in changes]
    to_uk = _respellings(american - british, british, shared, changes) | dict(pairs(BOTH_WAYS))
    to_us = _respellings(british - american, american, shared, backwards)
    to_us |= dict(pairs(ONLY_TOWARDS_US)) | {uk: us for us, uk in pairs(BOTH_WAYS)}
    for country, respellings in (("uk", to_uk), ("us", to_us)):
        yield from (f"{country}\t{old}\t{new}" for old, new in sorted(respellings.items()))


def _respellings(
    foreign: set[str], known: set[str], shared: set[str], changes: list[tuple[str, str]]
) -> dict[str, str]:
    """For each foreign word, a known one that is one or two changes away. One peculiar to its country is preferred."""
    found, peculiar = {}, known - shared
    for word in foreign:
        once = _changed([word], changes)
        near = [each for each in once if each in known] or [e for e in _changed(once, changes) if e in peculiar]
        if near and word.islower() and not MISPAIRED.match(word):
            found[word] = min(near, key=shared.__contains__)
    return found


def _changed(words: list[str], changes: list[tuple[str, str]]) -> list[str]:
    return [
        word[: match.start()] + new + word[match.end() :]
        for word in words
        for old, new in changes
        if old in word
        for match in re.finditer(old, word)
    ]


def read_synsets(wordnet: Path, levels: dict[str, int]) -> dict[str, tuple[str, list[str], list[list[str]]]]:
    """Maps each synset that has a known word to its category, those words and its pointers."""
    synsets = {}
    for name, part in PARTS.items():
        for line in (wordnet / f"data.{name}").read_text("latin-1").splitlines():
            if not line.startswith(" "):
                offset, category, _, count, *rest = line.partition(" | ")[0].split()
                end = 2 * int(count, 16)
                lemmas = [re.sub(r"\(.*", "", lemma).replace("_", " ") for lemma in rest[:end:2]]
                known = [lemma for lemma in lemmas if all(word in levels for word in re.split("[ -]", lemma))]
                pointers = [rest[end + 1 + 4 * each :][:3] for each in range(int(rest[end]))]
                if known:
                    synsets[part + offset] = category, known, pointers
    return synsets


def wordnet_lines(wordnet: Path, levels: dict[str, int]) -> tuple[list[str], list[str]]:
    """The lines of synsets.tsv.gz and of senses.tsv.gz."""
    synsets = read_synsets(wordnet, levels)
    numbers = {key: number for number, key in enumerate(synsets)}
    lines = []
    for key, (category, lemmas, pointers) in synsets.items():
        links: dict[str, list[str]] = {kind: [] for kind in LINKS.values()}
        for symbol, offset, part in pointers:
            if symbol in LINKS and (other := part.replace("s", "a") + offset) in numbers:
                links[LINKS[symbol]].append(str(numbers[other] - numbers[key]))
        linked = (" ".join(dict.fromkeys(steps)) for steps in links.values())
        lines.append("\t".join([key[0], str(int(category)), ",".join(lemmas), *linked]))
    senses: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
    for line in (wordnet / "index.sense").read_text("latin-1").splitlines():
        sense, offset, rank, count = line.split()
        lemma, _, code = sense.replace("_", " ").partition("%")
        if (key := SENSE_PARTS[code[0]] + offset) in synsets and lemma in synsets[key][1]:
            senses[lemma].append((int(rank), numbers[key], count))
    index = [
        f"{lemma}\t" + " ".join(f"{number}:{count}".removesuffix(":0") for _, number, count in sorted(senses[lemma]))
        for lemma in sorted(senses)
    ]
    return lines, index


def write(name: str, lines: Iterable[str]) -> None:
    (OUT / name).write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scowl", type=Path, default=Path("/usr/share/dict/scowl"))
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    given = parser.parse_args()
    levels = word_levels(given.scowl)
    write("words.tsv.gz", word_lines(given.scowl, levels))
    write("spellings.tsv.gz", spelling_lines(given.scowl))
    synsets, senses = wordnet_lines(given.wordnet, levels)
    write("synsets.tsv.gz", synsets)
    write("senses.tsv.gz", senses)


if __name__ == "__main__":
    main()
