"""Chooses what the models run on: the device with its precision, and the number of threads on a CPU.

torch can list a GPU that it has no kernels for, so a GPU is used only after it has got a small computation right.
"""

import ctypes
import logging
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import psutil

from core.base.errors import InkfillError
from core.base.settings import Settings

logger = logging.getLogger("inkfill")

_PROOF_SIZE = 64
_OUT_OF_MEMORY = ("out of memory", "CUBLAS_STATUS_ALLOC_FAILED")


@dataclass(frozen=True)
class Device:
    name: str
    """One of "cuda", "mps" and "cpu"."""
    precision: Literal["bfloat16", "float16", "float32"] = "float32"
    """The name in torch of the narrowest type that it has been proved to compute in."""
    detail: str = ""
    """A sentence that says which GPU it is, or why no GPU is used."""


class GpuFull(InkfillError):
    """The GPU's memory has run out. The engine answers by moving to the CPU."""

    def __init__(self) -> None:
        super().__init__(
            "The GPU ran out of memory. Close other programs that use it, choose a smaller model, or set "
            "INKFILL_DEVICE=cpu."
        )


def choose_device(settings: Settings) -> str:
    return proved_device(settings).name


def proved_device(settings: Settings) -> Device:
    """The proof is made once in a process. torch takes seconds to import, so it is left out where no GPU can be had."""
    return _proved(settings.device)


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


@cache
def _proved(asked: str) -> Device:
    if asked == "cpu":
        return Device("cpu", detail="INKFILL_DEVICE is cpu.")
    if on_zero_gpu():  # Its GPU exists only inside a lent call, so there is nothing to prove here.
        lent = Device("cuda", "bfloat16", "ZeroGPU lends a GPU to each fill.")
        return lent if asked == "cuda" else Device("cpu", detail=lent.detail)
    device = _prove("mps") if asked == "mps" else _prove_cuda()
    if asked not in ("auto", device.name):
        raise InkfillError(f"INKFILL_DEVICE is {asked}, but it cannot be used. {device.detail} Try auto or cpu.")
    return device


def _prove_cuda() -> Device:
    build, driver = _torch_build(), _has_nvidia_driver()
    if build == "rocm" or (build == "cuda" and driver):
        device = _prove("cuda")
    elif driver:
        device = Device("cpu", detail="There is an NVIDIA driver, but this build of torch is for the CPU only.")
    else:
        apple = " Apple's GPU is used only with INKFILL_DEVICE=mps." * (sys.platform == "darwin")
        return Device("cpu", detail=f"No NVIDIA driver was found.{apple}")
    if device.name == "cpu":
        logger.warning("Inkfill runs on the CPU. %s See Devices in docs/install.md.", device.detail)
    return device


def _torch_build() -> str:
    """Returns "cuda", "rocm" or "cpu", from the file in which torch records how it was built."""
    spec = find_spec("torch")
    built = runpy.run_path(str(Path(spec.origin).with_name("version.py"))) if spec and spec.origin else {}
    return "rocm" if built.get("hip") else "cuda" if built.get("cuda") else "cpu"


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _prove(name: str) -> Device:
    """The GPU in the first precision that works, or else the CPU with the reason."""
    import torch

    if not (torch.cuda if name == "cuda" else torch.backends.mps).is_available():
        return Device("cpu", detail=f"torch {torch.__version__} finds no {name} device that its driver supports.")
    card, failure = "The GPU", ""
    for precision in ("bfloat16", "float16", "float32"):
        try:
            card = torch.cuda.get_device_name() if name == "cuda" else "Apple's GPU"
            # Older cards only emulate bfloat16, which is right but slow.
            if name == "cuda" and precision == "bfloat16" and not torch.cuda.is_bf16_supported(False):
                continue
            if _computes(name, precision):
                return Device(name, precision, f"{card} passed a test computation.")
            failure = "its result was wrong"
        except (RuntimeError, TypeError) as error:  # MPS raises TypeError for a type that it lacks
            failure = str(error).strip().partition("\n")[0].rstrip(".")
    return Device("cpu", detail=f"{card} failed a test computation with torch {torch.__version__}: {failure}.")


def _computes(name: str, precision: str) -> bool:
    """Multiplies matrices, which uses the vendor's library, and normalises, which uses torch's own kernels."""
    import torch

    x = torch.randn(_PROOF_SIZE, _PROOF_SIZE, generator=torch.Generator().manual_seed(0)) / _PROOF_SIZE**0.5
    there = x.to(name, getattr(torch, precision))
    return torch.allclose((there @ there).float().log_softmax(-1).cpu(), (x @ x).log_softmax(-1), atol=0.05)


def free_gpu_bytes(name: str) -> int:
    import torch

    if name == "mps":
        return int(torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory())
    torch.cuda.empty_cache()  # what torch holds in reserve would count as used
    return int(torch.cuda.mem_get_info()[0])


@contextmanager
def watching_memory() -> Iterator[None]:
    """Turns each of the ways in which torch says that a GPU is full into GpuFull."""
    try:
        yield
    except RuntimeError as error:
        if not any(sign in str(error) for sign in _OUT_OF_MEMORY):
            raise
        raise GpuFull from None


@cache
def usable_cores() -> int:
    """The physical cores, or fewer if the process's affinity, its container's quota or its Space allows fewer."""
    import joblib

    allowed = [joblib.cpu_count(), psutil.cpu_count(logical=False)]
    if (of_space := os.environ.get("CPU_CORES", "")).isdecimal():
        allowed.append(int(of_space))
    return min(count for count in allowed if count)
