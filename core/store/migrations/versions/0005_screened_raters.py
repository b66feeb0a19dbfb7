"""Raters whom screening ruled out, and raters who share a browser."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("study_raters", sa.Column("screened_out", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("study_raters", sa.Column("same_browser_as", sa.Text))
