"""Writes requirements.txt from pyproject.toml, which holds the one list of dependencies."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def requirements() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return "\n".join(
        ["# Written from pyproject.toml by `python scripts/requirements.py`.", *project["dependencies"], ""]
    )


if __name__ == "__main__":
    (ROOT / "requirements.txt").write_text(requirements(), encoding="utf-8", newline="\n")
