"""Puts an adapter's tensors into a network. `core/networks/adapter.py` gives the file's format."""

import torch
from safetensors.torch import load_file
from torch import Tensor

from core.base.errors import InkfillError
from core.infillers.baselines.gpt2.network import Gpt2Network
from core.networks.adapter import Adapter


def replace_weights(network: Gpt2Network, adapter: Adapter) -> dict[str, Tensor]:
    """Sets the weights that the adapter holds whole, and returns all its tensors."""
    tensors = {name: tensor.float() for name, tensor in load_file(adapter.path).items()}
    weights = dict(network.named_parameters())
    shapes = {name: tensor.shape for name, tensor in tensors.items() if not name.endswith((".down", ".up"))}
    for name in tensors.keys() - shapes.keys():
        name = name.rpartition(".")[0]
        down, up = tensors.get(f"{name}.down"), tensors.get(f"{name}.up")
        shapes[name] = torch.Size() if down is None or up is None else down.shape[1:] + up.shape[:1]
    needed = shapes.keys() | {name for name in weights if name.startswith("added.")}
    if any(name not in weights or weights[name].shape != shapes.get(name) for name in needed):
        raise InkfillError(f"{adapter.path} does not fit its base model, {adapter.base}.")
    for name in tensors.keys() & weights.keys():
        weights[name].data = tensors[name]
    return tensors


def merge(network: Gpt2Network, adapter: Adapter) -> None:
    tensors = replace_weights(network, adapter)
    for name, weight in network.named_parameters():
        if f"{name}.up" in tensors:  # GPT-2 keeps its matrices as [in, out]
            weight.data = weight.data + (tensors[f"{name}.up"] @ tensors[f"{name}.down"]).T
