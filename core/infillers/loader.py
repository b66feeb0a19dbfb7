"""What a family's `load` function may ask for: the settings, and the networks that all families share."""

from typing import Protocol

from core.attributes.reader import Reader
from core.base.settings import Settings
from core.networks.t5.network import Encoder
from core.networks.t5.runtime import Runtime


class Loader(Protocol):
    settings: Settings

    @property
    def runtime(self) -> Runtime: ...

    @property
    def base_encoder(self) -> Encoder: ...

    @property
    def reader(self) -> Reader: ...
