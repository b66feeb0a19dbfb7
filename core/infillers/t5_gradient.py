"""Gradient steering's view of T5. The history is the decoder's own keys and values, not those of the encoded text.

On a CPU the int8 graphs go on doing all that needs no gradient, and the same programs are run in fp32 for the rest.
"""

from collections.abc import Generator, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor

from core.attributes.discriminator import Discriminator
from core.attributes.heads import Head
from core.infillers.differentiable import Histories
from core.infillers.loader import Loader
from core.infillers.protocol import Move, Steps
from core.infillers.t5 import T5Infiller, T5Steps
from core.networks.pretrained import torch_device
from core.networks.t5 import layers
from core.networks.t5.torch_runtime import TorchRuntime
from core.networks.t5.vocabulary import END


def load(infiller: T5Infiller, loader: Loader) -> "DifferentiableT5":
    return DifferentiableT5(infiller, loader)


class DifferentiableT5:
    step_size = 50.0

    def __init__(self, infiller: T5Infiller, loader: Loader) -> None:
        decoder, self._encoder, self._reader = infiller.decoder, loader.base_encoder, loader.reader
        if isinstance(runtime := loader.runtime, TorchRuntime):
            self._decode, self._encode = decoder.step, self._encoder.run
        else:
            runtime = TorchRuntime(torch_device(loader.settings).type, torch.float32, packed=True)
            self._decode = runtime.compile(layers.decode, decoder.checkpoint)
            self._encode = runtime.compile(layers.encode, self._encoder.checkpoint)
        self._pools = [f"pool{index}" for index in range(2 * decoder.shape.num_decoder_layers)]
        self.vocabulary = self._encoder.vocabulary
        self.embeddings = torch.as_tensor(self._encoder.embeddings, device=runtime.device)

    def histories(self, steps: Steps, moves: Sequence[Move]) -> Histories:
        own = cast(T5Steps, steps)
        parents, tokens, slots = zip(*moves, strict=True)
        inputs = own.tree.inputs(parents, tokens, [own.roles[slot] for slot in slots])
        past = inputs["past"]  # [R, H, T]
        # Rows that share a token each get a copy of it, to be shifted by itself.
        copies = torch.stack([torch.as_tensor(inputs[name][past]) for name in self._pools], 1)  # [R, pools, H, T, d]
        inputs["past"] = np.arange(past.size).reshape(past.shape)

        def predict(histories: list[Tensor]) -> Tensor:
            pools = torch.stack(histories, 1).flatten(1, 3)
            return self._decode(inputs | dict(zip(self._pools, pools, strict=True)))[0]

        return Histories(list(copies), predict)

    def means(self, texts: Sequence[Tensor]) -> Tensor:
        lengths = [len(text) + 1 for text in texts]
        packed = torch.cat([part for text in texts for part in (text, self.embeddings[END, None])])
        (states,) = self._encode(self._encoder.layout(np.array(lengths)) | {"x": packed})
        return torch.stack([each.mean(0) for each in states.split(lengths)])

    def features(self, texts: Sequence[str]) -> np.ndarray:
        return self._reader.texts(texts)

    def head(self, discriminator: Discriminator) -> Generator[None, None, Head]:
        yield from ()
        return Head(discriminator.weight, discriminator.bias)
