"""Adds the verdicts and offers that retraining uses, and records which version each discriminator replaced."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("discriminators", sa.Column("replaced", sa.Integer))
    op.create_table(
        "verdicts",
        sa.Column("edit_id", sa.Integer, nullable=False),
        sa.Column("blank", sa.Integer, nullable=False),
        sa.Column("attribute", sa.Text, nullable=False),
        sa.Column("label", sa.Text),
        sa.PrimaryKeyConstraint("edit_id", "blank", "attribute", name="pk_verdicts"),
        sa.ForeignKeyConstraint(["edit_id"], ["edits.id"], name="fk_verdicts_edit_id", ondelete="CASCADE"),
    )
    op.create_table(
        "offers",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("attribute", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("reviewed", sa.Boolean, nullable=False),
        sa.Column("verdict", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_offers"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_offers_attribute", "offers", ["attribute"])
