"""Backups as a server and the commands keep them."""

import sqlite3
from contextlib import closing
from io import StringIO
from types import SimpleNamespace

import pytest

from app.cli.main import main
from app.keeper import Keeper
from core.base.settings import Settings
from core.files.edits import AcceptRequest
from core.store import Store
from core.store.backup import listed
from core.store.database import FILE_NAME
from tests.app.servers import wait_until

ACCEPTED = {"draft": "It was ___.", "fills": ["kept"], "source": "edited"}


def newest_first(folder):
    return [file.path for file in listed(folder)]


def test_a_server_backs_up_on_its_timer_and_when_it_stops(own_server, monkeypatch, tmp_path):
    monkeypatch.setenv("INKFILL_BACKUPS", str(tmp_path / "bucket"))
    monkeypatch.setenv("INKFILL_BACKUP_MINUTES", "0.001")
    own_server.start().post("accept", ACCEPTED)
    seen = set(newest_first(tmp_path / "bucket"))
    wait_until(lambda: len(set(newest_first(tmp_path / "bucket")) - seen) >= 2)
    assert Store.open(Settings(home=tmp_path / "after a crash")).edits.count(None) == 1
    own_server.stop()

    monkeypatch.setenv("INKFILL_BACKUP_MINUTES", "1000")
    monkeypatch.setenv("INKFILL_HOME", str(tmp_path / "second disk"))
    newest = own_server.start().post("owner/backup").json()["name"]
    assert (tmp_path / "bucket" / newest).exists()
    assert own_server.post("accept", ACCEPTED).json() == {"id": 2}
    own_server.stop()
    assert Store.open(Settings(home=tmp_path / "third disk")).edits.count(None) == 2


@pytest.mark.parametrize(
    ("root", "space", "settings", "warning"),
    [
        ("ext4", "", {}, ""),
        ("overlay", "", {}, "Set INKFILL_BACKUPS to a mounted folder"),
        ("overlay", "", {"home": "/data/inkfill"}, ""),
        ("ext4", "someone/inkfill", {}, "Set INKFILL_BACKUPS to a mounted folder"),
        ("ext4", "someone/inkfill", {"backups": "/data/backups"}, ""),
        ("ext4", "someone/inkfill", {"backups": "/database/backups"}, "INKFILL_BACKUPS is on that disk too"),
        ("ext4", "someone/inkfill", {"database_url": "postgresql://127.0.0.1/inkfill"}, ""),
    ],
)
def test_the_owner_is_warned_of_a_temporary_disk(store, monkeypatch, root, space, settings, warning):
    disks = [SimpleNamespace(mountpoint="/", fstype=root), SimpleNamespace(mountpoint="/data", fstype="fuse")]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: disks)
    monkeypatch.setenv("SPACE_ID", space)
    given = Keeper(Settings(**settings), store).warning
    assert warning in given and bool(given) == bool(warning)


def test_a_failing_backup_is_logged_and_shown_to_the_owner_alone(public_server, store, monkeypatch, tmp_path, caplog):
    (tmp_path / "file").touch()
    keeper = Keeper(Settings(backups=tmp_path / "file" / "backups"), store)
    monkeypatch.setattr(public_server.site.backend, "keeper", keeper)
    keeper.close()
    assert "Could not write a backup to" in caplog.text
    owner = public_server.with_owner(monkeypatch)
    for route in ("site", "owner/status"):
        assert "The last backup failed" in public_server.post(route, headers=owner).json()["warning"]
        assert not public_server.post(route).json().get("warning")


def test_the_commands(store, tmp_path, monkeypatch, capsys):
    assert main(["backup"]) == main(["restore"]) == 1
    assert "set INKFILL_BACKUPS" in capsys.readouterr().err
    assert main(["backup", str(tmp_path / "empty.db")]) == 0
    store.edits.add("w", AcceptRequest(**ACCEPTED))
    monkeypatch.setenv("INKFILL_BACKUPS", str(tmp_path / "bucket"))
    assert main(["backup"]) == 0
    assert capsys.readouterr().out.splitlines() == [str(tmp_path / "empty.db"), str(*newest_first(tmp_path / "bucket"))]
    for arguments, count in (([str(tmp_path / "empty.db")], 0), ([], 1)):
        assert main(["restore", *arguments]) == 0
        assert "What it replaced is kept in" in capsys.readouterr().err
        assert Store.open(Settings()).edits.count(None) == count


def test_restoring_offers_a_choice_when_the_newest_backup_changes_nothing(store, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("INKFILL_BACKUPS", str(tmp_path / "bucket"))
    older = store.backups.add_to(tmp_path / "bucket")
    store.edits.add("w", AcceptRequest(**ACCEPTED))
    store.backups.add_to(tmp_path / "bucket")
    assert main(["restore"]) == 0
    printed = capsys.readouterr()
    assert "Nothing was changed" in printed.err and "Restored" not in printed.err and str(older) in printed.out
    monkeypatch.setattr("sys.stdin", typed := StringIO("2\n"))
    typed.isatty = lambda: True
    assert main(["restore"]) == 0
    assert Store.open(Settings()).edits.count(None) == 0


@pytest.mark.parametrize("automatic", [True, False])
def test_damage_is_reported_and_costs_no_good_backup(server, store, home, tmp_path, monkeypatch, automatic):
    store.edits.add("w", AcceptRequest(**ACCEPTED))
    good = store.backups.add_to(tmp_path / "bucket")
    with closing(sqlite3.connect(home / FILE_NAME)) as file:
        [(page,)] = file.execute("SELECT rootpage FROM sqlite_master WHERE name = 'edits'")
    store.close()
    with (home / FILE_NAME).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with closing(Keeper(Settings(backups=tmp_path / "bucket" if automatic else None), store)) as keeper:
        monkeypatch.setattr(server.site.backend, "keeper", keeper)
        keeper.start()
        wait_until(lambda: keeper.damage)
        for _ in range(13):
            keeper.try_backup()
        assert "`inkfill restore`" in server.post("owner/status").json()["warning"]
        assert server.http.get("/health").status_code == 503
        assert main(["restore", str(good)]) == 1
    assert newest_first(tmp_path / "bucket") == [good]
    assert main(["restore", str(good)]) == 0 and Store.open(Settings()).edits.count(None) == 1


def test_a_backup_made_by_hand_needs_no_setting_and_can_be_downloaded(server, store, home, monkeypatch):
    with closing(Keeper(Settings(), store)) as keeper:
        monkeypatch.setattr(server.site.backend, "keeper", keeper)
        named = server.post("owner/backup").json()
        assert [(file["name"], file["by_hand"]) for file in server.post("owner/backups").json()["files"]] == [
            (named["name"], True)
        ]
        assert server.post("owner/download-backup", named).content == (home / "backups" / named["name"]).read_bytes()
        assert server.post("owner/download-backup", {"name": f"../{FILE_NAME}"}).status_code == 400
        server.post("owner/delete-backup", named)
        assert keeper.files() == []


def test_signing_out_ends_that_pass_and_no_other(public_server, monkeypatch):
    first, second = (public_server.with_owner(monkeypatch) for _ in range(2))
    assert public_server.post("owner/sign-out", headers=first).is_success
    answers = [public_server.post("owner/export", {"format": "csv"}, headers=each) for each in (first, second)]
    assert [answer.status_code for answer in answers] == [403, 200]
