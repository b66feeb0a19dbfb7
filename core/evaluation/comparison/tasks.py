"""What is taken out of each text. The task also decides which rows and metrics a run shows."""

import re
from dataclasses import dataclass

from core.base.errors import InkfillError

WORDS, BLANKS, ANCHORS, SENTENCE, KEYWORDS = KINDS = ("words", "blanks", "anchors", "sentence", "keywords")
SENTENCE_KINDS = (SENTENCE, KEYWORDS)
MOST_BLANKS = 10
KEPT_WORDS = 2
"""How many words are kept as anchors or keywords."""


@dataclass(frozen=True)
class MaskingTask:
    kind: str
    blanks: int = 0

    def __str__(self) -> str:
        return f"{self.kind}={self.blanks}" if self.blanks else self.kind

    @property
    def has_rate(self) -> bool:
        return self.kind in (WORDS, BLANKS)

    @property
    def has_template(self) -> bool:
        return self.kind in (BLANKS, ANCHORS)

    @property
    def whole_sentence(self) -> bool:
        return self.kind in SENTENCE_KINDS

    @property
    def probe(self) -> str:
        """A short draft with this task's kind of blank, since a model may fill only that kind."""
        if not self.whole_sentence:
            return "The room was ___."
        return f"We came in late. [sentence{': room' * (self.kind == KEYWORDS)}] We left early."


def parse_task(typed: str) -> MaskingTask:
    name = "".join(typed.lower().split())
    if name in KINDS and name != BLANKS:
        return MaskingTask(name)
    if (found := re.fullmatch(rf"{BLANKS}=([0-9]{{1,2}})", name)) and 1 <= int(found[1]) <= MOST_BLANKS:
        return MaskingTask(BLANKS, int(found[1]))
    listed = ", ".join(f"{kind}=N (1 to {MOST_BLANKS})" if kind == BLANKS else kind for kind in KINDS)
    raise InkfillError(f"There is no task called {typed[:40]!r}. The tasks are: {listed}.")
