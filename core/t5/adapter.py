"""The file that training writes: changes to a T5 decoder, and a vector for each role of slot.

It is one safetensors file. Its metadata gives `format` and `base` (the checkpoint it changes). For a decoder weight
NAME it may hold NAME itself, which replaces the weight, and `NAME.down` with `NAME.up`, whose product is then added.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from core.errors import InkfillError

FILE_NAME = "adapter.safetensors"
FORMAT = "1"
ROLE_VECTORS = "roles"


@dataclass(frozen=True)
class Adapter:
    path: Path
    base: str

    @classmethod
    def open(cls, path: Path) -> "Adapter":
        try:
            with safe_open(path, "np") as file:
                metadata = file.metadata() or {}
        except (OSError, SafetensorError) as error:
            raise InkfillError(f"{path} cannot be read: {error}") from None
        if metadata.get("format") != FORMAT:
            raise InkfillError(f"{path} was not written by this version of Inkfill or an earlier one.")
        return cls(path, metadata["base"])

    def tensor(self, name: str) -> np.ndarray | None:
        with safe_open(self.path, "np") as file:
            return file.get_tensor(name).astype(np.float32) if name in set(file.keys()) else None


def write_adapter(folder: Path, base: str, tensors: dict[str, np.ndarray]) -> None:
    """Replaces the folder's adapter in one step, so that a kill leaves the old one or the new one."""
    partial = folder / f"{FILE_NAME}.partial"
    halves = {name: np.ascontiguousarray(tensor, np.float16) for name, tensor in tensors.items()}
    partial.write_bytes(save(halves, {"format": FORMAT, "base": base}))
    os.replace(partial, folder / FILE_NAME)
