"""A baseline's one file: an adapter, as `core/networks/adapter.py` has it, that holds every trained weight whole.

Its metadata also gives `settings`, the JSON from which the network is built. A tokenizer of its own is among them.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import nn

from core.base.atomic import replacing
from core.base.errors import InkfillError
from core.infillers.registry import FAMILIES, Source
from core.networks.adapter import FILE_NAME, FORMAT, Adapter

Built = TypeVar("Built", bound=nn.Module)
Settings = dict[str, Any]


def write(folder: Path, family: str, base: str, settings: Settings, network: nn.Module) -> None:
    """Replaces the folder's file in one step, so that a kill leaves the old one or the new one."""
    halves = {name: weight.detach().cpu().half().contiguous() for name, weight in _trained(network).items()}
    metadata = {"format": FORMAT, "base": base, "family": family, "settings": json.dumps(settings, ensure_ascii=False)}
    with replacing(folder / FILE_NAME) as partial:
        partial.write_bytes(save(halves, metadata))


def read(adapter: Adapter, build: Callable[[Settings], Built]) -> tuple[Built, Settings]:
    try:
        with safe_open(adapter.path, "pt") as file:
            settings = json.loads(file.metadata()["settings"])
        network = build(settings)
    except (KeyError, TypeError, ValueError):
        raise InkfillError(f"{adapter.path} is damaged: its settings describe no {adapter.family} model.") from None
    tensors, weights = load_file(adapter.path), _trained(network)
    if {name: each.shape for name, each in tensors.items()} != {name: each.shape for name, each in weights.items()}:
        raise InkfillError(f"{adapter.path} is damaged: its weights do not fit its settings.")
    for name, weight in weights.items():
        weight.data.copy_(tensors[name])
    return network, settings


def required(source: Source) -> Adapter:
    if source.adapter:
        return source.adapter
    start = f"{source.family}:{source.base}"
    raise InkfillError(
        f"{start} needs trained weights to fill blanks, and there are none. Run `inkfill train --model {start} "
        f"--data FILE --tokens {FAMILIES[source.family].own_tokens} --out my-model`, then choose the model my-model."
    )


def _trained(network: nn.Module) -> dict[str, nn.Parameter]:
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
