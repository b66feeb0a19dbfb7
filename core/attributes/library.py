"""The attributes that can be asked for. The database holds every version; shipped ones are added to it at start."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

from core.attributes.discriminator import Discriminator
from core.attributes.target import Aim, Target, canonical, parse
from core.attributes.tone import TYPED
from core.base.errors import InkfillError
from core.store import DiscriminatorInfo, Store
from core.store.discriminators import NewVersion

SUFFIX = ".safetensors"


@dataclass(frozen=True)
class AttributeInfo:
    name: str
    labels: list[str]
    version: int


def as_version(discriminator: Discriminator, data: bytes | None = None) -> NewVersion:
    return NewVersion(discriminator.name, discriminator.labels, discriminator.encoder, data or discriminator.to_bytes())


class Library:
    """Looks attributes up in the database at every request, so that a change made by any process applies at once."""

    def __init__(self, store: Store) -> None:
        self._stored = store.discriminators
        self._cached = lru_cache(maxsize=32)(self._read)
        for file in (files("assets") / "attributes").iterdir():
            if file.name.endswith(SUFFIX):
                data, stored = file.read_bytes(), self._stored.versions(file.name.removesuffix(SUFFIX))
                if hashlib.sha256(data).hexdigest() not in {info.sha256 for info in stored}:
                    self._stored.ship(as_version(Discriminator.from_bytes(data), data))

    def info(self, name: str) -> DiscriminatorInfo:
        """Returns the details of the attribute's live version."""
        live, name = {info.name: info for info in self._stored.live()}, canonical(name)
        if name not in live:
            raise InkfillError(f"There is no attribute called {name!r}. The attributes are: {', '.join(live)}.")
        return live[name]

    def load(self, info: DiscriminatorInfo) -> Discriminator:
        # A deleted attribute's name and numbers can be used again, so the digest is part of the key.
        return self._cached(info.name, info.version, info.sha256)

    def live(self, name: str) -> tuple[Discriminator, int]:
        """The attribute's live discriminator, and its version."""
        info = self.info(name)
        return self.load(info), info.version

    def target(self, asked: Sequence[str]) -> Target:
        aims = []
        for each in asked:
            name, label, weight = parse(each)
            if self._is_typed(name):
                continue
            discriminator, version = self.live(name)
            if label not in discriminator.labels:
                fault = f"has no label {label!r}" if label else f"needs a label, as in {name}:{discriminator.labels[0]}"
                raise InkfillError(f"The attribute {name} {fault}. Its labels are: {', '.join(discriminator.labels)}.")
            if weight:
                aims.append(Aim(discriminator, version, label, weight))
        return Target(tuple(aims))

    def typed_tones(self, asked: Sequence[str]) -> tuple[tuple[str, float], ...]:
        """The words and the weight of each `tone:WORDS`. These have no discriminator, so `target` leaves them out."""
        tones = []
        for each in asked:
            name, label, weight = parse(each)
            if self._is_typed(name) and not label:
                raise InkfillError(f"Describe the tone in a few words, as in {TYPED}:dry and understated.")
            if self._is_typed(name) and weight:
                tones.append((" ".join(each.partition("=")[0].partition(":")[2].split()), weight))
        return tuple(tones)

    def _is_typed(self, name: str) -> bool:
        """An attribute that someone stored under that name comes first."""
        return name == TYPED and all(info.name != name for info in self._stored.live())

    def _read(self, name: str, version: int, _sha256: str) -> Discriminator:
        return Discriminator.from_bytes(self._stored.data(name, version))

    def list(self) -> list[AttributeInfo]:
        return [AttributeInfo(info.name, info.labels, info.version) for info in self._stored.live()]
