"""Worked examples of a missing sentence or paragraph, as the tokens that a chat model reads and should write."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from pydantic import Field

from core.attributes.tone import Tone
from core.base.schema import Input, Kind
from core.decoding.prompts import answer_for, prompt_for
from core.decoding.proposer import Lead
from core.decoding.windows import OpenBlank, Prose
from core.infillers.profile import CHAT_MODEL
from core.infillers.protocol import ChatTokens
from core.text.sentences import sentences
from core.text.template import Example


class Written(Input):
    """One line of a file of examples."""

    text: str = Field(pattern=r"^[^\[]*\[\[[^\[\]]+\]\][^\[]*$")
    """A draft, with the part to learn between [[ and ]]."""
    tone: list[str] = []
    note: str = ""
    keywords: list[str] = []


@dataclass(frozen=True)
class Gap(Example):
    prompt: tuple[int, ...]
    answer: tuple[int, ...]


def gap_of(written: Written, vocabulary: ChatTokens) -> Gap:
    """The prompt is the one that the product builds for such a blank."""
    before, fill, after = re.split(r"\[\[|\]\]", written.text)
    kind: Kind = "paragraph" if len(sentences(fill)) > 1 else "sentence"
    prose = Prose(before + after, [(len(before), len(before))], [kind], written.note, CHAT_MODEL)
    blank = OpenBlank(0, kind, tuple(written.keywords), tone=Tone(tuple(written.tone)))
    lead = Lead(prose.window([blank], [], {}))
    answer = *vocabulary.encode_joined(answer_for(lead, fill)), vocabulary.end
    return Gap(lead.window.template, (fill,), tuple(vocabulary.encode_chat(*prompt_for(lead))), answer)


class Passes:
    """Goes through the examples again and again, each time in a new order."""

    def __init__(self, gaps: Sequence[Gap], batch: int, batches: int) -> None:
        self._gaps, self._batch, self._size = gaps, batch, batch * batches

    def step(self, step: int) -> list[list[Example]]:
        done, place = divmod(step, -(-len(self._gaps) // self._size))
        shuffled = Random(done).sample(self._gaps, len(self._gaps))
        return in_batches(shuffled[place * self._size : (place + 1) * self._size], self._batch)


def in_batches(gaps: Sequence[Gap], size: int) -> list[list[Example]]:
    return [list(gaps[start : start + size]) for start in range(0, len(gaps), size)]
