"""The attributes that can be asked for. The database holds every version; shipped ones are added to it at start."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

from core.attributes.discriminator import Discriminator
from core.attributes.target import Aim, Target, canonical, parse
from core.errors import InkfillError
from core.store import Store

SHIPPED = "shipped"


@dataclass(frozen=True)
class AttributeInfo:
    name: str
    labels: list[str]
    version: int


class Library:
    def __init__(self, store: Store) -> None:
        self._stored = store.discriminators
        self._load = lru_cache(maxsize=32)(self._read)
        for file in (files("assets") / "attributes").iterdir():
            if file.name.endswith(".safetensors"):
                data = file.read_bytes()
                shipped = Discriminator.from_bytes(data)
                self._stored.add(shipped.name, shipped.labels, shipped.encoder, data, SHIPPED)

    def live(self, name: str) -> tuple[Discriminator, int]:
        """The attribute's live discriminator, and its version."""
        versions = {info.name: info.version for info in self.list()}
        name = canonical(name)
        if name not in versions:
            raise InkfillError(f"There is no attribute called {name!r}. The attributes are: {', '.join(versions)}.")
        return self._load(name, versions[name]), versions[name]

    def target(self, asked: Sequence[str]) -> Target:
        aims = []
        for each in asked:
            name, label, weight = parse(each)
            discriminator, version = self.live(name)
            if label not in discriminator.labels:
                fault = f"has no label {label!r}" if label else f"needs a label, as in {name}:{discriminator.labels[0]}"
                raise InkfillError(f"The attribute {name} {fault}. Its labels are: {', '.join(discriminator.labels)}.")
            if weight:
                aims.append(Aim(discriminator, version, label, weight))
        return Target(tuple(aims))

    def _read(self, name: str, version: int) -> Discriminator:
        return Discriminator.from_bytes(self._stored.data(name, version))

    def list(self) -> list[AttributeInfo]:
        return [AttributeInfo(info.name, info.labels, info.version) for info in self._stored.live()]
