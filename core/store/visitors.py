"""Stores the visitors of a public server. A visitor has a row from when they consent until they delete their data."""

import hmac

from sqlalchemy import delete

from core.files.edits import AcceptRequest, check_accept
from core.store.database import Database
from core.store.models import Base, EditRow, VisitorRow


class Visitors:
    def __init__(self, database: Database, secret: str) -> None:
        self._database, self._secret = database, secret.encode()

    def writer(self, token: str) -> str:
        """The id that the token's rows are stored under. The token cannot be found from it, so exports may show it."""
        return f"visitor-{hmac.digest(self._secret, token.encode(errors='surrogatepass'), 'sha256').hex()[:32]}"

    def accept(self, writer: str, request: AcceptRequest) -> int:
        """Stores a consenting visitor's edit, and the time of their first consent. Returns the edit's id."""
        row = EditRow(writer=writer, **vars(check_accept(request)))
        with self._database.write("save the edit") as session:
            session.add_all([row, session.get(VisitorRow, writer) or VisitorRow(writer=writer)])
            session.flush()
            return row.id

    def forget(self, writer: str) -> None:
        """Deletes the writer's rows from every table that has a `writer` column, and all rows that depend on them."""
        with self._database.write("delete your data") as session:
            for table in reversed(Base.metadata.sorted_tables):
                if "writer" in table.columns:
                    session.execute(delete(table).where(table.c.writer == writer))
