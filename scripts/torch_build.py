"""Works out which build of torch suits this computer, or that none can run on it. It needs only Python."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import sysconfig
from dataclasses import dataclass

VERSION = "2.13.0"
"""The release that the tests run on. Inkfill itself takes 2.8 or later."""
INDEX = "https://download.pytorch.org/whl"

_UNPINNED_PYTHON = (3, 15)  # From this version on, the release above may have no wheel.
_SYSTEMS = "64-bit Linux with glibc 2.28 or later, 64-bit Windows on x86, or macOS 14 or later on Apple silicon"


@dataclass(frozen=True)
class Build:
    name: str
    """Its name at PyTorch's index. The plain build, which pip finds by itself, has none."""
    description: str

    @property
    def requirement(self) -> str:
        if sys.version_info >= _UNPINNED_PYTHON:
            return "torch"
        return f"torch=={VERSION}+{self.name}" if self.name else f"torch=={VERSION}"


def plain_build() -> Build:
    if sysconfig.get_platform().startswith("linux"):
        return Build("", "with CUDA 13, about 3 GB")
    return Build("", "for the CPU, about 200 MB")


def choose_build() -> Build:
    system = sysconfig.get_platform()
    if system.startswith("macosx"):
        return plain_build()
    cuda = "" if os.environ.get("INKFILL_DEVICE") == "cpu" else _cuda_build()
    if cuda == "cu126":
        return Build(cuda, "with CUDA 12.6, for an older NVIDIA card or driver, about 3 GB")
    if system.startswith("linux"):
        return plain_build() if cuda else Build("cpu", "for the CPU, about 200 MB")
    return Build(cuda, "with CUDA 13, about 2 GB") if cuda else plain_build()


def _cuda_build() -> str:
    """The build with kernels for the first NVIDIA card and a CUDA that its driver runs, if there is one."""
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        first = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True).stdout.splitlines()[0]
        capability, driver = (_numbers(part) for part in first.split(","))
    except (OSError, subprocess.SubprocessError, IndexError, ValueError):
        return ""
    if capability >= (7, 5) and driver >= (580,):
        return "cu130"
    return "cu126" if (5, 0) <= capability < (10, 0) and driver >= (525,) else ""


def obstacle() -> str:
    """Why torch and ONNX Runtime cannot be installed for this Python, or nothing if they can."""
    system = sysconfig.get_platform()
    if system.startswith("macosx"):
        release, _, machine = platform.mac_ver()
        if machine != "arm64":
            return _refusal("an Intel Mac, or an Intel build of Python", "On Apple silicon, use an arm64 Python.")
        if _numbers(release) < (14,):
            return _refusal(f"macOS {release}", "Update macOS.")
    elif system.startswith("win"):
        if system != "win-amd64":
            return _refusal(f"a {system} build of Python", "Use the x86-64 build, which Windows 11 on Arm emulates.")
    elif system not in ("linux-x86_64", "linux-aarch64") or sys.maxsize < 2**32:
        return _refusal(f"a {'32-bit ' * (sys.maxsize < 2**32)}{system} system")
    else:
        library, release = platform.libc_ver()
        if library != "glibc" or _numbers(release) < (2, 28):
            found = f"glibc {release}" if library == "glibc" else "another C library, as Alpine has"
            return _refusal(f"Linux with {found}", "A container with a current Debian or Ubuntu will do.")
    return ""


def _refusal(found: str, advice: str = "") -> str:
    return (
        f"Inkfill cannot be installed here, because this is {found}. The libraries that it runs on need {_SYSTEMS}. "
        f"{advice or 'Run it on another computer, and use it through the browser.'}"
    )


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))
