"""Stores long texts as lists of pieces, so that texts which differ in a few places share everything else.

Where a text is cut depends on the sentences near the cut and not on their position. An insertion therefore changes
only the piece that it falls in, and now and then the next. A text is stored as its pieces' ids with spaces between.
Writers never share a piece.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar
from zlib import crc32

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from core.store.models import DraftRow, EditRow, PieceRow, VersionRow, digest

_SHORTEST, _USUAL, _LONGEST = 600, 1_400, 3_000  # in characters; a piece ends with the sentence that passes the last
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_WORD = re.compile(r"\S*\s|\S+")
_AT_ONCE = 500  # values in one statement

Item = TypeVar("Item")


def cut(text: str) -> Iterator[str]:
    """Yields the pieces of the text. Each but the last ends with white space, so no word lies in two pieces."""
    start = end = repeats = 0
    seen: set[str] = set()
    for part in _parts(text):
        end += len(part)
        by_chance = crc32(part.encode()) % (_USUAL - _SHORTEST) < len(part)
        # In a text that repeats itself, chance may never call for a cut. The first new sentence then does.
        after_repeats = part not in seen and repeats >= _SHORTEST
        repeats = repeats + len(part) if part in seen else 0
        seen.add(part)
        if end - start >= _LONGEST or after_repeats or (end - start >= _SHORTEST and by_chance):
            yield text[start:end]
            start = end
    if start < end:
        yield text[start:]


def put(session: Session, writer: str, text: str) -> str:
    """Stores the pieces that are new, and returns the list that stands for the text."""
    pieces = [(digest(writer, piece), piece) for piece in cut(text)]
    ids = _known(session, {name for name, _ in pieces})
    if new := {name: piece for name, piece in pieces if name not in ids}:
        rows = [{"writer": writer, "digest": name, "text": piece} for name, piece in new.items()]
        session.execute(insert(PieceRow), rows)
        ids |= _known(session, new)
    return " ".join(str(ids[name]) for name, _ in pieces)


def fetch(session: Session, lists: Iterable[str]) -> dict[str, str]:
    """Maps the id of each piece in these lists to its text."""
    texts: dict[str, str] = {}
    for batch in batches(_ids(lists)):
        rows = session.execute(select(PieceRow.id, PieceRow.text).where(PieceRow.id.in_(batch)))
        texts |= {str(id): text for id, text in rows}
    return texts


def join(pieces: str, texts: dict[str, str]) -> str:
    return "".join(texts[id] for id in pieces.split())


def holding(session: Session, writer: str | None, word: str) -> set[str]:
    """The ids of the writer's pieces, or of everyone's, that hold the word in any letter case."""
    query = select(PieceRow.id).where(PieceRow.text.icontains(word, autoescape=True))
    return set(map(str, session.scalars(query if writer is None else query.where(PieceRow.writer == writer))))


def unused_and_missing(session: Session, writer: str) -> tuple[set[int], set[int]]:
    """The writer's pieces that no list names, and those that a list names but which are not there."""
    edits = select(EditRow.draft_pieces, EditRow.text_pieces, EditRow.note_pieces).filter_by(writer=writer)
    versions = select(VersionRow.text_pieces, VersionRow.state_pieces).join(DraftRow).filter_by(writer=writer)
    rows = (row for query in (edits, versions) for row in session.execute(query.execution_options(yield_per=_AT_ONCE)))
    used = _ids(pieces for row in rows for pieces in row)
    held = set(session.scalars(select(PieceRow.id).filter_by(writer=writer)))
    return held - used, used - held


def sweep(session: Session, writer: str) -> None:
    """Deletes the writer's pieces that nothing uses. Call it in the transaction that deletes an edit or a draft."""
    for batch in batches(unused_and_missing(session, writer)[0]):
        session.execute(delete(PieceRow).where(PieceRow.id.in_(batch)))


def batches(items: Iterable[Item], size: int = _AT_ONCE) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _known(session: Session, digests: Iterable[bytes]) -> dict[bytes, int]:
    query = select(PieceRow.digest, PieceRow.id)
    rows = (row for batch in batches(digests) for row in session.execute(query.where(PieceRow.digest.in_(batch))))
    return {row.digest: row.id for row in rows}


def _ids(lists: Iterable[str]) -> set[int]:
    ids: set[str] = set()
    for pieces in lists:
        ids.update(pieces.split())
    return set(map(int, ids))


def _parts(text: str) -> Iterator[str]:
    """Yields the sentences of the text, and a very long sentence word by word."""
    start = 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)):
        yield from _WORD.findall(text, start, end) if end - start > _LONGEST else [text[start:end]]
        start = end
