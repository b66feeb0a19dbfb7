"""scripts/run.py on computers that this is not. Stand-ins take the place of pip, nvidia-smi and PyTorch's index."""

import importlib
import os
import signal
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

LINUX, WINDOWS, MAC = "linux-x86_64", "win-amd64", "macosx-11.0-universal2"


@pytest.fixture
def computer(monkeypatch, pytestconfig, tmp_path):
    """Linux with no GPU, unless a test changes it. `set_up()` gives what pip was told to install."""
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "scripts")
    script, builds = importlib.import_module("run"), importlib.import_module("torch_build")
    this = SimpleNamespace(system=LINUX, card="", mac=("15.1", (), "arm64"), libc=("glibc", "2.36"), commands=[])
    this.mirrored, this.reachable, this.index_works, this.script = False, True, True, script

    def run(command, **_):
        if command[0] == "nvidia-smi":
            if not this.card:
                raise FileNotFoundError
            return SimpleNamespace(stdout=f"{this.card}\n")
        this.commands.append(command)
        if "venv" in command:
            script.PYTHON.parent.mkdir(parents=True, exist_ok=True)
        fails = ("--dry-run" in command and not this.mirrored) or ("--index-url" in command and not this.index_works)
        return SimpleNamespace(returncode=int(fails))

    def set_up():
        script.install()
        installs = [" ".join(each[4:]) for each in this.commands if each[3] == "install" and "--dry-run" not in each]
        return [each.replace(builds.INDEX, "").replace(builds.VERSION, "V") for each in installs]

    monkeypatch.delenv("INKFILL_DEVICE", raising=False)
    monkeypatch.setattr(script, "VENV", tmp_path)
    monkeypatch.setattr(script, "PYTHON", tmp_path / "bin" / "python")
    this.answers = script.answers
    monkeypatch.setattr(script, "answers", lambda _: this.reachable)
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr("sysconfig.get_platform", lambda: this.system)
    monkeypatch.setattr("platform.mac_ver", lambda: this.mac)
    monkeypatch.setattr("platform.libc_ver", lambda: this.libc)
    this.set_up = set_up
    return this


@pytest.mark.parametrize(
    ("parts", "torch", "said"),
    [
        ({}, ["--index-url /cpu torch==V+cpu"], "for the CPU, about 200 MB"),
        ({"system": "linux-aarch64"}, ["--index-url /cpu torch==V+cpu"], "for the CPU"),
        ({"card": "8.6, 580.65.06"}, ["torch==V"], "CUDA 13"),
        ({"card": "6.1, 580.65.06"}, ["--index-url /cu126 torch==V+cu126"], "older NVIDIA card"),
        ({"card": "7.5, 550.54.15"}, ["--index-url /cu126 torch==V+cu126"], "CUDA 12.6"),
        ({"card": "3.7, 470.256.02"}, ["--index-url /cpu torch==V+cpu"], "for the CPU"),
        ({"card": "[N/A], 580.65.06"}, ["--index-url /cpu torch==V+cpu"], "for the CPU"),
        ({"system": WINDOWS}, ["torch==V"], "for the CPU"),
        ({"system": WINDOWS, "card": "12.0, 581.29"}, ["--index-url /cu130 torch==V+cu130"], "CUDA 13"),
        ({"system": MAC}, ["torch==V"], "for the CPU"),
        ({"mirrored": True, "reachable": False}, ["torch==V+cpu"], "for the CPU"),
        ({"reachable": False}, ["torch==V"], "takes the plain one (with CUDA 13, about 3 GB)"),
        ({"index_works": False}, ["--index-url /cpu torch==V+cpu", "torch==V"], "takes the plain one"),
    ],
)
def test_the_build_of_torch_suits_the_computer(computer, capsys, parts, torch, said):
    vars(computer).update(parts)
    assert computer.set_up() == [*torch, "--editable ."]
    assert said in capsys.readouterr().err
    computer.commands.clear()
    computer.set_up()
    assert computer.commands == []


def test_asking_for_the_cpu_spares_the_download_of_cuda(computer, monkeypatch):
    computer.card = "8.6, 580.65.06"
    monkeypatch.setenv("INKFILL_DEVICE", "cpu")
    assert computer.set_up()[0].endswith("+cpu")


def test_a_torch_that_is_already_there_is_kept_on_any_system(computer):
    computer.system = "freebsd-14-amd64"
    computer.script.PYTHON.parent.mkdir()
    computer.script.PYTHON.touch()
    assert computer.set_up() == ["--editable ."]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"system": MAC, "mac": ("13.6.1", (), "arm64")}, "macOS 13.6.1"),
        ({"system": MAC, "mac": ("15.1", (), "x86_64")}, "an Intel Mac"),
        ({"system": "win-arm64"}, "a win-arm64 build"),
        ({"system": "win32"}, "a win32 build"),
        ({"system": "linux-armv7l"}, "a linux-armv7l system"),
        ({"libc": ("glibc", "2.17")}, "Linux with glibc 2.17"),
        ({"libc": ("", "")}, "Linux with another C library"),
    ],
)
def test_a_system_that_cannot_work_is_told_so_before_any_download(computer, parts, cause):
    vars(computer).update(parts)
    with pytest.raises(SystemExit, match=f"cannot be installed here, because this is {cause}"):
        computer.set_up()
    assert computer.commands == []


def test_an_index_that_refuses_or_hangs_counts_as_unreachable(computer, monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as index:
        threading.Thread(target=index.serve_forever, args=(0.05,), daemon=True).start()
        assert computer.answers(f"http://127.0.0.1:{index.server_port}/")
        assert not computer.answers(f"http://127.0.0.1:{index.server_port}/missing/")
        index.shutdown()
    monkeypatch.setattr(computer.script, "PROBE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert not computer.answers(f"http://127.0.0.1:{silent.getsockname()[1]}/")


@pytest.mark.skipif(os.name == "nt", reason="it sends Ctrl+C to a process group")
def test_a_child_may_finish_its_backup_after_ctrl_c(pytestconfig):
    """Python kills a child that has not ended a quarter of a second after the interrupt."""
    child = "import time\ntry: print('up', flush=True); time.sleep(600)\nfinally: time.sleep(1); print('backed up')"
    parent = "import run, sys; run.outlast([sys.executable, '-c', sys.argv[1]])"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True, "start_new_session": True}
    options["preexec_fn"] = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background shell ignores it.
    with subprocess.Popen(
        [sys.executable, "-c", parent, child], cwd=pytestconfig.rootpath / "scripts", **options
    ) as up:
        assert up.stdout.readline() == "up\n"
        os.killpg(up.pid, signal.SIGINT)
        assert up.stdout.read() == "backed up\n"
