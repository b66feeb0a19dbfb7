"""Loads models when they are first asked for, and keeps them."""

from functools import cached_property, lru_cache

from core.attributes.reader import Reader
from core.errors import InkfillError
from core.infillers.protocol import Infiller
from core.infillers.t5 import T5Infiller
from core.settings import Settings
from core.t5.checkpoint import T5_BASE, Checkpoint
from core.t5.network import Encoder
from core.t5.runtime import Runtime, choose_runtime

_KEPT_INFILLERS = 2
_OTHER_FAMILIES = ("atip", "ilm", "bert", "roberta", "tcvae", "inset", "self-attn")


class Models:
    def __init__(self, settings: Settings, runtime: Runtime | None = None) -> None:
        self._settings, self._runtime = settings, runtime
        self.infiller = lru_cache(_KEPT_INFILLERS)(self._load_infiller)

    @cached_property
    def runtime(self) -> Runtime:
        return self._runtime or choose_runtime(self._settings)

    @cached_property
    def reader(self) -> Reader:
        """One frozen encoder reads the candidates of every infiller."""
        return Reader(self._base_encoder)

    @cached_property
    def _base_encoder(self) -> Encoder:
        return Encoder(Checkpoint(T5_BASE), self.runtime)

    def _load_infiller(self, model: str) -> Infiller:
        if model in _OTHER_FAMILIES:
            raise InkfillError(f"This version has no {model} model. Use t5, a T5 model's hub name, or a folder.")
        checkpoint = Checkpoint.find(model)
        try:
            encoder = self._base_encoder if checkpoint.name == T5_BASE else Encoder(checkpoint, self.runtime)
            return T5Infiller(checkpoint, encoder, self.runtime)
        except KeyError as missing:
            raise InkfillError(f"{model} is not a whole T5 model: it has no weight {missing}.") from None
