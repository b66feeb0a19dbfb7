"""Applies changes to a document's pieces: marks those that go, and puts new ones in the right place and format.

New words are inside a link, a field or a content control only if they replace text within it, or are typed between two
of its characters. They are never part of someone's tracked change.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from core.files.diff import TextChange
from core.files.word.changes import Layout, cut
from core.files.word.formats import Formats
from core.files.word.moving import Clipboard
from core.files.word.pieces import Kind, Piece, State
from core.files.word.styles import Styles
from core.files.word.tags import CONTROL, PARAGRAPH, TABLE, Element, ends_section, local_name, new, w
from core.text.markup import PLACEHOLDER


@dataclass
class Edit:
    """One change, in terms of pieces."""

    text: str
    author: str
    first: int
    """The index, among the pieces that are shown, of the first that is deleted or comes after the new text."""
    deleted: list[Piece]
    replaced: list[Piece]
    """Those deleted pieces that are on the first line. The new text takes their place and format."""
    inside: set[object]
    """The links, controls and fields that the new text is in."""
    typed: list[Piece]


class Editor:
    def __init__(self, pieces: list[Piece], changes: Sequence[TextChange], styles: Styles, tracked: bool) -> None:
        self._old = cut(pieces, changes)
        self._layout = Layout(self._old)
        self._index = {piece: index for index, piece in enumerate(self._old)}
        self._added: dict[int, list[Piece]] = defaultdict(list)
        self._tracked = tracked
        self.formats = Formats(self._old, styles)
        self.edits = [self._delete(change) for change in changes]
        self._delete_emptied_fields()
        self.clipboard = Clipboard(self._old, self._deleted_stretches(), tracked)
        for edit in self.edits:
            if edit.text:
                self._type(edit)

    @property
    def pieces(self) -> list[Piece]:
        """The old pieces, each marked as kept or gone, with the new ones among them."""
        return [piece for index, old in enumerate([*self._old, None]) for piece in (*self._added[index], old) if piece]

    def _delete(self, change: TextChange) -> Edit:
        first = self._layout.index(change.start)
        deleted = self._layout.shown[first : self._layout.index(change.end)]
        for piece in deleted:
            piece.state, piece.author = State.GONE, change.author
        replaced = list(takewhile(lambda piece: piece.kind is not Kind.END, deleted))
        around = [self._open_holders(piece) for piece in replaced]
        inside = set.intersection(*around) if replaced else self._holders_across(first)
        return Edit(change.text, change.author, first, deleted, replaced, inside, [])

    @staticmethod
    def _open_holders(piece: Piece) -> set[object]:
        """Nothing can be typed into a field that is shown as a placeholder."""
        if not any(field.sealed for field in piece.fields):
            return piece.holders
        return set(takewhile(lambda field: not field.sealed, piece.fields)) | {
            each for each in piece.path if each in piece.holders and each.tag != w("fldSimple")
        }

    def _holders_across(self, index: int) -> set[object]:
        """What holds both the shown piece at `index` and the one before it."""
        shown = self._layout.shown
        return shown[index - 1].holders & shown[index].holders if 0 < index < len(shown) else set()

    def _delete_emptied_fields(self) -> None:
        """A field whose text is all deleted goes too. Bookmarks and comments in it stay, as they do elsewhere."""
        authors = {field: edit.author for edit in self.edits for piece in edit.deleted for field in piece.fields}
        emptied = set(authors)
        emptied -= {field for piece in self._layout.shown if piece.state is State.KEPT for field in piece.fields}
        emptied.difference_update(*(edit.inside for edit in self.edits if edit.text))
        for piece in self._old if emptied else ():
            field = next((field for field in piece.fields if field in emptied), None)
            in_run = piece.kind is Kind.UNSEEN and piece.run is not None
            if field and (piece.kind is Kind.END or (in_run and local_name(piece.node) != "commentReference")):
                piece.state, piece.author = State.GONE, authors[field]

    def _deleted_stretches(self) -> Iterator[list[Piece]]:
        for edit in self.edits:
            for is_end, stretch in groupby(edit.deleted, lambda piece: piece.text == "\n"):
                if not is_end:
                    yield list(stretch)

    def _type(self, edit: Edit) -> None:
        shown = self._layout.shown
        first, *others = edit.text.split("\n")
        here = shown[edit.first]
        following = shown[min(edit.first + len(edit.deleted), len(shown) - 1)]
        at_line_start = not edit.first or shown[edit.first - 1].ends_line
        if others and at_line_start and not edit.deleted and not here.ends_line:
            self._add_lines_above(edit, [first, *others[:-1]])
            first, others = others[-1], []
        place = self._place(edit)
        neighbours = [] if at_line_start else [shown[edit.first - 1]]
        run = self.formats.run(here.line, [edit.replaced, neighbours, [here]], edit.inside)
        path = (*(each for each in here.path if each in edit.inside), run)
        self._add(edit, place, self._words(first, path, here.line))
        if not others:
            return
        end = following if following.ends_line and following.state is State.KEPT else None
        if end and self._can_add_below(end.node):
            self._add_lines_below(edit, others, end, run)
            return
        for number, text in enumerate(others, 1):
            self._old[place].paragraph.addprevious(paragraph := new("p"))
            self._add(edit, place, [Piece(Kind.END, "\n", paragraph, None, line=(edit.typed or [here])[-1].line)])
            if number < len(others) or end:
                words, line = self._new_line(text, here.line, here.line, run if edit.replaced else None)
                self._add(edit, place, words or [Piece(Kind.TEXT, "", None, None, line=line)])
            else:
                self._add(edit, place, self._words(text, path, following.line))
        if end:
            end.line, end.author = edit.typed[-1].line, edit.author

    def _place(self, edit: Edit) -> int:
        """The index of the old piece that the new text goes before. Unseen pieces may lie on either side of it."""
        shown = self._layout.shown
        choices = range(edit.first + len(edit.replaced), edit.first - 1, -1)
        after = next((index for index in choices if self._holders_across(index) <= edit.inside), edit.first)
        start, stop = self._index[shown[after - 1]] + 1 if after else 0, self._index[shown[after]]
        left_behind = shown[after - 1].holders - edit.inside if after else set()
        for index in range(start, stop):
            piece = self._old[index]
            if piece.holders & left_behind or (piece.kind is Kind.END and after == edit.first):
                start = index + 1
        if after > edit.first:
            return start
        # Typed text goes after the end of a bookmark or a comment, and before the start of the next.
        for index in range(start, stop):
            piece = self._old[index]
            if local_name(piece.node).endswith("Start") or piece.holders - edit.inside:
                return index
        return stop

    def _can_add_below(self, paragraph: Element) -> bool:
        """Word cannot track the last end in a cell or a document, so there the paragraph is split instead."""
        following = next(paragraph.itersiblings(PARAGRAPH, TABLE, CONTROL), None)
        followed = following is not None and following.tag == PARAGRAPH
        leaves = _outermost(paragraph, preceding=False) is not paragraph
        return not ends_section(paragraph) and (followed or leaves or not self._tracked)

    def _add_lines_above(self, edit: Edit, lines: list[str]) -> None:
        place = self._index[self._layout.shown[edit.first - 1]] + 1 if edit.first else 0
        block = _outermost(self._old[place].paragraph, preceding=True)
        if not edit.first:  # There is no other way to write above a table that begins the document.
            block = [block, *block.iterancestors(TABLE)][-1]
        for text in lines:
            block.addprevious(paragraph := new("p"))
            words, line = self._new_line(text, self._old[place].line, block, None)
            self._add(edit, place, [*words, Piece(Kind.END, "\n", paragraph, None, line=line)], paragraph)

    def _add_lines_below(self, edit: Edit, lines: list[str], end: Piece, run: Element) -> None:
        block = last = _outermost(end.node, preceding=False)
        model = self._layout.shown[edit.first].line
        for text in lines:
            last.addnext(last := new("p"))
            words, line = self._new_line(text, model, block, run if edit.replaced else None)
            self._add(edit, self._index[end] + 1, [*words, Piece(Kind.END, "\n", last, None, line=line)], last)

    def _new_line(self, text: str, beside: Element, block: Element, run: Element) -> tuple[list[Piece], Element]:
        """The words of a line that is all new, and the paragraph that it should look like."""
        if moved := self.clipboard.take(text, whole_line=True):
            line = moved[1][0].line
            return self._around(moved, (self.formats.run(line),), line), line
        line = self.formats.beside(beside, block)
        return self._words(text, (run if run is not None and line is beside else self.formats.run(line),), line), line

    def _words(self, text: str, path: tuple[Element, ...], line: Element) -> list[Piece]:
        if moved := self.clipboard.take(text):
            return self._around(moved, path, line)
        pieces, done = [], 0
        for label in PLACEHOLDER.finditer(text):
            if moved := self.clipboard.take(label[0]):
                pieces += self._around((text[done : label.start()], moved[1], ""), path, line)
                done = label.end()
        return pieces + self._around((text[done:], [], ""), path, line)

    @staticmethod
    def _around(moved: tuple[str, list[Piece], str], path: tuple[Element, ...], line: Element) -> list[Piece]:
        before, after = ([Piece(Kind.TEXT, text, None, None, path)] if text else [] for text in moved[::2])
        pieces = [*before, *moved[1], *after]
        for piece in pieces:
            piece.line = line
        return pieces

    def _add(self, edit: Edit, place: int, pieces: list[Piece], paragraph: Element = None) -> None:
        for piece in pieces:
            piece.state, piece.author = State.NEW, edit.author
            piece.paragraph = self._old[place].paragraph if paragraph is None else paragraph
        self._added[place] += pieces
        edit.typed += pieces


def _outermost(paragraph: Element, preceding: bool) -> Element:
    """The paragraph, or the content control that it begins or ends, such as one around a table of contents."""
    block = paragraph
    while block.getparent().tag == w("sdtContent"):
        if next(block.itersiblings(PARAGRAPH, TABLE, CONTROL, preceding=preceding), None) is not None:
            break
        block = block.getparent().getparent()
    return block
