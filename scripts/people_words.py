"""Writes the guard's lists of words for people and places, assets/words/people.toml, from WordNet 3.0.

Usage: python scripts/people_words.py FOLDER, where the folder holds WordNet's data.noun, index.noun and data.adj.
"""

import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

PERSON_FILE = "18"  # WordNet's number for the lexicographer file noun.person.
# Each root is a word and the number of its sense, counted from 1.
MEMBER_ROOTS = [("inhabitant", 1), ("native", 1), ("religious_person", 1), ("person_of_color", 1), ("amerindian", 1)]
MEMBER_ROOTS += [("slav", 1), ("african", 1), ("white", 1), ("national", 1), ("jew", 1)]
PLACE_ROOTS = [("country", 2), ("state", 4), ("continent", 1)]
OUT = Path(__file__).parent.parent / "assets" / "words" / "people.toml"


@dataclass(frozen=True)
class Synset:
    file: str
    words: list[str]
    pointers: list[tuple[str, str]]
    """Each is a kind of relation, and the offset of the related noun."""


def read_synsets(path: Path) -> dict[str, Synset]:
    synsets = {}
    for parts in entries(path):
        end = 4 + 2 * int(parts[3], 16)
        related = parts[end + 1 : end + 1 + 4 * int(parts[end])]
        pointers = [(related[i], related[i + 1]) for i in range(0, len(related), 4) if related[i + 2] == "n"]
        synsets[parts[0]] = Synset(parts[1], [word.partition("(")[0] for word in parts[4:end:2]], pointers)
    return synsets


def entries(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def main(folder: Path) -> None:
    nouns, adjectives = read_synsets(folder / "data.noun"), read_synsets(folder / "data.adj")
    senses = {parts[0]: parts[-int(parts[2]) :] for parts in entries(folder / "index.noun")}

    def below(roots: list[tuple[str, int]], *relations: str) -> set[str]:
        found = [senses[word][sense - 1] for word, sense in roots]
        for offset in found:
            found += [target for relation, target in nouns[offset].pointers if relation in relations]
        return set(found)

    def names(synsets: list[Synset]) -> set[str]:
        return {word.lower() for synset in synsets for word in synset.words if word.istitle()}

    members, places = below(MEMBER_ROOTS, "~"), below(PLACE_ROOTS, "~", "~i")
    sources = members | places
    derived = [each for each in adjectives.values() if any(r == "\\" and to in sources for r, to in each.pointers)]
    named = names([nouns[offset] for offset in members] + derived)
    everyday = {word for synset in [*nouns.values(), *adjectives.values()] for word in synset.words if word.islower()}
    lists = {
        "people": {
            word for word, own in senses.items() if nouns[own[0]].file == PERSON_FILE and word in nouns[own[0]].words
        },
        "members": named - everyday,
        "capitalised_members": named & everyday,
        "places": names([nouns[offset] for offset in places]),
    }
    notice = [line.split(maxsplit=1)[1:] for line in (folder / "data.noun").read_text().splitlines()[:29]]
    text = "# scripts/people_words.py makes this file from WordNet 3.0, which comes with the notice below.\n#\n"
    text += "".join(f"# {''.join(line)}".rstrip() + "\n" for line in notice)
    for name, words in lists.items():
        listed = " ".join(sorted(word for word in words if word.isalpha() and len(word) > 2))
        text += f'\n{name} = """\n{textwrap.fill(listed, 120)}\n"""\n'
    OUT.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
