"""Installs the lowest or the newest versions that pyproject.toml allows in a throwaway environment, and uses them.

It imports every module, converts the default model and fills with it, fills by gradient and with a small chat model in
both its runtimes, and asks a running server for a fill. It needs several gigabytes, because pip's plain build of torch
may include CUDA. `--torch` names another build.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tomllib
import urllib.request
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
EXTRAS = ("postgres", "research", "space")
CHAT_MODEL = "lm:HuggingFaceTB/SmolLM2-135M-Instruct"
REQUEST = {"draft": "The room was [word].", "attributes": ["sentiment:negative"], "candidates": 1}
IMPORT_ALL = """
import app, core, importlib, pkgutil
for package in (app, core):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
"""
WITHOUT_CONVERTING = """
import sys, app.cli.main, core.networks.chat.runtime
core.networks.chat.runtime.QUANTISED_TYPES = ()
sys.exit(app.cli.main.main(sys.argv[1:]))
"""


def declared() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return project["dependencies"] + [line for name in EXTRAS for line in project["optional-dependencies"][name]]


def lowest(requirement: str) -> str:
    """`name>=1.2,<2` becomes `name==1.2`, so a lower bound must be a release that exists."""
    return requirement.partition(",")[0].replace(">=", "==")


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def show(how: str, result: dict) -> None:
    [best] = result["steered"]
    if not best["fills"][0].strip():
        sys.exit(f"The fill {how} is empty.")
    print(f"{how}: {best['text']} ({result['versions']['runtime']})", flush=True)


def fill_by_command(inkfill: list[str | Path], *options: str) -> dict:
    asked = ["fill", "The room was [word].", "--attribute", "sentiment:negative", "--candidates", "1", "--json"]
    return json.loads(output(*inkfill, *asked, *options))


def fill_by_server(inkfill: Path) -> dict:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url, http = f"http://127.0.0.1:{port}", urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([inkfill, "serve", "--port", str(port)], stdout=subprocess.PIPE, text=True) as server:
        try:
            if not any("is running" in line for line in server.stdout or ()):
                sys.exit("The server did not start.")
            http.open(url).close()
            body, headers = json.dumps({"data": [REQUEST]}).encode(), {"Content-Type": "application/json"}
            event = json.load(http.open(urllib.request.Request(f"{url}/gradio_api/call/fill", body, headers)))
            answer = http.open(f"{url}/gradio_api/call/fill/{event['event_id']}").read().decode()
            return json.loads(answer.rpartition("data: ")[2])[0]
        finally:
            server.terminate()


def check(requirements: list[str], folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    python, inkfill = programs / "python", programs / "inkfill"
    output(python, "-m", "pip", "install", "--no-compile", "--only-binary", ":all:", ROOT, *requirements)
    names = {re.split(r"[\[=>]", line)[0].lower().replace("_", "-") for line in requirements}
    installed = output(python, "-m", "pip", "list", "--format", "freeze").lower().replace("_", "-").split()
    print(" ".join(line for line in installed if line.partition("==")[0] in names), flush=True)
    output(python, "-c", IMPORT_ALL)
    show("by the command", fill_by_command([inkfill]))
    show("by the server", fill_by_server(inkfill))
    show("by gradient", fill_by_command([inkfill], "--method", "gradient"))
    show("by a chat model", fill_by_command([inkfill], "--model", CHAT_MODEL))
    show("by a chat model in torch", fill_by_command([python, "-c", WITHOUT_CONVERTING], "--model", CHAT_MODEL))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", choices=["lowest", "newest"])
    parser.add_argument("--torch", metavar="VERSION", help="take this torch instead, such as 2.13.0+cpu")
    options = parser.parse_args()
    requirements = [lowest(line) if options.versions == "lowest" else line for line in declared()]
    if options.torch:
        requirements = [f"torch=={options.torch}" if line.startswith("torch") else line for line in requirements]
    for name in list(os.environ):
        if name == "PYTHONPATH" or (name.upper().startswith("INKFILL_") and name != "INKFILL_THREADS"):
            del os.environ[name]
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ |= {"INKFILL_HOME": str(folder / "home"), "INKFILL_CACHE": str(folder / "cache")}
        os.chdir(folder)  # The checkout must not be imported in place of what was installed.
        try:
            check(requirements, folder)
        except subprocess.CalledProcessError as error:
            sys.exit(f"This failed: {' '.join(map(str, error.cmd[:4]))}")
        finally:
            os.chdir(ROOT)


if __name__ == "__main__":
    main()
