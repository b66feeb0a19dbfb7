"""Text that is deleted in one place and typed in another keeps its format, and a placeholder takes its object along."""

from collections import defaultdict, deque
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace

from core.base.errors import InkfillError
from core.files.word.pieces import Field, Kind, Piece, State
from core.files.word.tags import INSERTIONS, tags

_NOTE_MARKS = tags("footnoteReference endnoteReference")
_WORDS_IN_A_MOVE = 3  # Fewer words may be the same by chance.


class Clipboard:
    """Holds what the changes delete: each placeholder, and what each change takes from each line."""

    def __init__(self, pieces: list[Piece], stretches: Iterable[list[Piece]], tracked: bool) -> None:
        self.moved: set[Piece] = set()
        self._pieces, self._tracked = pieces, tracked
        self._index = {piece: index for index, piece in enumerate(pieces)}
        self._held: dict[str, deque[list[Piece]]] = defaultdict(deque)
        self._extent: dict[Field, tuple[int, int]] = {}
        for index, piece in enumerate(pieces):
            for field in piece.fields:
                self._extent[field] = self._extent.get(field, (index,))[0], index
        for stretch in stretches:
            for part in [*([piece] for piece in stretch if piece.kind is Kind.OBJECT), stretch]:
                self._held["".join(piece.text for piece in part).strip()].append(part)

    def take(self, text: str, whole_line: bool = False) -> tuple[str, list[Piece], str] | None:
        """If `text` was deleted elsewhere, returns copies of its pieces, with the space left over on each side."""
        held = self._held.get(text.strip())
        while held and not self.moved.isdisjoint(held[0]):
            held.popleft()
        if not held or not text.strip():
            return None
        shown = held[0]
        old = "".join(piece.text for piece in shown)
        before, found, after = text.partition(old)
        telling = whole_line or len(old.split()) >= _WORDS_IN_A_MOVE or any(each.kind is Kind.OBJECT for each in shown)
        if not found or not telling:
            return None
        whole = self._with_field_marks(shown)
        if "".join(piece.text for piece in whole) != old:
            return None
        self._check(whole, old)
        self.moved.update(held.popleft())
        return before, [_copy(piece) for piece in whole], after

    def _with_field_marks(self, shown: list[Piece]) -> list[Piece]:
        ends = [self._index[shown[0]], self._index[shown[-1]]]
        for field in {field for piece in shown for field in piece.fields}:
            if self._pieces[self._extent[field][0]].state is State.GONE:
                ends += self._extent[field]
        return [piece for piece in self._pieces[min(ends) : max(ends) + 1] if piece.state is State.GONE]

    def _check(self, pieces: list[Piece], text: str) -> None:
        if any(piece.kind is Kind.END for piece in pieces):
            raise InkfillError(f"{text[:80]} has several paragraphs, and can be moved only in Word. Put it back.")
        if self._tracked and any(piece.node is not None and piece.node.tag in _NOTE_MARKS for piece in pieces):
            raise InkfillError("The move of a footnote or endnote cannot be tracked. Put it back, or do not track.")


def _copy(piece: Piece) -> Piece:
    path = tuple(each for each in piece.path if each.tag not in INSERTIONS)
    return replace(piece, node=deepcopy(piece.node), path=path, state=State.NEW)
