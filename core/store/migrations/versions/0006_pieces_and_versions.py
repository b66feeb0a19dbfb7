"""Stores edits' texts as shared pieces, and adds keys, the bin, drafts' versions and the record of deletions.

No column is dropped, since SQLite before 3.35 can do that only by making the table again.
"""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from core.store.models import AnyText, digest
from core.store.pieces import cut

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "deletions",
        sa.Column("mark", sa.Text, nullable=False),
        sa.Column("deleted_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("mark", "deleted_at", name="pk_deletions"),
    )
    pieces = op.create_table(
        "pieces",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("writer", AnyText, nullable=False),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("text", AnyText, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_pieces"),
        sa.UniqueConstraint("digest", name="uq_pieces_digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_pieces_writer", "pieces", ["writer"])
    op.create_table(
        "draft_versions",
        sa.Column("draft_id", sa.Integer, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("words", sa.Integer, nullable=False),
        sa.Column("text_pieces", sa.Text, nullable=False),
        sa.Column("state_pieces", sa.Text, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("draft_id", "revision", name="pk_draft_versions"),
        sa.ForeignKeyConstraint(["draft_id"], ["drafts.id"], name="fk_draft_versions_draft_id", ondelete="CASCADE"),
    )
    for column in ("draft", "text"):
        op.execute(f'ALTER TABLE edits RENAME COLUMN "{column}" TO {column}_pieces')
    op.add_column("edits", sa.Column("note_pieces", sa.Text, nullable=False, server_default=""))
    op.add_column("edits", sa.Column("key", sa.Text, nullable=False, server_default=""))
    op.add_column("drafts", sa.Column("key", sa.Text, nullable=False, server_default=""))
    op.add_column("drafts", sa.Column("lineage", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("drafts", sa.Column("binned_at", sa.DateTime))
    op.add_column("drafts", sa.Column("digest", sa.LargeBinary))
    op.add_column("draft_originals", sa.Column("digest", sa.LargeBinary))
    _convert_edits(pieces)
    _convert_drafts()
    for table in ("edits", "drafts"):
        op.create_index(f"ix_{table}_writer_key", table, ["writer", "key"], unique=True)


def _convert_edits(pieces: sa.Table) -> None:
    """A row's key is its id, so that it is the same in the database and in each of its earlier backups."""
    ids: dict[bytes, int] = {}

    def listed(writer: str, text: str) -> str:
        names = []
        for piece in cut(text):
            names.append(name := digest(writer, piece))
            if name not in ids:
                op.get_bind().execute(pieces.insert(), {"writer": writer, "digest": name, "text": piece})
                ids[name] = op.get_bind().execute(sa.select(pieces.c.id).filter_by(digest=name)).scalar_one()
        return " ".join(str(ids[name]) for name in names)

    texts = dict.fromkeys(("writer", "draft_pieces", "text_pieces", "note_pieces", "key"), AnyText)
    for row in _changing("edits", "id", settings=sa.JSON, **texts):
        row["key"] = str(row["id"])
        for column in ("draft_pieces", "text_pieces"):
            row[column] = listed(row["writer"], row[column])
        if isinstance(note := row["settings"].get("note"), str) and len(note) > 200:
            row["settings"], row["note_pieces"] = (
                row["settings"] | {"note": ""},
                listed(row["writer"], json.dumps(note)),
            )


def _convert_drafts() -> None:
    """All saves so far count as one sitting, which a browser's unsent work names (assets/web/keeping/lineage.js)."""
    columns = {"revision": sa.Integer, "text": AnyText, "key": AnyText, "lineage": sa.JSON, "digest": sa.LargeBinary}
    for row in _changing("drafts", "id", **columns):
        row |= {"key": str(row["id"]), "lineage": [["first", row["revision"]]], "digest": digest(row["text"])}
    for row in _changing("draft_originals", "draft_id", data=sa.LargeBinary, digest=sa.LargeBinary):
        row["digest"] = digest(row["data"])


def _changing(name: str, id: str, **kinds: Any) -> Iterator[dict[str, Any]]:
    """Yields the table's rows one at a time, since each can be megabytes, and writes back what the caller changes."""
    connection = op.get_bind()
    table = sa.table(name, sa.column(id), *(sa.column(column, kind) for column, kind in kinds.items()))
    for number in connection.scalars(sa.select(table.c[id]).order_by(table.c[id])).all():
        before = connection.execute(table.select().where(table.c[id] == number)).mappings().one()
        yield (row := dict(before))
        changed = {column: value for column, value in row.items() if value != before[column]}
        connection.execute(table.update().where(table.c[id] == number).values(changed))
