"""Everything that Inkfill keeps, in one database. docs/storage.md describes the tables.

A write has reached the disk when its method returns. A store can be shared by threads, and a database by processes.
"""

from functools import partial
from pathlib import Path
from uuid import uuid4

from core.base.settings import Settings
from core.store.backup import Backups
from core.store.choices import Choices
from core.store.database import Database
from core.store.deletions import Deletions
from core.store.discriminators import DiscriminatorInfo, Discriminators
from core.store.drafts import DraftConflict, DraftInfo, Drafts, SavedDraft
from core.store.edits import Edits
from core.store.lessons import Lessons
from core.store.models import PropertyRow
from core.store.presence import Presence
from core.store.restoring import seed_from
from core.store.studies import Studies
from core.store.visitors import Visitors

__all__ = ["DiscriminatorInfo", "DraftConflict", "DraftInfo", "SavedDraft", "Store"]


class Store:
    def __init__(self, database: Database, backups: Path | None = None) -> None:
        self._database = database
        self.deletions = Deletions(database, backups or database.folder)
        self.edits = Edits(database, self.deletions)
        self.drafts = Drafts(database, self.deletions)
        self.discriminators = Discriminators(database)
        self.lessons = Lessons(database)
        self.choices = Choices(database)
        self.studies = Studies(database)
        self.secret = _random_property(database, "secret")
        """The key that servers sign their tokens with. It is never sent to a client."""
        self.local_writer = _random_property(database, "local_writer")
        """The random id of the one person who uses Inkfill locally."""
        self.visitors = Visitors(database, self.deletions, self.secret)
        self.backups = Backups(database, self.local_writer)

    @classmethod
    def open(cls, settings: Settings) -> "Store":
        """Creates or migrates the database. If a backup folder is set, a new database starts from its newest backup."""
        url = settings.database_url.get_secret_value() if settings.database_url else None
        seed = partial(seed_from, settings.backups) if settings.backups else None
        return cls(Database.open(settings.home, url, seed), settings.backups)

    def presence(self) -> Presence:
        """A server holds this while it runs, so that no backup is restored beneath it."""
        return Presence(self._database.folder or self._database)

    def close(self) -> None:
        self._database.close()


def _random_property(database: Database, key: str) -> str:
    with database.write("set up the database") as session:
        row = session.get(PropertyRow, key) or PropertyRow(key=key, value=uuid4().hex)
        session.add(row)
        return row.value
