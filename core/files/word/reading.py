"""Turns a document's body into pieces. Each paragraph is a line, in tables too, as if all changes were accepted."""

from collections.abc import Iterator
from functools import partial

from core.files.word import labels
from core.files.word.package import Package
from core.files.word.pieces import Field, Kind, Piece
from core.files.word.tags import (
    CELL,
    CONTROL,
    DELETIONS,
    INSERTIONS,
    PARAGRAPH,
    PROPERTIES,
    ROW,
    RUN,
    TABLE,
    Element,
    find,
    new,
    tags,
    w,
)
from core.text.markup import placeholder

_BLOCKS = (TABLE, ROW, CELL, CONTROL, *INSERTIONS, *tags("sdtContent customXml"))
_WRAPPERS = (RUN, CONTROL, *INSERTIONS, *tags("hyperlink fldSimple sdtContent smartTag customXml dir bdo"))
_FIELD_MARK, _FIELD_CODE, _SIMPLE_FIELD = tags("fldChar instrText fldSimple")
_EDITABLE_FIELDS = ("HYPERLINK", "FORMTEXT")
_FIELD_NAMES = {"TOC": "table of contents", "INDEX": "index", "BIBLIOGRAPHY": "bibliography"}
_MOST_NESTED_FIELDS = 20  # Word's own limit


def read(package: Package, plainly: bool = False) -> list[Piece]:
    """There is always at least one line.

    `plainly` reads as Inkfill did before it had placeholders, which is needed to save the drafts stored then. Objects
    have no text, fields and hidden text are shown as prose, and every paragraph ends a line.
    """
    reader = _Reader(package, plainly)
    paragraphs = [reader.paragraph(each) for each in reader.paragraphs_in(package.body)]
    pieces = [piece for own in (paragraphs if plainly else _without_unseen_ends(paragraphs, package)) for piece in own]
    if not pieces:
        package.body.insert(0, paragraph := new("p"))
        pieces = [Piece(Kind.END, "\n", paragraph, paragraph)]
    _mark_fields(pieces, seal=not plainly)
    line = None
    for piece in reversed(pieces):
        piece.line = line = piece.node if piece.ends_line else line
    return pieces


class _Reader:
    def __init__(self, package: Package, plainly: bool) -> None:
        self._styles, self._plainly = package.styles, plainly
        self._show = labels.show_plainly if plainly else partial(labels.show, notes=package.notes)

    def paragraphs_in(self, parent: Element) -> Iterator[Element]:
        for child in parent:
            if child.tag == PARAGRAPH:
                yield child
            elif child.tag in _BLOCKS and (self._plainly or find(child, "trPr", "del") is None):
                yield from self.paragraphs_in(child)

    def paragraph(self, paragraph: Element) -> list[Piece]:
        return [*self._contents(paragraph, paragraph, ()), Piece(Kind.END, "\n", paragraph, paragraph)]

    def _contents(self, parent: Element, paragraph: Element, path: tuple[Element, ...]) -> Iterator[Piece]:
        hidden = parent.tag == RUN and not self._plainly and self._styles.hides(find(parent, "rPr"), paragraph)
        for child in parent:
            if child.tag in _WRAPPERS and any(each.tag not in PROPERTIES for each in child):
                yield from self._contents(child, paragraph, (*path, child))
            elif child.tag not in PROPERTIES:
                kind, text = (Kind.UNSEEN, "") if hidden else self._show(child)
                yield Piece(kind, text, child, paragraph, path)


def _without_unseen_ends(paragraphs: list[list[Piece]], package: Package) -> list[list[Piece]]:
    """A paragraph whose end is deleted or hidden runs on into the next. If it cannot, and is empty, it is left out."""
    shown: list[list[Piece]] = []
    for own in reversed(paragraphs):
        end = own[-1]
        mark = find(end.node, "pPr", "rPr")
        deleted = mark is not None and any(each.tag in DELETIONS for each in mark)
        if deleted or package.styles.hides(mark, end.node):
            if shown and shown[-1][-1].node.getparent() is end.node.getparent():
                end.text = ""
            elif not any(piece.text for piece in own[:-1]):
                continue
        shown.append(own)
    return shown[::-1]


def _mark_fields(pieces: list[Piece], seal: bool) -> None:
    """Tells each piece which fields it is in. A field that is never closed is ignored."""
    begun: list[tuple[int, Field]] = []
    simple: dict[Element, list[Piece]] = {}
    for index, piece in enumerate(pieces):
        for wrapper in piece.path:
            if wrapper.tag == _SIMPLE_FIELD:
                simple.setdefault(wrapper, []).append(piece)
        mark = piece.node.get(w("fldCharType")) if piece.node.tag == _FIELD_MARK else None
        if mark == "begin":
            begun = [*begun[-_MOST_NESTED_FIELDS:], (index, Field())]
        elif begun and piece.node.tag == _FIELD_CODE:
            begun[-1][1].code += piece.node.text or ""
        elif begun and mark == "end":
            start, field = begun.pop()
            _enclose(pieces[start : index + 1], field, seal)
    for wrapper, own in simple.items():
        _enclose(own, Field(wrapper.get(w("instr"), "")), seal)


def _enclose(pieces: list[Piece], field: Field, seal: bool) -> None:
    """Sealing a field gives its first piece a placeholder for the whole, and takes the text of all the others."""
    for piece in pieces:
        piece.fields = (field, *piece.fields)
    name = "".join(field.code.upper().split()[:1])
    text = "".join(piece.text for piece in pieces)
    if not seal or not text or name in _EDITABLE_FIELDS:
        return
    field.sealed = True
    for piece in pieces:
        piece.kind, piece.text = piece.kind if piece.kind is Kind.END else Kind.UNSEEN, ""
    pieces[0].kind, pieces[0].text = Kind.OBJECT, placeholder(_FIELD_NAMES.get(name, text))
