import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from core.networks.converted import converted
from core.store.database import FILE_NAME


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("INKFILL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_report_covers_the_computer_and_keeps_secrets(inkfill, fake_engine, monkeypatch, tmp_path):
    def fill(request, plain=fake_engine.fill):
        return plain(request).model_copy(update={"versions": {"runtime": "a stand-in"}})

    monkeypatch.setattr(fake_engine, "fill", fill)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("INKFILL_OWNER_PASSWORD", "open sesame")
    run = inkfill("doctor")
    lines = dict(line.split(None, 1) for line in run.out.splitlines())
    assert run.status == 0 and {"packages", "device", "threads", "disk", "models"} <= set(lines)
    assert "integrity check" in lines["database"] and 'a stand-in: "The room was damp' in lines["fill"]
    assert "INKFILL_OWNER_PASSWORD" in run.out and "sesame" not in run.out and str(tmp_path) not in run.out


def test_each_problem_is_named_and_hides_nothing_else(inkfill, fake_engine, home, cache, monkeypatch):
    assert inkfill("doctor", "--no-fill").status == 0
    with closing(sqlite3.connect(home / FILE_NAME)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'edits'")
        [(size,)] = database.execute("PRAGMA page_size")
    with (home / FILE_NAME).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    folder = converted(cache, "part", lambda folder: (folder / "weights").write_text("right"), "")
    (folder / "weights").write_text("wrong")
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))

    run = inkfill("doctor", "--no-fill", "--json")
    report = json.loads(run.out)
    assert (run.status, report["problems"], fake_engine.opened) == (1, ["disk", "database"], 0)
    assert "nearly full" in report["disk"] and "1 damaged" in report["converted"]
    assert "damaged" in report["database"] or "malformed" in report["database"]


def test_damage_inside_a_text_is_found(inkfill, fake_engine, store, home):
    store.drafts.create(store.local_writer, "Tale", "The tide came in.")
    file = home / FILE_NAME
    file.write_bytes(file.read_bytes().replace(b"The tide", bytes(8)))
    report = json.loads(inkfill("doctor", "--no-fill", "--json").out)
    assert "database" in report["problems"] and "`inkfill restore`" in report["database"]
