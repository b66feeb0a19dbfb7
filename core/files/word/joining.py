"""Decides what becomes of the paragraph ends that a change deletes.

A row, table or content control goes if all its lines do. Otherwise a paragraph can run on only into one that directly
follows it, so a table cell or a section break is never merged away.
"""

from itertools import pairwise

from core.files.word.pieces import Kind, Piece, State
from core.files.word.tags import CELL, CONTROL, ROW, TABLE, Element, cell_of, ends_section, find, remove


def emptied_blocks(pieces: list[Piece]) -> dict[Element, str]:
    """The outermost rows, tables and content controls that lose all their lines, each with who deleted it."""
    paragraphs = {piece.paragraph for piece in pieces if _is_content(piece) or (piece.ends_line and _stays(piece))}
    holding = {block for paragraph in paragraphs for block in paragraph.iterancestors(ROW, TABLE, CONTROL)}
    emptied: dict[Element, str] = {}
    for piece in pieces:
        if piece.kind is Kind.END and piece.state is State.GONE:
            blocks = [each for each in piece.node.iterancestors(ROW, TABLE, CONTROL) if each not in holding]
            emptied.update(dict.fromkeys([each for each in blocks if not _holds_cells(each)][-1:], piece.author))
    return emptied


def settle_ends(pieces: list[Piece]) -> list[Piece]:
    """Keeps each deleted end that cannot go. If its line is empty, the end of the line above goes in its place."""
    ends = [piece.node for piece in pieces if piece.kind is Kind.END]
    following = dict(pairwise(ends))
    dropped: set[Piece] = set()
    above: list[Piece] = []
    content: list[Piece] = []
    for piece in pieces:
        if _is_content(piece):
            content.append(piece)
        if piece.kind is not Kind.END:
            continue
        if piece.state is State.GONE:
            # An object that the draft does not show keeps its own paragraph.
            unseen = bool(content) and not any(each.text for each in content)
            if not unseen and _runs_on(piece.node, following.get(piece.node)):
                continue
            if not content and above and _runs_on(above[-1].node, piece.node):
                previous = above.pop()
                dropped.update([previous] if previous.state is State.NEW else [])
                previous.state, previous.author, piece.line = State.GONE, piece.author, previous.line
            elif not content and _can_vanish(piece.node, above[-1].node if above else None, following.get(piece.node)):
                continue
            piece.state, piece.text = State.KEPT, "\n"
        if piece.ends_line:
            above.append(piece)
            content = []
    for piece in dropped:
        remove(piece.node)
    return [piece for piece in pieces if piece not in dropped]


def _stays(piece: Piece) -> bool:
    return piece.state is not State.GONE


def _is_content(piece: Piece) -> bool:
    return _stays(piece) and (piece.kind is Kind.OBJECT or (piece.kind is Kind.TEXT and bool(piece.text)))


def _holds_cells(block: Element) -> bool:
    content = find(block, "sdtContent")
    return content is not None and content.find(CELL) is not None


def _runs_on(paragraph: Element, following: Element) -> bool:
    return following is not None and following.getparent() is paragraph.getparent() and not ends_section(paragraph)


def _can_vanish(paragraph: Element, above: Element, below: Element) -> bool:
    """An empty paragraph before a table or a control can go, unless it is all that keeps two tables apart."""
    if below is None or ends_section(paragraph) or paragraph.getparent() not in below.iterancestors():
        return False
    return above is None or cell_of(paragraph) in (cell_of(above), cell_of(below))
