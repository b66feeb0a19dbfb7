"""Restates changes to a document's text in the form that suits its structure. The new text stays the same."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from core.files.diff import TextChange, changes_between
from core.files.word.pieces import Kind, Piece
from core.files.word.tags import cell_of
from core.text.draft import BLANK


class Layout:
    """Finds the piece at an offset of the text, which here includes the last line end."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.shown = [piece for piece in pieces if piece.text]
        self.starts = list(accumulate((len(piece.text) for piece in self.shown), initial=0))
        self.text = "".join(piece.text for piece in self.shown)

    def index(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def at(self, offset: int) -> Piece:
        return self.shown[self.index(offset)]


def restate(pieces: list[Piece], changes: Sequence[TextChange]) -> list[TextChange]:
    layout = Layout(pieces)
    narrow = [part for change in _whole_objects(layout, changes) for part in _narrowed(layout, change)]
    return list(_whole_lines(layout, _whole_objects(layout, narrow)))


def cut(pieces: list[Piece], changes: Sequence[TextChange]) -> list[Piece]:
    """Divides pieces so that every change begins and ends between two."""
    offsets = sorted({offset for change in changes for offset in change[:2]}, reverse=True)
    result, start = [], 0
    for piece in pieces:
        end, inner = start + len(piece.text), []
        while offsets and offsets[-1] < end:
            if (offset := offsets.pop()) > start:
                inner.append(offset - start)
        edges = pairwise([0, *inner, end - start])
        result += [replace(piece, text=piece.text[a:b], node=None) for a, b in edges] if inner else [piece]
        start = end
    return result


def _whole_objects(layout: Layout, changes: Iterable[TextChange]) -> list[TextChange]:
    """Widens a change that reaches into a placeholder to all of it, and merges changes that then overlap.

    Changes that touch are merged too if either involves a line end, since together they decide what the lines are.
    """
    groups: list[tuple[int, int, list[TextChange]]] = []
    had_line_end = False
    for change in changes:
        start, end = change.start, change.end
        has_line_end = "\n" in change.text + layout.text[start:end]
        if layout.at(start).kind is Kind.OBJECT:
            start = layout.starts[layout.index(start)]
        if end and layout.at(end - 1).kind is Kind.OBJECT:
            end = layout.starts[layout.index(end - 1) + 1]
        if groups and start < groups[-1][1] + (had_line_end or has_line_end):
            had_line_end |= has_line_end
            groups[-1][2].append(change)
            groups[-1] = (groups[-1][0], max(end, groups[-1][1]), groups[-1][2])
        else:
            had_line_end = has_line_end
            groups.append((start, end, [change]))
    widened = []
    for start, end, own in groups:
        done = [start, *(change.end for change in own)]
        text = "".join(layout.text[at : change.start] + change.text for at, change in zip(done, own, strict=False))
        widened.append(TextChange(start, end, text + layout.text[done[-1] : end], own[0].author))
    return widened


def _narrowed(layout: Layout, change: TextChange) -> Iterator[TextChange]:
    """Leaves alone the words that a change puts back, as a rewritten sentence does, so that they keep their format."""
    old = layout.text[change.start : change.end]
    if not old or not change.text or BLANK.fullmatch(old):
        yield from [change] if old != change.text else []
        return
    done = change.start
    for start, end, text, _ in changes_between(old, change.text, change.start):
        # New lines between two paragraphs go with the one above, unless that ends a table.
        above, below = layout.at(start - 1), layout.at(start)
        between = done < start == end and text.endswith("\n") and above.ends_line
        if between and (cell_of(above.node) is None or cell_of(below.paragraph) is not None):
            start, end, text = start - 1, end - 1, "\n" + text[:-1]
        done = end
        yield TextChange(start, end, text, change.author)


def _whole_lines(layout: Layout, changes: list[TextChange]) -> Iterator[TextChange]:
    """Where whole lines are deleted, their own ends go with them, and not the end of the line above."""
    for change in changes:
        inner = range(layout.index(change.start), layout.index(change.end))
        first = next((index for index in inner if layout.shown[index].ends_line), None)
        if first is None or not layout.at(change.end).ends_line:
            yield change
            continue
        yield change._replace(end=layout.starts[first])
        yield TextChange(layout.starts[first] + 1, change.end + 1, "", change.author)
