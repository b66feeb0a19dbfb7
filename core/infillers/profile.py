"""How a family of models likes to be shown a draft, and how its fills are best drawn and weighed."""

from collections.abc import Mapping
from dataclasses import dataclass

from core.base.schema import Kind


@dataclass(frozen=True, eq=False)
class Profile:
    window_characters: int
    """How much of the draft the model reads at once."""
    window_blanks: int
    """How many blanks it fills in one window."""
    keeps_lines: bool
    """Whether it reads the draft as typed. Otherwise markup is hidden, and line ends become commas or full stops."""
    parts_adjacent_blanks: bool
    """Whether blanks with no word between them go in separate windows."""
    usual_words: Mapping[Kind, tuple[int, int]]
    """The fewest and the most words of a fill, where the writer sets no length."""
    samples: Mapping[Kind, int]
    """How many fills are drawn for a blank in each column."""
    temperatures: Mapping[Kind, float]
    word_allowance: Mapping[Kind, float]
    """The nats that a word may cost before it counts against a fill. Without this, the shortest fill always wins."""
    prompted: bool = False
    """Whether it follows a prompt, and so can take instructions and typed tones, and rewrite whole sentences."""
    earlier_characters: int = 0
    """How much of the draft before its window it also reads, when there is time."""


SPAN_MODEL = Profile(
    window_characters=520,  # about 128 tokens; more did not help
    window_blanks=5,
    keeps_lines=False,  # T5 has no token for a line end
    parts_adjacent_blanks=True,  # T5 rambles at two sentinels in a row
    usual_words={"word": (1, 1), "phrase": (1, 9), "sentence": (3, 28), "paragraph": (20, 85)},
    samples={"word": 16, "phrase": 16, "sentence": 16, "paragraph": 6},
    # A long fill has many chances to go astray, and enough variety without taking them.
    temperatures={"word": 0.9, "phrase": 0.9, "sentence": 0.65, "paragraph": 0.7},
    word_allowance={"word": 0.0, "phrase": 1.8, "sentence": 0.9, "paragraph": 2.0},
)
"""Tuned for T5 on validation text. The research baselines use it too, so that they are compared on equal terms."""

CHAT_MODEL = Profile(
    window_characters=900,
    window_blanks=1,
    keeps_lines=True,
    parts_adjacent_blanks=True,
    usual_words={"word": (1, 1), "phrase": (1, 12), "sentence": (2, 32), "paragraph": (25, 95)},
    samples={"word": 14, "phrase": 8, "sentence": 8, "paragraph": 3},
    temperatures={"word": 1.0, "phrase": 0.9, "sentence": 0.72, "paragraph": 0.6},
    word_allowance={},  # its fills are ranked by fitted weights
    prompted=True,
    earlier_characters=11_000,  # never less than 1,500 words, wherever the stretch is made to begin
)
