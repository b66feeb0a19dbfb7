"""Adds what writers did with suggestions."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "choices",
        sa.Column("writer", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("column", sa.Text),
        sa.Column("rank", sa.Integer),
        sa.Column("unmodified", sa.Integer, nullable=False),
        sa.Column("steered", sa.Integer, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("versions", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("writer", "key", name="pk_choices"),
    )
    op.create_index("ix_choices_created_at", "choices", ["created_at"])
