"""A document's body as a flat list of pieces, in reading order. The draft is their texts, joined."""

from dataclasses import dataclass
from enum import Enum, auto

from core.files.word.tags import INSERTIONS, RUN, Element


class Kind(Enum):
    TEXT = auto()
    """Words, or one character such as a tab."""
    OBJECT = auto()
    """Something that can only be kept or deleted whole. Its text is a placeholder."""
    END = auto()
    """The end of a paragraph. Its text is a line end, or empty if the end is hidden or marked as deleted."""
    UNSEEN = auto()
    """A bookmark, hidden text, someone's tracked deletion, or the like. It has no text, and edits pass over it."""


class State(Enum):
    KEPT = auto()
    NEW = auto()
    GONE = auto()


@dataclass(eq=False)
class Field:
    """Text that Word computes, such as a citation. Its pieces run from its opening mark to its closing mark."""

    code: str = ""
    sealed: bool = False
    """Whether it is shown as a placeholder. The text of a link or of a form's field is edited like any other."""


@dataclass(eq=False, slots=True)
class Piece:
    kind: Kind
    text: str
    node: Element
    """The element, which for an end is the paragraph. It is None for words that have no element yet."""
    paragraph: Element
    path: tuple[Element, ...] = ()
    """The elements between the paragraph and the node, such as a link and then a run."""
    fields: tuple[Field, ...] = ()
    line: Element = None
    """The paragraph whose format a line takes if it begins with this piece."""
    state: State = State.KEPT
    author: str = ""
    """Who added or deleted it."""

    @property
    def run(self) -> Element:
        return self.path[-1] if self.path and self.path[-1].tag == RUN else None

    @property
    def holders(self) -> set[object]:
        """The links, content controls and fields that the piece is in."""
        return {*self.fields, *(each for each in self.path if each.tag != RUN and each.tag not in INSERTIONS)}

    @property
    def ends_line(self) -> bool:
        return self.kind is Kind.END and bool(self.text)


def text_of(pieces: list[Piece]) -> str:
    """The last paragraph's end is not part of the draft."""
    return "".join(piece.text for piece in pieces).removesuffix("\n")
