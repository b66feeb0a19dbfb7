"""Packed layers against the plain ones that they replace."""

from copy import deepcopy

import pytest
import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from core.networks.packed import Packed, pack, packable

pytestmark = pytest.mark.skipif(not packable(torch.zeros(512, 512)), reason="needs an x86 CPU with AVX2")


def error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


def test_values_and_gradients_agree():
    torch.manual_seed(0)
    plain = nn.Sequential(Conv1D(384, 256), nn.Linear(384, 256), nn.Linear(256, 4096)).requires_grad_(False)
    pack(packed := deepcopy(plain))
    assert all(isinstance(layer, Packed) for layer in packed)
    x, weights = torch.randn(2, 5, 256, requires_grad=True), torch.randn(2, 5, 4096)
    weights[0] *= 1e-6  # each row has its own scale
    found, expected = (torch.autograd.grad((model(x) * weights).sum(), x)[0] for model in (packed, plain))
    assert max(map(error, found, expected)) < 0.05
    assert error(packed(x), plain(x)) < 1e-3


def test_small_layers_and_those_being_trained_stay():
    model = nn.Sequential(nn.Linear(512, 512), nn.Linear(512, 8).requires_grad_(False))
    pack(model)
    assert [type(layer) for layer in model] == [nn.Linear, nn.Linear]
