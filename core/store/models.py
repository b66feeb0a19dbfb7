"""The tables. A change here needs a new file in migrations/versions; a test checks that the two agree."""

from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    ForeignKeyConstraint,
    Index,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


def now() -> datetime:
    return datetime.now(UTC)


def digest(*parts: str | bytes) -> bytes:
    """A short hash that identifies stored content, and by which a backup's check finds damage inside it."""
    return sha256(b"\0".join(part.encode() if isinstance(part, str) else part for part in parts)).digest()[:16]


class UtcTime(TypeDecorator[datetime]):
    """Stored without a zone, which SQLite could not keep, and read back as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


class AnyText(TypeDecorator[str]):
    """PostgreSQL's text cannot hold NUL, so there it is escaped with the noncharacter U+FFFF."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        escape = dialect.name == "postgresql"
        return value.replace("\uffff", "\uffff1").replace("\0", "\uffff0") if value and escape else value

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        escaped = dialect.name == "postgresql"
        return value.replace("\uffff0", "\0").replace("\uffff1", "\uffff") if value and escaped else value


class Base(DeclarativeBase):
    # Later migrations can only drop a constraint that has a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: AnyText, datetime: UtcTime, list[Any]: JSON, dict[str, Any]: JSON(none_as_null=True)}


class PropertyRow(Base):
    __tablename__ = "properties"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class VisitorRow(Base):
    __tablename__ = "visitors"

    writer: Mapped[str] = mapped_column(primary_key=True)
    agreed_at: Mapped[datetime] = mapped_column(default=now)


class DeletionRow(Base):
    """Something that was deleted for good. deletions.py explains the mark."""

    __tablename__ = "deletions"

    mark: Mapped[str] = mapped_column(primary_key=True)
    deleted_at: Mapped[datetime] = mapped_column(primary_key=True)


class PieceRow(Base):
    """A few sentences of a text. Each column whose name ends in `_pieces` lists some, as pieces.py describes."""

    __tablename__ = "pieces"
    __table_args__ = (UniqueConstraint("digest"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    writer: Mapped[str] = mapped_column(index=True)
    digest: Mapped[bytes]
    text: Mapped[str]


class EditRow(Base):
    __tablename__ = "edits"
    # With autoincrement, the id of a deleted edit is not given out again.
    __table_args__ = (Index(None, "writer", "key", unique=True), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    writer: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    source: Mapped[str]
    attributes: Mapped[list[Any]]
    spans: Mapped[list[Any]]
    fills: Mapped[list[Any]]
    settings: Mapped[dict[str, Any]]
    versions: Mapped[dict[str, Any]]
    shown: Mapped[dict[str, Any] | None]
    draft_pieces: Mapped[str]
    text_pieces: Mapped[str]
    note_pieces: Mapped[str] = mapped_column(server_default="")
    """A long note, as JSON. It stands in for the `note` of `settings`, which is then empty."""
    key: Mapped[str] = mapped_column(server_default="")
    """The name that the sender gave the accept, by which a second sending is recognised."""


class DraftRow(Base):
    __tablename__ = "drafts"
    __table_args__ = (Index(None, "writer", "key", unique=True), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    writer: Mapped[str] = mapped_column(index=True)
    name: Mapped[str]
    revision: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now)
    state: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    text: Mapped[str] = mapped_column(deferred=True)
    key: Mapped[str] = mapped_column(server_default="")
    """The name that the browser gave the draft."""
    lineage: Mapped[list[Any]] = mapped_column(server_default="[]")
    """The saves that led to this revision, as drafts.py describes."""
    binned_at: Mapped[datetime | None]
    digest: Mapped[bytes | None]


class OriginalRow(Base):
    """The file that a draft was opened from. It has its own table so that an autosave does not write it again."""

    __tablename__ = "draft_originals"
    __table_args__ = (ForeignKeyConstraint(["draft_id"], ["drafts.id"], ondelete="CASCADE"),)

    draft_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    data: Mapped[bytes] = mapped_column(deferred=True)
    digest: Mapped[bytes | None]


class VersionRow(Base):
    """An earlier revision of a draft."""

    __tablename__ = "draft_versions"
    __table_args__ = (ForeignKeyConstraint(["draft_id"], ["drafts.id"], ondelete="CASCADE"),)

    draft_id: Mapped[int] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    words: Mapped[int]
    text_pieces: Mapped[str]
    state_pieces: Mapped[str]
    """The state, as JSON."""
    updated_at: Mapped[datetime]


class DiscriminatorRow(Base):
    __tablename__ = "discriminators"
    __table_args__ = (UniqueConstraint("name", "sha256"),)

    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    labels: Mapped[list[Any]]
    encoder: Mapped[str]
    origin: Mapped[str]
    sha256: Mapped[str]
    replaced: Mapped[int | None]
    """The version that was live before this one. A rollback returns to it."""
    data: Mapped[bytes] = mapped_column(deferred=True)


class LiveDiscriminatorRow(Base):
    """The version of an attribute that is in use. The primary key allows only one for each name."""

    __tablename__ = "live_discriminators"
    __table_args__ = (ForeignKeyConstraint(["name", "version"], ["discriminators.name", "discriminators.version"]),)

    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int]
