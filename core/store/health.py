"""Examines the database for `inkfill doctor`."""

from sqlalchemy import text

from core.store import Store
from core.store.database import DamagedDatabase
from core.store.soundness import check_rows


def examine(store: Store) -> str:
    """Describes a sound database without naming its server or quoting its rows. A damaged one raises InkfillError."""
    database = store._database
    with database.read() as session:
        version = ".".join(map(str, session.connection().dialect.server_version_info or ()))
        migration = session.scalar(text("SELECT version_num FROM alembic_version"))
        if not database.is_sqlite:
            size = session.scalar(text("SELECT pg_database_size(current_database())"))
            return f"PostgreSQL {version}, migration {migration}, {size / 1e6:,.1f} MB, takes writes"
        size = session.scalar(text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))
        if (fault := session.scalar(text("PRAGMA integrity_check(1)"))) == "ok":
            orphan = session.scalar(text("PRAGMA foreign_key_check"))
            fault = orphan and f"a row of {orphan} refers to one that is missing"
    if fault:
        raise DamagedDatabase(fault)
    check_rows(database)
    return f"SQLite {version}, migration {migration}, {size / 1e6:,.1f} MB, takes writes, passes its integrity check"
