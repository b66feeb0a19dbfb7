"""Finds what changed between two versions of a text, by line and by word.

When an exact comparison would take too long, everything between the common start and end counts as one change.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

_TOKEN = re.compile(r"_+|[^\W_]+|.", re.DOTALL)
_MOST_COMPARISONS = 2_000_000


class TextChange(NamedTuple):
    """The old text's characters from `start` to `end` become `text`."""

    start: int
    end: int
    text: str


def matches(old: Sequence[str], new: Sequence[str]) -> list[Match]:
    """Runs of equal items, in order. The last run reaches the end of both sequences, and may be empty."""
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher, counts = SequenceMatcher(None, a, b), Counter(b)
    popular = len(b) // 100 + 1 if len(b) >= 200 else len(b)  # difflib does not look up items commoner than this
    affordable = sum(counts[item] for item in a if counts[item] <= popular) <= _MOST_COMPARISONS
    middle = matcher.get_matching_blocks()[:-1] if affordable else []
    return [
        Match(0, 0, head),
        *(Match(head + i, head + j, size) for i, j, size in middle),
        Match(len(old) - tail, len(new) - tail, tail),
    ]


def gaps(runs: Sequence[Match]) -> Iterator[tuple[slice, slice]]:
    """Yields each stretch between the matching runs, as a slice of the old sequence and a slice of the new."""
    i = j = 0
    for run in runs:
        if (i, j) != (run.a, run.b):
            yield slice(i, run.a), slice(j, run.b)
        i, j = run.a + run.size, run.b + run.size


def word_changes(old: str, new: str, offset: int = 0) -> Iterator[TextChange]:
    """Yields the changes, in whole words, that turn `old` into `new`. `offset` is added to their positions."""
    a, b = _TOKEN.findall(old), _TOKEN.findall(new)
    starts = list(accumulate(map(len, a), initial=offset))
    for before, after in gaps(matches(a, b)):
        yield TextChange(starts[before.start], starts[before.stop], "".join(b[after]))
