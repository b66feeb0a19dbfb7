"""Chooses the format of new words and new paragraphs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cached_property
from itertools import chain, islice

from lxml import etree

from core.files.word.pieces import Kind, Piece
from core.files.word.styles import Styles
from core.files.word.tags import CONTROL, PARAGRAPH, REVISIONS, VALUE, Element, find, new, switch, tags, w

Look = tuple[object, ...]

_NOT_VISIBLE = (*REVISIONS, *tags("lang noProof"))
_NEARBY_PARAGRAPHS = 30


def look(run: Element) -> Look:
    """A value that is equal for runs whose text looks the same."""
    properties = find(run, "rPr")
    shown = () if properties is None else (each for each in properties if each.tag not in _NOT_VISIBLE)
    return tuple((each.tag, *sorted(each.items())) for each in shown)


def commonest(pieces: Iterable[Piece]) -> Piece | None:
    """The first piece with the look that most of these characters have."""
    looks = [(look(piece.run), piece) for piece in pieces]
    lengths: Counter[Look] = Counter()
    for each, piece in looks:
        lengths[each] += len(piece.text)
    return max(looks, key=lambda pair: lengths[pair[0]], default=(None, None))[1]


def is_linked(piece: Piece, inside: set[object]) -> bool:
    """Whether the piece is in a link or a field other than those in `inside`."""
    links = (each for each in piece.path if each.tag == w("hyperlink"))
    return not inside.issuperset(chain(piece.fields, links))


class Formats:
    def __init__(self, pieces: list[Piece], styles: Styles) -> None:
        self._styles = styles
        self._lines: dict[Element, list[Piece]] = defaultdict(list)
        self._main: dict[Element, Piece | None] = {}
        for piece in pieces:
            if piece.text and piece.kind is not Kind.END:
                self._lines[piece.line].append(piece)

    @cached_property
    def usual(self) -> Look:
        """The look of most of the document."""
        piece = commonest(piece for line in self._lines.values() for piece in line if piece.kind is Kind.TEXT)
        return look(piece and piece.run)

    def run(self, line: Element, groups: Sequence[Sequence[Piece]] = (), inside: set[object] | None = None) -> Element:
        """An empty run that looks like the first of `groups` that has plain words, or else like most of the line."""
        found = (commonest(self._models(group, inside or set())) for group in groups)
        model = next(filter(None, found), None) or self._main_piece(line)
        properties = find(model.run, "rPr") if model else find(line, "pPr", "rPr")
        for control in model.path[-1].iterancestors(CONTROL) if model and model.path else ():
            if switch(control, "sdtPr", "showingPlcHdr"):  # The model is a grey prompt, such as "Click here".
                properties = find(control, "sdtPr", "rPr")
        run = new("r")
        own = [] if properties is None else [each for each in properties if each.tag not in REVISIONS]
        if own:
            etree.SubElement(run, w("rPr")).extend(map(deepcopy, own))
        if switch(run, "rPr", "vanish"):
            run[0].remove(find(run, "rPr", "vanish"))
        return run

    def beside(self, line: Element, block: Element) -> Element:
        """The paragraph that a new one beside `line` should look like. `block` is `line`, or a block around it.

        Beside a heading or a lone picture, that is the nearest paragraph of body text.
        """
        style = self._styles.after(line)
        if style is None and self._lines[line] and not any(piece.kind is Kind.TEXT for piece in self._lines[line]):
            style = self._styles.default
        if style is None:
            return line
        for preceding in (False, True):
            for other in islice(block.itersiblings(PARAGRAPH, preceding=preceding), _NEARBY_PARAGRAPHS):
                plain = self._styles.after(other) is None and find(other, "pPr", "numPr") is None
                if plain and self._styles.of(other) == style and self._main_piece(other):
                    return other
        paragraph = new("p")
        if style != self._styles.default:
            etree.SubElement(etree.SubElement(paragraph, w("pPr")), w("pStyle"), {VALUE: style})
        return paragraph

    def _main_piece(self, line: Element) -> Piece | None:
        if line not in self._main:
            self._main[line] = commonest(self._models(self._lines[line], set()))
        return self._main[line]

    def _models(self, pieces: Iterable[Piece], inside: set[object]) -> Iterable[Piece]:
        return (
            piece
            for piece in pieces
            if piece.kind is Kind.TEXT
            and not is_linked(piece, inside)
            and not self._styles.hides(find(piece.run, "rPr"), piece.paragraph)
        )
