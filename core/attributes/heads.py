"""An attribute's linear layer on GPT-2's states, which gradient steering of a GPT-2 infiller needs.

Some are shipped, and assets/heads/README.md is their card. A user's attribute gets one from the examples that it keeps.
"""

import json
from collections.abc import Callable, Generator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from core.attributes import fit
from core.attributes.corpora import evenly
from core.attributes.discriminator import Discriminator
from core.attributes.fit import Labelled
from core.base.errors import InkfillError
from core.files.texts import Row

OWN_EXAMPLES = 400
"""The most of a user's examples that are read, since a request waits for them."""
_PENALTIES = (0.1, 0.3, 1.0, 3.0)
_AT_ONCE = 16


class Head(NamedTuple):
    weight: np.ndarray  # [C, D]
    bias: np.ndarray  # [C]

    def logits(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weight.T + self.bias

    def to_bytes(self, labels: Sequence[str], encoder: str) -> bytes:
        arrays = {"weight": np.ascontiguousarray(self.weight), "bias": self.bias}
        return save(arrays, {"labels": json.dumps(list(labels)), "encoder": encoder})


def fit_head(features: np.ndarray, allowed: np.ndarray) -> Head:
    """Fits a head, with the L2 penalty that best predicts the last fifth of the (shuffled) examples from the rest."""
    cut = 4 * len(features) // 5

    def loss(penalty: float) -> float:
        head = Head(*fit.fit_at(features[:cut], allowed[:cut], penalty))
        return float(fit.losses(head.logits(features[cut:]), allowed[cut:])[0].mean())

    return Head(*fit.fit_at(features, allowed, min(_PENALTIES, key=loss)))


def head_for(
    discriminator: Discriminator, encoder: str, read: Callable[[Sequence[str]], np.ndarray]
) -> Generator[None, None, Head]:
    """Returns a shipped head, or fits one. It yields between batches, so that other work can be done meanwhile."""
    name, labels = discriminator.name, discriminator.labels
    if discriminator.kind == "corpus" and (head := _shipped(name, labels, encoder)):
        return head
    rows = [Row(*example) for example in discriminator.examples]
    if {row.label for row in rows} != set(labels):
        raise InkfillError(
            f"Gradient steering of a GPT-2 model needs example texts of each label, and the attribute {name} does not "
            "have them. Use the model t5, or the method guided."
        )
    examples, features = Labelled.of(evenly(rows, OWN_EXAMPLES // len(labels)), labels), []
    for first in range(0, len(examples.texts), _AT_ONCE):
        features.append(read(examples.texts[first : first + _AT_ONCE]))
        yield
    return fit_head(np.concatenate(features), examples.allowed)


def _shipped(name: str, labels: list[str], encoder: str) -> Head | None:
    for path in Path(str(files("assets") / "heads")).glob("*.safetensors"):
        if path.stem == name:
            with safe_open(path, "np") as file:
                if (json.loads(file.metadata()["labels"]), file.metadata()["encoder"]) == (labels, encoder):
                    return Head(file.get_tensor("weight"), file.get_tensor("bias"))
    return None
