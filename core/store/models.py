"""The tables. A change here needs a new file in migrations/versions; a test checks that the two agree."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, DateTime, Dialect, ForeignKeyConstraint, MetaData, Text, TypeDecorator, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


def now() -> datetime:
    return datetime.now(UTC)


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


class EditRow(Base):
    __tablename__ = "edits"
    __table_args__ = {"sqlite_autoincrement": True}  # the id of a deleted edit is not given out again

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
    draft: Mapped[str]
    text: Mapped[str]


class DraftRow(Base):
    __tablename__ = "drafts"
    __table_args__ = {"sqlite_autoincrement": True}

    id: Mapped[int] = mapped_column(primary_key=True)
    writer: Mapped[str] = mapped_column(index=True)
    name: Mapped[str]
    revision: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now)
    state: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    text: Mapped[str] = mapped_column(deferred=True)


class OriginalRow(Base):
    """The file that a draft was opened from. It has its own table so that an autosave does not write it again."""

    __tablename__ = "draft_originals"
    __table_args__ = (ForeignKeyConstraint(["draft_id"], ["drafts.id"], ondelete="CASCADE"),)

    draft_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    data: Mapped[bytes]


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
