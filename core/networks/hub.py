"""Finds a model's files, in a folder or on the Hugging Face hub, and checks that they are all there."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from os.path import isdir
from pathlib import Path
from typing import Any

from core.base.errors import InkfillError
from core.base.waiting import waiting_for
from core.networks.adapter import Adapter

_WEIGHTS = "model*.safetensors"
_NEEDED = ["config.json", "tokenizer.json", _WEIGHTS]
CHAT_FILES = ["tokenizer_config.json", "special_tokens_map.json", "*.jinja", "model.safetensors.index.json"]
"""What a chat model may have beside those."""


class ModelFiles:
    """A checkpoint's configuration, tokenizer and weights, with the adapter that changes them if there is one."""

    def __init__(self, name: str, adapter: Adapter | None = None, also: Sequence[str] = ()) -> None:
        self.name, self.adapter = name, adapter
        self.folder = find(name, _NEEDED, also)
        if not _holds(self.folder, _NEEDED):
            raise _not_a_model(name)
        self.weight_files = sorted(self.folder.glob(_WEIGHTS))

    @cached_property
    def config(self) -> dict[str, Any]:
        return read_config(self.folder, self.name)

    @cached_property
    def base_version(self) -> str:
        """The hub's commit, or for a folder a digest that changes when its weights are written again."""
        if not Path(self.name).is_dir():
            return self.folder.name[:12]
        stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in self.weight_files]
        return hashlib.sha256(repr(stamps).encode()).hexdigest()[:12]

    @cached_property
    def version(self) -> str:
        return f"{self.base_version}+{self.adapter.digest()}" if self.adapter else self.base_version


def model_type(name: str) -> str:
    """The kind of network that a checkpoint holds, such as "t5". Only its configuration is downloaded."""
    return str(read_config(find(name, ["config.json"]), name)["model_type"])


def read_config(folder: Path, name: str) -> dict[str, Any]:
    try:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    except OSError:
        raise _not_a_model(name) from None
    except ValueError:
        config = None
    if not isinstance(config, dict) or "model_type" not in config:
        raise InkfillError(f"The config.json of {name} is damaged, or has no model_type.")
    return config


def find(name: str, patterns: list[str], also: Sequence[str] = ()) -> Path:
    """The folder that `name` is, or the folder that the hub model's files are downloaded to."""
    return Path(name) if isdir(name) else download(name, patterns, also)


def _holds(folder: Path, patterns: list[str]) -> bool:
    return all(any(folder.glob(pattern)) for pattern in patterns)


def _not_a_model(name: str) -> InkfillError:
    return InkfillError(f"{name} is not a model: it needs config.json, tokenizer.json and safetensors weights.")


def download(name: str, patterns: list[str], also: Sequence[str] = ()) -> Path:
    """The folder of a hub model's files. Once they are all cached, no request is made."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

    try:
        try:
            folder = Path(snapshot_download(name, allow_patterns=patterns, local_files_only=True))
            if _holds(folder, patterns):
                return folder
        except LocalEntryNotFoundError:
            pass
        with waiting_for(f"Downloading the model {name}. This happens once, and can take a few minutes."):
            return Path(snapshot_download(name, allow_patterns=[*patterns, *also]))
    except HFValidationError:
        raise InkfillError(f"{name} is not a folder, nor a model's name such as google-t5/t5-large.") from None
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        reason = str(error).strip().partition("\n")[0]
        raise InkfillError(
            f"The model {name} could not be downloaded from Hugging Face: {reason.rstrip('.')}. "
            "Check its name, the network, and the room on the disk."
        ) from None
