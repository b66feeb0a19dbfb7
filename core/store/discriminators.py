"""Every version of every discriminator, as opaque bytes, and which one of each name is live."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import func, select

from core.errors import InkfillError
from core.store.database import Database
from core.store.models import DiscriminatorRow, LiveDiscriminatorRow


@dataclass(frozen=True)
class DiscriminatorInfo:
    name: str
    labels: list[str]
    encoder: str
    version: int
    origin: str


class Discriminators:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, labels: list[str], encoder: str, data: bytes, origin: str, live: bool = True) -> int:
        """Store the next version of `name`, counting from 1, and return its number.

        Bytes that `name` already has change nothing, not even which version is live, and give that version's number.
        So shipped discriminators can be added at every start.
        """
        sha256 = hashlib.sha256(data).hexdigest()
        with self._database.write("save the discriminator") as session:
            if known := session.scalar(select(DiscriminatorRow.version).filter_by(name=name, sha256=sha256)):
                return known
            last = session.scalar(select(func.max(DiscriminatorRow.version)).where(DiscriminatorRow.name == name))
            version = (last or 0) + 1
            session.add(
                DiscriminatorRow(
                    name=name, version=version, labels=labels, encoder=encoder, origin=origin, sha256=sha256, data=data
                )
            )
            session.flush()
            if live:
                session.merge(LiveDiscriminatorRow(name=name, version=version))
            return version

    def live(self) -> list[DiscriminatorInfo]:
        """The live version of each name, in order of name."""
        query = select(DiscriminatorRow).join(LiveDiscriminatorRow).order_by(DiscriminatorRow.name)
        with self._database.read() as session:
            return [
                DiscriminatorInfo(row.name, row.labels, row.encoder, row.version, row.origin)
                for row in session.scalars(query)
            ]

    def data(self, name: str, version: int) -> bytes:
        with self._database.read() as session:
            data = session.scalar(select(DiscriminatorRow.data).filter_by(name=name, version=version))
        if data is None:
            raise InkfillError(f"The attribute {name} has no version {version}.")
        return data
