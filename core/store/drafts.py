"""Stores named drafts. Each belongs to one writer, and anyone else who asks for it is told that it does not exist.

A *sitting* is one stretch of work on a draft in one tab. It has a random name, and numbers its saves from 1. A save's
*lineage* lists `[sitting, number]` for the save itself and then for the last save of each earlier sitting that it
builds on. Comparing lineages tells a save that is new from one that has arrived before, and from one that would
overwrite work which its sender never saw. assets/web/keeping/shelf-browser.js has the same rules for visitors.

A method takes a draft's `key`, which its browser chose, or else its `id`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from core.base import limits
from core.base.errors import InkfillError
from core.store import pieces, versions
from core.store.database import Database, is_id
from core.store.deletions import Deletions, mark
from core.store.models import DraftRow, OriginalRow, digest, now
from core.store.versions import Contents, VersionInfo

Lineage = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class DraftInfo:
    id: int
    key: str
    name: str
    revision: int
    lineage: Lineage
    updated_at: datetime
    binned_at: datetime | None


@dataclass(frozen=True)
class SavedDraft(DraftInfo):
    text: str
    state: dict[str, Any]
    """Whatever else the editor keeps for this draft."""
    has_file: bool


@dataclass(frozen=True)
class Receipt:
    has_file: bool
    revived: bool = False
    """Whether the save took the draft out of the bin."""


class DraftConflict(InkfillError):
    """The draft has changes that the caller has not seen. `current` is what the store holds."""

    def __init__(self, current: SavedDraft) -> None:
        super().__init__("This draft was changed in another tab or window.")
        self.current = current


class Drafts:
    def __init__(self, database: Database, deletions: Deletions) -> None:
        self._database, self._deletions = database, deletions

    def create(
        self, writer: str, name: str, text: str = "", state: dict[str, Any] | None = None, original: bytes | None = None
    ) -> SavedDraft:
        """Saves a new draft under a key of the store's choosing."""
        key = uuid4().hex
        self.save(writer, key, [[key, 1]], Contents(name, text, state or {}), original)
        return self.get(writer, key)

    def save(
        self, writer: str, key: str, lineage: Lineage, contents: Contents, original: bytes | None = None
    ) -> Receipt:
        """Makes the draft, or gives it a new revision. A save that it already includes changes nothing.

        `original` is the file that the draft was opened from, which is needed to save it in that format.
        """
        contents = _checked(contents, original)
        with self._database.write("save the draft") as session:
            row = session.scalar(select(DraftRow).filter_by(writer=writer, key=key))
            if row is None:
                _check_room(session, writer)
                session.add(row := DraftRow(writer=writer, key=key, revision=0))
            elif _includes(row.lineage, lineage[0]):
                return Receipt(_has_file(session, row))
            elif not _includes(lineage, row.lineage[0]):
                raise DraftConflict(_saved(session, row))
            else:
                versions.keep_if_due(session, row, contents, new_sitting=lineage[0][0] != row.lineage[0][0])
            revived = row.binned_at is not None
            row.name, row.text, row.state, row.digest = *contents, digest(contents.text)
            row.lineage, row.revision, row.updated_at, row.binned_at = list(lineage), row.revision + 1, now(), None
            session.flush()
            if original is not None and not _has_file(session, row):
                session.add(OriginalRow(draft_id=row.id, data=original, digest=digest(original)))
            return Receipt(_has_file(session, row), revived)

    def get(self, writer: str, key: str | int) -> SavedDraft:
        """Returns the draft, even if it is in the bin."""
        with self._database.read() as session:
            return _saved(session, _find(session, writer, key))

    def original(self, writer: str, key: str | int) -> bytes | None:
        with self._database.read() as session:
            return session.scalar(select(OriginalRow.data).filter_by(draft_id=_find(session, writer, key).id))

    def versions(self, writer: str, key: str | int) -> list[VersionInfo]:
        with self._database.read() as session:
            return versions.listed(session, _find(session, writer, key))

    def version(self, writer: str, key: str | int, revision: int) -> Contents:
        with self._database.read() as session:
            return versions.read(session, _find(session, writer, key), revision)

    def bin(self, writer: str, key: str | int) -> None:
        with self._database.write("move the draft to the bin") as session:
            row = _find(session, writer, key)
            row.binned_at = row.binned_at or now()

    def unbin(self, writer: str, key: str | int) -> None:
        with self._database.write("take the draft out of the bin") as session:
            _find(session, writer, key).binned_at = None

    def delete(self, writer: str, key: str | int) -> None:
        """Deletes the draft for good, with its versions and its file."""
        with self._deletions.for_good("delete the draft") as (session, marks):
            row = _find(session, writer, key)
            marks.append(mark("drafts", writer, row.key))
            session.delete(row)
            pieces.sweep(session, writer)

    def tidy(self, writer: str) -> None:
        """Deletes the drafts whose time in the bin is over, and what is left of versions that were thinned out."""
        expired = DraftRow.binned_at < now() - timedelta(days=limits.BIN_DAYS)
        with self._database.write("empty the bin") as session:
            session.execute(delete(DraftRow).filter_by(writer=writer).where(expired))
            pieces.sweep(session, writer)

    def list(self, writer: str, with_bin: bool = False) -> list[DraftInfo]:
        """Returns the writer's drafts, the most recently saved first."""
        query = select(DraftRow).filter_by(writer=writer).order_by(DraftRow.updated_at.desc(), DraftRow.id.desc())
        query = query if with_bin else query.filter_by(binned_at=None)
        with self._database.read() as session:
            return [_info(row) for row in session.scalars(query)]


def _includes(lineage: Lineage, save: Sequence[Any]) -> bool:
    return any(sitting == save[0] and number >= save[1] for sitting, number in lineage)


def _find(session: Session, writer: str, key: str | int) -> DraftRow:
    named = DraftRow.key == key if isinstance(key, str) else DraftRow.id == (key if is_id(key) else 0)
    if (row := session.scalar(select(DraftRow).filter_by(writer=writer).where(named))) is None:
        raise InkfillError(f"There is no draft {key}. It may have been deleted.", "deleted")
    return row


def _has_file(session: Session, row: DraftRow) -> bool:
    return session.scalar(select(OriginalRow.draft_id).filter_by(draft_id=row.id)) is not None


def _info(row: DraftRow) -> DraftInfo:
    return DraftInfo(row.id, row.key, row.name, row.revision, row.lineage, row.updated_at, row.binned_at)


def _saved(session: Session, row: DraftRow) -> SavedDraft:
    return SavedDraft(**vars(_info(row)), text=row.text, state=row.state, has_file=_has_file(session, row))


def _check_room(session: Session, writer: str) -> None:
    held = session.execute(select(func.count(DraftRow.id)).filter_by(writer=writer, binned_at=None)).scalar_one()
    if held >= limits.SAVED_DRAFTS:
        raise InkfillError(f"You have {held:,} drafts, which is the limit. Delete one first.")


def _checked(contents: Contents, original: bytes | None) -> Contents:
    name, size = " ".join(contents.name.split()), len(contents.text)
    if not 0 < len(name) <= limits.NAME_CHARACTERS:
        raise InkfillError(f"Give the draft a name of 1 to {limits.NAME_CHARACTERS} characters.")
    if size > limits.SAVED_CHARACTERS:
        raise InkfillError(
            f"The draft has {size:,} characters, and at most {limits.SAVED_CHARACTERS:,} can be saved. Split it."
        )
    if original is not None and len(original) > limits.DOCUMENT_BYTES:
        raise InkfillError(f"The file is over the limit of {limits.DOCUMENT_BYTES // 10**6} MB. Split it.")
    return contents._replace(name=name)
