import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(os.name == "nt", reason="the script forks")
def test_kills_lose_nothing_that_was_acknowledged(dialect, pytestconfig):
    options = ["--postgres", os.environ["INKFILL_DATABASE_URL"]] if dialect == "postgres" else []
    command = [sys.executable, "scripts/kills.py", "--kills", "4", *options]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0 and "4 kills, 1 in a migration" in done.stdout and " 0 accepts" not in done.stdout, done
