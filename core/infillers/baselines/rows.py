"""A template as the rows that a decoder reads. Training and filling lay them out by the same rule, `Script.follow`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from core.networks.byte_pairs import BytePairs
from core.text.sentences import sentence_spans
from core.text.template import ROLES, Example, Role, Template

UNSCORED = -100
"""The target of a row that is not scored: one that is padding, or is followed by the writer's own text."""
_CLOSING = ("sentence", "paragraph", "tail", "rest")


class PlacedToken(NamedTuple):
    """A token with its position. Each family decides what `outer`, `inner` and `further` count."""

    token: int
    outer: int = 0
    inner: int = 0
    """Goes up by one with each token of a fill."""
    further: int = 0
    slot: int = 0
    role: int = 0
    """0 for the writer's text; otherwise `role_number`."""
    before: int = 0
    after: int = 0
    """The tokens on each side of the slot."""
    stream: int = 0
    """A row sees the earlier rows of its own stream."""


def role_number(role: Role) -> int:
    return 1 + ROLES.index(role)


class PlacedColumns:
    """Placed tokens stored by field. Each field has the shape of `cells` without its last dimension."""

    def __init__(self, cells: Tensor) -> None:
        self.cells, self.places = cells, cells[..., 1:4]
        self.token, _, self.inner, _, self.slot, self.role, self.before, self.after, self.stream = cells.unbind(-1)

    def __getitem__(self, index: Tensor | tuple[int, list[int]]) -> "PlacedColumns":
        return PlacedColumns(self.cells[index])


def padded(lines: Sequence[Sequence[PlacedToken]], device: torch.device) -> tuple[PlacedColumns, Tensor]:
    """Returns the lines padded into columns [B, T], and a mask of the padding."""
    longest = max(map(len, lines))
    cells = torch.tensor([[*line, *[PlacedToken(0)] * (longest - len(line))] for line in lines], device=device)
    lengths = torch.tensor([len(line) for line in lines], device=device)
    return PlacedColumns(cells), torch.arange(longest, device=device) >= lengths[:, None]


def sights(streams: Tensor) -> Tensor:
    """[T, T]: what each row sees, where rows follow one another."""
    return (streams[:, None] == streams).tril()


@dataclass(frozen=True)
class Script:
    template: Template
    vocabulary: BytePairs
    text: list[PlacedToken]
    """The rows of the template's text, which are read before any fill."""
    openings: list[list[PlacedToken]]
    """For each slot, the rows that lead to its first token."""
    running: bool = False
    """Whether an opening's positions go on from the fill before it in its stream."""

    def follow(self, last: PlacedToken | None, token: int) -> list[PlacedToken]:
        """Returns the rows that `token` adds.

        An end token opens the next slot, and a `last` of None opens the first.
        """
        if last is None:
            return self.openings[0]
        if token != self.vocabulary.end:
            return [last._replace(token=token, inner=last.inner + 1)]
        opening = self.openings[last.slot + 1]
        shift = last.inner + 1 if self.running and opening[0].stream == last.stream else 0
        return [row._replace(inner=row.inner + shift) for row in opening]

    def lay_out(self, example: Example) -> tuple[list[PlacedToken], list[int]]:
        """The rows of the true fills, and the token that each is to predict."""
        rows: list[PlacedToken] = []
        targets: list[int] = []
        for fill, role in zip(example.fills, example.template.roles, strict=True):
            ids = self.vocabulary.encode_fill(fill, role)
            rows += self.follow(rows[-1] if rows else None, self.vocabulary.end)
            targets += [UNSCORED] * (len(rows) - len(targets) - 1) + [*ids, self.vocabulary.end]
            for token in ids:
                rows += self.follow(rows[-1], token)
        return rows, targets


def encode_texts(template: Template, vocabulary: BytePairs) -> list[list[int]]:
    return [vocabulary.encode(template.texts[0]), *map(vocabulary.encode_joined, template.texts[1:])]


def split(template: Template) -> list[Template]:
    """Splits a template by sentence.

    A sentence without slots has no roles, and a paragraph slot counts as a sentence.
    """
    text, slots = template.texts[0], []
    for role, following in zip(template.roles, template.texts[1:], strict=True):
        stand_in = " Xx." if role in _CLOSING else " Xx"
        slots.append((len(text), len(text) + len(stand_in), role))
        text += stand_in + following
    parts = []
    for start, end in sentence_spans(text):
        inside = [slot for slot in slots if start < slot[1] <= end]
        edges = [start, *(edge for slot in inside for edge in slot[:2]), end]
        texts = tuple(text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True))
        parts.append(Template(texts, tuple(role for *_, role in inside)))
    return parts
