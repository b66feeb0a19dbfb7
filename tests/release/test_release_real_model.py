"""What users made with release 0b54480 still works. README.md describes the files that these tests open."""

import json
import runpy
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from tests.release import reading
from tests.release.reading import ATTRIBUTE, TINY_BASE, inkfill

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text())


def assert_kept(old, new, place):
    """All of `old` must be in `new`. A record may have gained fields, but a list may not have changed its length."""
    if isinstance(old, dict):
        assert isinstance(new, dict) and old.keys() <= new.keys(), place
        for key in old:
            assert_kept(old[key], new[key], f"{place}.{key}")
    elif isinstance(old, list):
        assert isinstance(new, list) and len(new) == len(old), place
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{place}[{index}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), place


def assert_whole():
    for name, read in reading.PARTS.items():
        assert_kept(EXPECTED[name], read(), name)


def assert_same_scores():
    # The encoder runs in 8-bit integers, whose rounding depends on the processor.
    assert reading.read_scores() == [pytest.approx(scores, abs=0.05) for scores in EXPECTED["scores"]]


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(HERE / "stored.tar.xz") as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    return tmp_path / "stored"


def test_a_data_folder_opens_whole(stored, home):
    shutil.copytree(stored / "home", home)
    assert_whole()
    assert_same_scores()


def test_a_backup_is_restored_whole(stored):
    (backup,) = (stored / "backups").iterdir()
    inkfill("restore", backup)
    assert_whole()


def test_a_new_database_starts_from_a_backup(stored, monkeypatch):
    monkeypatch.setenv("INKFILL_BACKUPS", str(stored / "backups"))
    assert_whole()


def test_an_exported_attribute_is_imported_and_scores_as_it_did(stored):
    inkfill("attributes", "import", "--file", stored / "weather.safetensors")
    description = EXPECTED["attribute"]["description"] | {"version": 1}
    assert_kept(description, reading.as_json("attributes", "show", ATTRIBUTE), "description")
    assert_same_scores()


def test_a_trained_adapter_writes_what_it_learnt(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("INKFILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(stored)  # Here the hub name of the adapter's base is also a folder, so nothing is downloaded.
    assert reading.best_fill("my-model") == EXPECTED["fills"]["adapter"] != reading.best_fill(TINY_BASE)


def test_a_program_that_uses_every_public_name_runs(home, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["program.py", str(home)])
    runpy.run_path(str(HERE / "program.py"))
