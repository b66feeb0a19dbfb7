"""Works out what changed between two versions of a text, when the changes themselves are not known.

Lines are paired first, by the phrases that they share, and then words within each pair. Both steps use the same
method, which takes near-linear time: pair the items that have something rare in common, keep the longest series of
such pairs that is in order, and repeat between them.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from core.text.markup import PLACEHOLDER

_TOKEN = re.compile(rf"{PLACEHOLDER.pattern}|_+|[^\W_]+|.", re.DOTALL)
_WORD = re.compile(r"\w+")
_ROUNDS = 6  # Each round of pairing reads the text once.

Pair = tuple[int, int]
_Clues = Callable[[Sequence[str]], list[Iterable[Hashable]]]


class TextChange(NamedTuple):
    """The old text's characters from `start` to `end` become `text`."""

    start: int
    end: int
    text: str
    author: str = "Inkfill"
    """The name under which the change is tracked."""


class _Match(NamedTuple):
    old: int
    new: int
    size: int


def changes_between(old: str, new: str, offset: int = 0) -> Iterator[TextChange]:
    """Yields the changes, in whole words, that turn `old` into `new`. `offset` is added to their positions."""
    for before, after in _gaps(_line_matches(old, new), old, new):
        # Words may have moved across a line end, where a paragraph was split or two were joined.
        a, b = old[before], new[after]
        for inner, text in _gaps(_word_matches(a, b) if "\n" in a + b else [], a, b):
            yield TextChange(offset + before.start + inner.start, offset + before.start + inner.stop, b[text])


def pair_lines(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """The indices of the lines that are versions of each other, in order."""
    return list(_pair(old, new, _phrases, in_step=True))


def _line_matches(old: str, new: str) -> Iterator[_Match]:
    a, b = old.split("\n"), new.split("\n")
    a_starts, b_starts = (list(accumulate((len(line) + 1 for line in lines), initial=0)) for lines in (a, b))
    previous = None
    for i, j in pair_lines(a, b):
        if previous == (i - 1, j - 1):
            yield _Match(a_starts[i] - 1, b_starts[j] - 1, 1)
        previous = i, j
        for match in [_Match(0, 0, len(a[i]))] if a[i] == b[j] else _word_matches(a[i], b[j]):
            yield _Match(a_starts[i] + match.old, b_starts[j] + match.new, match.size)


def _word_matches(old: str, new: str) -> list[_Match]:
    a, b = _TOKEN.findall(old), _TOKEN.findall(new)
    a_starts, b_starts = (list(accumulate(map(len, tokens), initial=0)) for tokens in (a, b))
    return [_Match(a_starts[i], b_starts[j], len(a[i])) for i, j in _pair(a, b, _words, in_step=False)]


def _gaps(matches: Iterable[_Match], old: str, new: str) -> Iterator[tuple[slice, slice]]:
    """Yields each stretch between the matches, as a slice of the old text and a slice of the new."""
    i = j = 0
    for match in [*matches, _Match(len(old), len(new), 0)]:
        if (i, j) != (match.old, match.new):
            yield slice(i, match.old), slice(j, match.new)
        i, j = match.old + match.size, match.new + match.size


def _phrases(lines: Sequence[str]) -> list[Iterable[Hashable]]:
    """A line is known by each run of three words in it. A shorter line is known only with the lines after it."""
    words = (_WORD.findall(line) for line in lines)
    return [
        dict.fromkeys(zip(each, each[1:], each[2:], strict=False)) or ["\n".join(lines[index : index + 3])]
        for index, each in enumerate(words)
    ]


def _words(tokens: Sequence[str]) -> list[Iterable[Hashable]]:
    """Spaces and punctuation are no sign of a match: two unrelated sentences share them."""
    return [[token] if len(token) > 1 or token.isalnum() or token == "\n" else [] for token in tokens]


def _pair(
    old: Sequence[str], new: Sequence[str], clues: _Clues, in_step: bool, at: Pair = (0, 0), rounds: int = _ROUNDS
) -> Iterator[Pair]:
    """With `in_step`, equally many items with nothing in common are paired in order. `at` is added to the indices."""
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    yield from ((at[0] + i, at[1] + i) for i in range(head))
    a, b, at = old[head : len(old) - tail], new[head : len(new) - tail], (at[0] + head, at[1] + head)
    anchors: list[Pair] = []
    if a and b and rounds:
        places = _places(clues(a)), _places(clues(b))
        in_order = [(i, i) for i in range(len(a))] if in_step and len(a) == len(b) else []
        anchors = _anchors(*places, strict=True) or in_order or _anchors(*places, strict=False)
    i = j = 0
    for anchor in [*anchors, (len(a), len(b))] if anchors else []:
        if i < anchor[0] and j < anchor[1]:
            yield from _pair(a[i : anchor[0]], b[j : anchor[1]], clues, in_step, (at[0] + i, at[1] + j), rounds - 1)
        if anchor[0] < len(a):
            yield at[0] + anchor[0], at[1] + anchor[1]
        i, j = anchor[0] + 1, anchor[1] + 1
    yield from ((at[0] + len(a) + i, at[1] + len(b) + i) for i in range(tail))


def _places(clues: list[Iterable[Hashable]]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for index, own in enumerate(clues):
        for clue in own:
            places[clue].append(index)
    return places


def _anchors(old: dict[Hashable, list[int]], new: dict[Hashable, list[int]], strict: bool) -> list[Pair]:
    """Each clue votes for pairing its first places, its second places and so on. A rarer clue has more weight.

    With `strict`, a clue votes only if it is as frequent in the new text as in the old.
    """
    votes: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for clue, places in old.items():
        others = new.get(clue, ())
        if not strict or len(places) == len(others):
            for i, j in zip(places, others, strict=False):
                votes[i][j] += 1 / len(places)
    return _longest_in_order([(i, max(votes[i], key=votes[i].__getitem__)) for i in sorted(votes)])


def _longest_in_order(pairs: list[Pair]) -> list[Pair]:
    """The longest series of these pairs in which the second index rises too, found by patience sorting."""
    tops: list[Pair] = []
    previous: dict[Pair, Pair | None] = {}
    for pair in pairs:
        pile = bisect_left(tops, pair[1], key=lambda top: top[1])
        previous[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    series = tops[-1:]
    while series and (before := previous[series[-1]]):
        series.append(before)
    return series[::-1]
