"""Chooses what the models run on: the device, and the number of threads on a CPU."""

import os

import psutil

from core.base.errors import InkfillError
from core.base.settings import Settings


def choose_device(settings: Settings) -> str:
    """Returns "cuda", "mps" or "cpu". If the settings ask for the CPU, torch is not imported."""
    if settings.device == "cpu":
        return "cpu"
    import torch

    for device, present in {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}.items():
        if present and settings.device in ("auto", device):
            return device
    if settings.device != "auto":
        raise InkfillError(f"INKFILL_DEVICE is {settings.device}, but torch finds no such device. Try auto or cpu.")
    return "cpu"


def usable_cores() -> int:
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores
