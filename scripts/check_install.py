"""Checks that a built wheel and a git URL of the last commit each install outside the checkout and fill a blank.

Run it with the Python of an environment that has the dependencies: they are borrowed, not installed again.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DRAFT = "The room was ___."


def run(*command: str | Path, folder: Path) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["INKFILL_HOME"] = str(folder / "home")
    return subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def check(source: str | Path, folder: Path) -> None:
    venv.create(folder)
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    packages, scripts = Path(paths["purelib"]), Path(paths["scripts"])
    python = scripts / "python"
    # Python does not read the .pth files in a folder added this way, so the editable install stays out of sight.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    run(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", source, folder=folder)

    tracked = run("git", "-C", ROOT, "ls-tree", "-r", "--name-only", "HEAD", "app", "assets", "core", folder=folder)
    if missing := [name for name in tracked.splitlines() if not (packages / name).exists()]:
        sys.exit(f"{source} does not install: {', '.join(missing)}")
    imported = run(python, "-c", "import inkfill, app.server; print(inkfill.__file__)", folder=folder)
    if not Path(imported.strip()).parent.samefile(packages):
        sys.exit(f"inkfill was imported from {imported.strip()}, not from the new install.")
    output = run(scripts / "inkfill", "fill", DRAFT, "--attribute", "sentiment:negative", "--json", folder=folder)
    [best, *_] = json.loads(output)["steered"]
    if not best["fills"][0] or best["text"] != DRAFT.replace("___", best["fills"][0]):
        sys.exit(f"{source} gave a bad result: {output}")
    print(f"The {folder.name} install wrote: {best['text']}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, folder=folder)
        check(next(folder.glob("*.whl")), folder / "wheel")
        check(f"git+{ROOT.as_uri()}", folder / "git")


if __name__ == "__main__":
    main()
