"""Keeps earlier versions of a draft. assets/web/keeping/shelf-browser.js has the same rules for visitors."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from core.base import limits
from core.base.errors import InkfillError
from core.store import pieces
from core.store.database import is_id
from core.store.models import DraftRow, VersionRow, now

_INTERVAL = timedelta(minutes=10)
_LARGE_CUT = 200  # characters
_NEVER_THINNED = 10  # the newest versions


class Contents(NamedTuple):
    """What one revision of a draft holds."""

    name: str
    text: str
    state: dict[str, Any]


@dataclass(frozen=True)
class VersionInfo:
    revision: int
    name: str
    words: int
    updated_at: datetime


def listed(session: Session, draft: DraftRow) -> list[VersionInfo]:
    """The draft's versions, newest first."""
    query = select(VersionRow.revision, VersionRow.name, VersionRow.words, VersionRow.updated_at)
    rows = session.execute(query.filter_by(draft_id=draft.id).order_by(VersionRow.revision.desc()))
    return [VersionInfo(*row) for row in rows]


def read(session: Session, draft: DraftRow, revision: int) -> Contents:
    if not (row := session.get(VersionRow, (draft.id, revision)) if is_id(revision) else None):
        raise InkfillError("That version is no longer kept.", "deleted")
    texts = pieces.fetch(session, (row.text_pieces, row.state_pieces))
    return Contents(row.name, pieces.join(row.text_pieces, texts), json.loads(pieces.join(row.state_pieces, texts)))


def keep_if_due(session: Session, draft: DraftRow, coming: Contents, new_sitting: bool) -> None:
    """Keeps the revision that is about to be replaced, if a writer is likely to want it back."""
    kept = listed(session, draft)
    overdue = now() - (kept[0].updated_at if kept else draft.created_at) >= _INTERVAL
    cut = len(draft.text) - len(coming.text) >= min(_LARGE_CUT, max(len(draft.text) // 2, 20))
    if not (new_sitting or overdue or cut):
        return
    newest = VersionInfo(draft.revision, draft.name, len(draft.text.split()), draft.updated_at)
    text, state = (pieces.put(session, draft.writer, each) for each in (draft.text, json.dumps(draft.state)))
    session.add(VersionRow(draft_id=draft.id, text_pieces=text, state_pieces=state, **vars(newest)))
    if len(kept) >= limits.DRAFT_VERSIONS:
        session.execute(delete(VersionRow).filter_by(draft_id=draft.id, revision=_least_missed([newest, *kept])))


def _least_missed(kept: list[VersionInfo]) -> int:
    """The revision whose loss leaves the smallest gap for its age, so that versions are sparser further back."""
    time = now() + timedelta(seconds=1)

    def gap(index: int) -> float:
        return (kept[index - 1].updated_at - kept[index + 1].updated_at) / (time - kept[index].updated_at)

    return kept[min(range(_NEVER_THINNED, len(kept) - 1), key=gap)].revision
