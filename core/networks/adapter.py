"""The file that training writes: changes to a checkpoint's weights, and the weights that its family adds.

It is one safetensors file. Its metadata gives `format`, `base` (the checkpoint it changes) and `family` (t5 where that
is missing). For a weight NAME it may hold NAME itself, which replaces the weight, and `NAME.down` with `NAME.up`, whose
product is then added. T5's changes are to its decoder, and it adds a vector for each role of slot.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from core.base.atomic import replacing
from core.base.errors import InkfillError

FILE_NAME = "adapter.safetensors"
FORMAT = "1"
ROLE_VECTORS = "roles"


@dataclass(frozen=True)
class Adapter:
    path: Path
    base: str
    family: str = "t5"

    @classmethod
    def open(cls, path: Path) -> "Adapter":
        try:
            with safe_open(path, "np") as file:
                metadata = file.metadata() or {}
        except (OSError, SafetensorError) as error:
            raise InkfillError(f"{path} cannot be read: {error}") from None
        if metadata.get("format") != FORMAT or "base" not in metadata:
            raise InkfillError(f"{path} was not written by this version of Inkfill or an earlier one.")
        return cls(path, metadata["base"], metadata.get("family", cls.family))

    def digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]

    def tensor(self, name: str) -> np.ndarray | None:
        with safe_open(self.path, "np") as file:
            return file.get_tensor(name).astype(np.float32) if name in set(file.keys()) else None


def write_adapter(folder: Path, base: str, tensors: dict[str, np.ndarray], family: str = Adapter.family) -> None:
    """Replaces the folder's adapter in one step, so that a kill leaves the old one or the new one."""
    halves = {name: np.ascontiguousarray(tensor, np.float16) for name, tensor in tensors.items()}
    base = str(Path(base).resolve()) if Path(base).is_dir() else base
    with replacing(folder / FILE_NAME) as partial:
        partial.write_bytes(save(halves, {"format": FORMAT, "base": base, "family": family}))
