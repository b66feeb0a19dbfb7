"""What is particular to PostgreSQL. Its transactions are made to behave as SQLite's do."""

import os

from sqlalchemy import Connection, Engine, Table, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError

from core.base.errors import InkfillError

ADVICE = "Check INKFILL_DATABASE_URL, and that the PostgreSQL server is running and has room."
if os.environ.get("SPACE_ID"):
    ADVICE += " A Space can reach only ports 80, 443 and 8080 of another computer."

_WRITERS_LOCK = int.from_bytes(b"inkfill")
_CONNECTIONS = 10
_CONNECT_SECONDS = "10"


def connect(address: str, lock_wait: int, **options: object) -> Engine:
    """Connects to PostgreSQL. Error messages never quote `address`, since it may hold a password."""
    try:
        url = make_url(address.strip())
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
        raise InkfillError(
            "INKFILL_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ in the "
            "password. Unset it to use SQLite in the data folder."
        )
    url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": _CONNECT_SECONDS, **url.query})
    try:
        engine = create_engine(
            url,
            connect_args={
                "client_encoding": "utf8",
                # Behind a pooler, the next transaction may get a connection on which a statement was never prepared.
                "prepare_threshold": None,
            },
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_timeout=lock_wait,
            pool_pre_ping=True,  # so that a restart of the database costs no request
            **options,
        )
    except ImportError:
        raise InkfillError('INKFILL_DATABASE_URL needs a driver. In a clone, run: pip install ".[postgres]"') from None

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        """Gives a reader a consistent snapshot. A writer waits for the lock, and then sees all earlier writes."""
        connection.exec_driver_sql(
            f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{lock_wait}s';"
            # A replica that drops off the network must not keep the lock.
            f"SET LOCAL idle_in_transaction_session_timeout = '{3 * lock_wait}s';"
            f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
            if connection.get_execution_options().get("write")
            else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )

    return engine


def last_id(connection: Connection, table: Table) -> int:
    """The highest id that the table ever gave out."""
    sequence = _sequence(connection, table)
    return connection.exec_driver_sql(f"SELECT last_value - (NOT is_called)::int FROM {sequence}").scalar_one()


def continue_after(connection: Connection, table: Table, id: int) -> None:
    """Makes new ids start after `id`. The sequence is never lowered, since a rollback would not restore it."""
    if id > last_id(connection, table):
        connection.exec_driver_sql(f"SELECT setval('{_sequence(connection, table)}', {id})")


def _sequence(connection: Connection, table: Table) -> str:
    column = getattr(table.autoincrement_column, "name", None)
    return connection.execute(select(func.pg_get_serial_sequence(table.name, column))).scalar_one()
