"""Kills a busy store again and again, and checks that nothing which it acknowledged is lost.

python scripts/kills.py [--kills 200] [--postgres URL]

Each child is forked from a process that has already imported the store, which makes a kill cheap. Its threads accept
edits, delete some, save a draft and make backups. Every tenth round starts from a database of release 0.1.0, and is
killed at a random statement of the migration. After each kill the database is checked, and the newest backup is
restored into an empty folder and checked too.
"""

import argparse
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from alembic import command
from alembic.config import Config
from sqlalchemy import Engine, event, text

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.files.edits import AcceptRequest
from core.store import Store, postgres
from core.store.backup import listed
from core.store.database import FILE_NAME, Database, make_data_folder
from core.store.models import Base
from core.store.restoring import restore
from core.store.soundness import check_rows, check_structure
from core.store.versions import Contents
from scripts.bench_history import prose

ROUNDS_ON_A_DATABASE = 10
PROSE = prose(Random(0), 600)
OLD_EDITS = [f"old-{number}" for number in range(5)]

Say = Callable[[str], object]


def make_old_database(settings: Settings) -> None:
    """Replaces the database with one at migration 0004 that holds a few edits."""
    if url := settings.database_url:
        database = Database(postgres.connect(url.get_secret_value(), 20))
    else:
        database = Database.as_it_is(make_data_folder(settings.home) / FILE_NAME)
    with closing(database), database.write("make an old database") as session:
        for name in (*(table.name for table in reversed(Base.metadata.sorted_tables)), "alembic_version"):
            session.execute(text(f"DROP TABLE IF EXISTS {name}"))
        config = Config(attributes={"connection": session.connection()})
        config.set_main_option("script_location", "core.store:migrations")
        command.upgrade(config, "0004")
        insert = text(
            "INSERT INTO edits (writer, created_at, source, attributes, spans, fills, settings, versions, draft, text) "
            "VALUES ('w', '2026-01-01 00:00:00', 'edited', '[]', '[[0, 3]]', :fills, '{}', '{}', :draft, :text)"
        )
        for fill in OLD_EDITS:
            session.execute(insert, {"fills": f'["{fill}"]', "draft": f"___ {PROSE}", "text": f"{fill} {PROSE}"})


def accept(store: Store, fill: str) -> int:
    return store.edits.add("w", AcceptRequest(draft=f"___ {PROSE}", fills=[fill], source="edited", key=fill))


def accepting(store: Store, name: str, say: Say) -> None:
    for number in count():
        say(f"sent {(fill := f'{name}-{number}')}")
        id = accept(store, fill)
        say(f"stored {fill}")
        if number % 4 == 1:
            say(f"deleting {fill}")
            store.edits.delete("w", id)
            say(f"deleted {fill}")


def saving(store: Store, name: str, say: Say) -> None:
    for number in count(1):
        lineage = [[f"{name}-{number}", 1], [f"{name}-{number - 1}", 1]]  # A new sitting each time makes a version.
        store.drafts.save("w", name, lineage, Contents(str(number), f"{number} {PROSE}", {"n": number}), b"file")
        say(f"saved {number}")


def backing_up(store: Store, folder: Path, say: Say) -> None:
    while True:
        say("began backup")
        say(f"made {store.backups.add_to(folder).name}")


def child(settings: Settings, name: str, fatal_statement: int | None, say: Say) -> None:
    if fatal_statement is not None:
        statements = count(1)

        @event.listens_for(Engine, "after_cursor_execute")
        def die(*_: object) -> None:
            if next(statements) == fatal_statement:
                os.kill(os.getpid(), signal.SIGKILL)

    store = Store.open(settings)
    say("opened store")
    threading.excepthook = lambda fault: (traceback.print_exception(fault.exc_value), os._exit(1))
    threading.Thread(target=backing_up, args=(store, settings.backups, say)).start()
    threading.Thread(target=saving, args=(store, name, say)).start()
    accepting(store, name, say)


def run_and_kill(settings: Settings, name: str, random: Random, migrating: bool) -> dict[str, list[str]]:
    """Returns what the child said before it died, by the first word of each line."""
    reading, writing = os.pipe()
    fatal_statement, fatal_line = random.randint(5, 70) if migrating else None, random.randint(2, 40)
    if not (process := os.fork()):
        try:
            child(settings, name, fatal_statement, lambda line: os.write(writing, f"{line}\n".encode()))
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(writing)
    said: dict[str, list[str]] = {}
    with open(reading) as lines:
        for number, line in enumerate(lines, 1):
            kind, what = line.split()
            said.setdefault(kind, []).append(what)
            if number == fatal_line:
                time.sleep(random.uniform(0, 0.02))
                os.kill(process, signal.SIGKILL)
    if os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) != -signal.SIGKILL:
        said["failed"] = [name]
    return said


def faults_after(settings: Settings, name: str, said: dict[str, list[str]], held: set[str]) -> list[str]:
    """Checks the database against what was acknowledged, and updates `held`, the edits that it must keep."""
    with closing(Store.open(settings)) as store:
        check_rows(store._database)
        if not settings.database_url:
            check_structure(settings.home / FILE_NAME)
        stored, deleting, deleted = (set(said.get(kind, [])) for kind in ("stored", "deleting", "deleted"))
        for fill in set(said.get("sent", [])) - stored:  # The page sends again whatever had no answer.
            accept(store, fill)
        held |= set(said.get("sent", [])) - deleting
        whole = Counter(edit.fills[0] for edit in store.edits.all("w") if edit.text == f"{edit.fills[0]} {PROSE}")
        faults = [f"edit {fill} is there {whole[fill]} times" for fill in held if whole[fill] != 1]
        faults += [f"edit {fill} is back" for fill in deleted if whole[fill]]
        if "saved" in said:
            draft = store.drafts.get("w", name)
            agrees = (draft.text, draft.state, draft.has_file) == (f"{draft.name} {PROSE}", {"n": draft.revision}, True)
            faults += [f"draft {name} is behind or torn"] * (draft.revision < int(said["saved"][-1]) or not agrees)
    return faults + backup_faults(settings, said)


def backup_faults(settings: Settings, said: dict[str, list[str]]) -> list[str]:
    """The newest backup must be whole, no older than any that was acknowledged, and bring back nothing deleted."""
    files = listed(settings.backups or Path())
    if "made" in said and (not files or files[0].path.name < said["made"][-1]):
        return ["a backup is missing"]
    if not files:
        return []
    with TemporaryDirectory() as disk:
        elsewhere = Settings(home=Path(disk), backups=None, database_url=None)
        restore(files[0].path, elsewhere)
        with closing(Store.open(elsewhere)) as store:
            fills = {edit.fills[0] for edit in store.edits.all("w")}
    faults = [f"the backup lacks {fill}" for fill in OLD_EDITS if fill not in fills]
    return faults + [f"the backup brings back {fill}" for fill in said.get("deleted", []) if fill in fills]


def run(kills: int, url: str | None) -> bool:
    random, tally, faults = Random(0), Counter[str](), []
    with TemporaryDirectory() as scratch:
        # A killed child cannot remove its temporary files, so they go where they are removed for it.
        tempfile.tempdir = scratch
        for number in range(kills):
            if migrating := number % ROUNDS_ON_A_DATABASE == 0:
                folder = Path(scratch, str(number))
                settings = Settings.model_validate({"home": folder, "backups": folder / "bucket", "database_url": url})
                make_old_database(settings)
                held = set(OLD_EDITS)
            said = run_and_kill(settings, f"round{number}", random, migrating)
            faults += [f"{name} ended with an error before it was killed" for name in said.get("failed", [])]
            try:
                faults += faults_after(settings, f"round{number}", said, held)
            except InkfillError as error:
                faults.append(str(error))
            tally["in a migration"] += "opened" not in said
            tally["in a backup"] += len(said.get("began", [])) > len(said.get("made", []))
            tally.update({kind: len(said.get(kind, [])) for kind in ("stored", "deleted", "saved", "made")})
        tempfile.tempdir = None
    print(
        f"{'PostgreSQL' if url else 'SQLite'}: {kills} kills, {tally['in a migration']} in a migration and "
        f"{tally['in a backup']} in a backup. Acknowledged: {tally['stored']} accepts, {tally['deleted']} deletions, "
        f"{tally['saved']} saves and {tally['made']} backups. Faults: {', '.join(faults) or 'none'}."
    )
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--postgres", help="use this PostgreSQL database, in which Inkfill's tables are DROPPED")
    options = parser.parse_args()
    sys.exit(not run(options.kills, options.postgres))
