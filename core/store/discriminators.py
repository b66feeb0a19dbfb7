"""Every version of every discriminator, as opaque bytes, and which one of each name is live."""

import hashlib
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from core.base.errors import InkfillError
from core.store.database import Database, is_id
from core.store.models import DiscriminatorRow, LiveDiscriminatorRow

SHIPPED = "shipped"


@dataclass(frozen=True)
class DiscriminatorInfo:
    name: str
    labels: list[str]
    encoder: str
    version: int
    origin: str
    sha256: str
    created_at: datetime
    replaced: int | None


@dataclass(frozen=True)
class NewVersion:
    name: str
    labels: list[str]
    encoder: str
    data: bytes


class Discriminators:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, new: NewVersion, origin: str, replacing: int | None) -> int:
        """Store the next version, counting from 1, make it live in the same transaction, and return its number.

        `replacing` is the version that was live when the work began, or None for a new name. If that has changed,
        nothing is stored. Bytes that the name already has are not stored twice.
        """
        with self._database.write("save the attribute") as session:
            live = session.get(LiveDiscriminatorRow, new.name)
            if (live and live.version) != replacing:
                raise InkfillError(f"The attribute {new.name} was changed meanwhile, so nothing was saved. Try again.")
            version = _stored(session, new) or _insert(session, new, origin, replacing)
            session.merge(LiveDiscriminatorRow(name=new.name, version=version))
            return version

    def ship(self, new: NewVersion) -> None:
        """Stores a version that came with Inkfill, unless it is already stored.

        It becomes live unless the live version is one that the user made.
        """
        with self._database.write("save the attribute") as session:
            if _stored(session, new):
                return
            live = session.scalar(
                select(DiscriminatorRow).join(LiveDiscriminatorRow).where(DiscriminatorRow.name == new.name)
            )
            version = _insert(session, new, SHIPPED, live.version if live else None)
            if live is None or live.origin == SHIPPED:
                session.merge(LiveDiscriminatorRow(name=new.name, version=version))

    def make_live(self, name: str, version: int) -> None:
        with self._database.write("change the live version") as session:
            if not is_id(version) or session.get(DiscriminatorRow, (name, version)) is None:
                raise InkfillError(f"The attribute {name} has no version {version}.")
            session.merge(LiveDiscriminatorRow(name=name, version=version))

    def delete(self, name: str) -> None:
        """Deletes every version of the attribute.

        Edits, offers and the owner's verdicts on them are kept, and apply again if the attribute is imported.
        """
        with self._database.write("delete the attribute") as session:
            session.execute(delete(LiveDiscriminatorRow).filter_by(name=name))
            session.execute(delete(DiscriminatorRow).filter_by(name=name))

    def live(self) -> list[DiscriminatorInfo]:
        """The live version of each name, in order of name."""
        query = select(DiscriminatorRow).join(LiveDiscriminatorRow).order_by(DiscriminatorRow.name)
        with self._database.read() as session:
            return [_info(row) for row in session.scalars(query)]

    def versions(self, name: str) -> list[DiscriminatorInfo]:
        """Returns the attribute's versions, oldest first."""
        query = select(DiscriminatorRow).filter_by(name=name).order_by(DiscriminatorRow.version)
        with self._database.read() as session:
            return [_info(row) for row in session.scalars(query)]

    def data(self, name: str, version: int) -> bytes:
        with self._database.read() as session:
            data = session.scalar(select(DiscriminatorRow.data).filter_by(name=name, version=version))
        if data is None:
            raise InkfillError(f"The attribute {name} has no version {version}.")
        return data


def _info(row: DiscriminatorRow) -> DiscriminatorInfo:
    return DiscriminatorInfo(**{field.name: getattr(row, field.name) for field in fields(DiscriminatorInfo)})


def _stored(session: Session, new: NewVersion) -> int | None:
    sha256 = hashlib.sha256(new.data).hexdigest()
    return session.scalar(select(DiscriminatorRow.version).filter_by(name=new.name, sha256=sha256))


def _insert(session: Session, new: NewVersion, origin: str, replaced: int | None) -> int:
    last = session.scalar(select(func.max(DiscriminatorRow.version)).where(DiscriminatorRow.name == new.name))
    sha256 = hashlib.sha256(new.data).hexdigest()
    row = DiscriminatorRow(**vars(new), version=(last or 0) + 1, origin=origin, sha256=sha256, replaced=replaced)
    session.add(row)
    session.flush()
    return row.version
