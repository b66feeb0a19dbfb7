"""How a template and its answers are laid out for GPT-2: the corrupted text, then each answer after its marker.

    text       <start> She  [Mask]  to  [Mask]  .  <end>  [Answer]  walked  home  [Answer]  rest
    position      0     1     2     3     4     5    6       1        2      3       3       4     (atip)
    place         0     0     0     0     0     0    0       1        2      3       1       2     (atip)

`ilm` counts its positions straight through, and has no places.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor

from core.networks.byte_pairs import BytePairs
from core.text.template import ROLES, Example, Template

TEXT = -1
PLACES = 48
KINDS = 1 + 3 * len(ROLES)
"""The number of kinds of token: plain text, and for each role its [Mask], its [Answer] and its answer's tokens."""
_NEAR = 3


class Sight(IntEnum):
    """How one token attends to another. `Gpt2Network.read` applies each kind."""

    NONE = 0
    BEHIND = 1
    START = 2
    ANSWERED = 3  # an answer sees an earlier answer
    TEXT_NEAR = 4  # text sees the next few tokens
    TEXT_FAR = 5
    ANSWER_NEAR = 6  # an answer sees its [Mask], the token before it and the few after it
    ANSWER_FAR = 7


class InputToken(NamedTuple):
    """One token of input."""

    token: int
    """For a marker, the token whose embedding it starts from."""
    kind: int
    position: int
    place: int
    slot: int
    anchor: int
    """Its index in the corrupted text, or that of its [Mask]."""
    after: int
    """For an answer, the token after its [Mask]."""


class InputColumns:
    """Input tokens stored by field, with a tensor [T] for each."""

    def __init__(self, rows: Sequence[InputToken], device: torch.device) -> None:
        columns = torch.tensor(rows, device=device).T
        self.token, self.kind, self.position, self.place, self.slot, self.anchor, self.after = columns


@dataclass(frozen=True)
class Format:
    bidirectional: bool
    """True for A-TIP's attention and two-level positions; false for ILM's causal attention and plain positions."""

    def sights(self, queries: InputColumns, keys: InputColumns, earlier: Tensor) -> Tensor:
        """Returns how each query sees each key, as [Q, K]. `earlier` marks the keys at or before the query."""
        sights = torch.where(earlier, Sight.BEHIND, Sight.NONE)
        if not self.bidirectional:
            return sights
        slot, anchor = queries.slot[:, None], queries.anchor[:, None]
        text, ahead = keys.slot == TEXT, keys.anchor - anchor
        # The start token sees only itself, because GPT-2's heads attend to it by default.
        reading, answering = text & (slot == TEXT) & (anchor > 0), text & (slot != TEXT)
        sights[reading & (ahead > 0)] = Sight.TEXT_NEAR
        sights[reading & (ahead > _NEAR)] = Sight.TEXT_FAR
        sights[answering & (ahead >= -1)] = Sight.ANSWER_NEAR  # The token before the [Mask] counts as near too.
        sights[answering & (ahead > _NEAR)] = Sight.ANSWER_FAR
        sights[earlier & ~text & (keys.slot < slot)] = Sight.ANSWERED
        sights[:, keys.anchor == 0] = Sight.START
        return sights


FORMATS = {"atip": Format(bidirectional=True), "ilm": Format(bidirectional=False)}


class Layout:
    """The rows of one template. The vocabulary's `end` opens the text, and ends each answer."""

    def __init__(self, template: Template, vocabulary: BytePairs, format_: Format) -> None:
        self._roles = [ROLES.index(role) for role in template.roles]
        self._format, self.end = format_, vocabulary.end
        tokens, self._masks = [self.end, *vocabulary.encode(template.texts[0])], []
        gap = vocabulary.encode("...")[-1]
        for text in template.texts[1:]:
            self._masks.append(len(tokens))
            tokens += [gap, *vocabulary.encode_joined(text)]
        kinds = {index: 1 + role for index, role in zip(self._masks, self._roles, strict=True)}
        self._tokens = [*tokens, self.end]
        # With causal attention, an end-of-text token would tell GPT-2 that the answers are another document.
        tokens.append(self.end if format_.bidirectional else gap)
        self.text = [InputToken(token, kinds.get(i, 0), i, 0, TEXT, i, 0) for i, token in enumerate(tokens)]

    def follow(self, last: InputToken, token: int) -> InputToken:
        """The row that `token` makes after `last`. The end of one answer, or of the text, opens the next answer."""
        opens = token == self.end
        slot = last.slot + opens
        mask, role = self._masks[slot], self._roles[slot]
        position, place = last.position + 1, 0
        if self._format.bidirectional:
            position, place = (mask - 1, 1) if opens else (position, min(last.place + 1, PLACES - 1))
        token, kind = (self._tokens[mask - 1], 1) if opens else (token, 2)
        return InputToken(token, 1 + kind * len(ROLES) + role, position, place, slot, mask, self._tokens[mask + 1])


def lay_out(example: Example, vocabulary: BytePairs, format_: Format) -> tuple[list[InputToken], list[list[int]]]:
    """All the rows of an example, and for each slot the tokens that its rows should predict."""
    layout = Layout(example.template, vocabulary, format_)
    rows, targets = list(layout.text), []
    for fill, role in zip(example.fills, example.template.roles, strict=True):
        answer = vocabulary.encode_fill(fill, role)
        for token in (layout.end, *answer):
            rows.append(layout.follow(rows[-1], token))
        targets.append([*answer, layout.end])
    return rows, targets
