"""Stores the visitors of a public server. A visitor has a row from when they consent until they delete their data."""

import hmac

from core.files.edits import AcceptRequest, check_accept
from core.store.database import Database
from core.store.deletions import Deletions, delete_writer, mark
from core.store.edits import add_edit
from core.store.models import VisitorRow


class Visitors:
    def __init__(self, database: Database, deletions: Deletions, secret: str) -> None:
        self._database, self._deletions, self._secret = database, deletions, secret.encode()

    def writer(self, token: str) -> str:
        """The id that the token's rows are stored under. The token cannot be found from it, so exports may show it."""
        return f"visitor-{hmac.digest(self._secret, token.encode(errors='surrogatepass'), 'sha256').hex()[:32]}"

    def accept(self, writer: str, request: AcceptRequest) -> int:
        """Stores a consenting visitor's edit, and the time of their first consent. Returns the edit's id."""
        edit = check_accept(request)
        with self._database.write("save the edit") as session:
            session.add(session.get(VisitorRow, writer) or VisitorRow(writer=writer))
            return add_edit(session, writer, edit, request.key)

    def forget(self, writer: str) -> None:
        """Deletes all of the writer's rows, for good. A backup may have some even when this database has none."""
        with self._deletions.for_good("delete your data") as (session, marks):
            marks.append(mark("writer", writer))
            delete_writer(session, writer)
