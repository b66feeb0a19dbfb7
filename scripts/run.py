"""Sets up .venv in the checkout if need be, then runs the app or the tests. It needs only Python.

python3 scripts/run.py app [options of `inkfill serve`]
python3 scripts/run.py tests [options of pytest]
python3 scripts/run.py setup
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import torch_build

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
PROBE_SECONDS = 5


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def succeeds(*command: object, quiet: bool = False) -> bool:
    return subprocess.run([str(word) for word in command], cwd=ROOT, capture_output=quiet).returncode == 0


def run(*command: object) -> None:
    if not succeeds(*command):
        sys.exit(f"Set-up stopped because this command failed: {' '.join(map(str, command))}")


def install(extras: str = "") -> None:
    """Does nothing if these dependencies were installed before, so later starts are quick and work offline."""
    inputs = bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(inputs).hexdigest()[:16]}{extras}"
    if stamp.exists():
        return
    has_torch = PYTHON.exists() and succeeds(PYTHON, "-m", "pip", "show", "torch", quiet=True)
    if not has_torch and (obstacle := torch_build.obstacle()):
        sys.exit(obstacle)
    say("Installing into .venv. The first time takes a few minutes.")
    if not PYTHON.with_name(f"pip{PYTHON.suffix}").exists():
        run(sys.executable, "-m", "venv", VENV)
    if not has_torch:
        install_torch()
    run(PYTHON, "-m", "pip", "install", "--editable", f".{extras}")
    stamp.touch()


def install_torch() -> None:
    """Looks for the build that suits this computer in pip's own sources, such as a mirror, and then at PyTorch's."""
    build, plain, pip = torch_build.choose_build(), torch_build.plain_build(), (PYTHON, "-m", "pip", "install")
    say(f"It downloads torch ({build.description}) and about 300 MB of other packages.")
    say("The first fill then downloads the default model, about 900 MB.")
    if build != plain:
        index = f"{torch_build.INDEX}/{build.name}"
        offered = "+" in build.requirement and succeeds(*pip, "--dry-run", "--no-deps", build.requirement, quiet=True)
        if offered:
            return run(*pip, build.requirement)
        if answers(f"{index}/torch/") and succeeds(*pip, "--index-url", index, build.requirement):
            return None
        say(f"That build could not be had from {index}, so this takes the plain one ({plain.description}).")
        say("To try again later, delete .venv and run this command again.")
    return run(*pip, plain.requirement)


def answers(url: str) -> bool:
    """pip would spend minutes on retries before it gave up."""
    try:
        urllib.request.urlopen(urllib.request.Request(url, method="HEAD"), timeout=PROBE_SECONDS).close()
    except OSError:
        return False
    return True


def install_chromium() -> None:
    """The browser tests use $CHROMIUM, then a Chromium on PATH, then Playwright's own."""
    if os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser"):
        return
    release = Path("/etc/os-release")
    if release.exists() and "ID=debian" in release.read_text().split() and os.geteuid() == 0:
        run("apt-get", "update")
        run("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "--yes", "chromium")
    else:
        run(PYTHON, "-m", "playwright", "install", "chromium")


def become(module: str, *arguments: str) -> None:
    """Replace this process, so that signals reach the program. Windows can only start a child."""
    command = [str(PYTHON), "-m", module, *arguments]
    os.chdir(ROOT)
    if os.name == "nt":
        sys.exit(outlast(command))
    os.execv(PYTHON, command)


def outlast(command: list[str]) -> int:
    """Ctrl+C reaches the child too. Left to itself, Python would kill the child before it had made its backup."""
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(task: str = "", *options: str) -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Inkfill needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if task not in ("app", "tests", "setup"):
        sys.exit(__doc__)
    if task == "app":
        install()
        become("app.cli", "serve", *options)
    install("[dev,postgres,space]")
    install_chromium()
    if task == "tests":
        become("pytest", *options)


if __name__ == "__main__":
    main(*sys.argv[1:])
