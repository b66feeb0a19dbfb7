"""Loads models when they are first asked for, and keeps them."""

from collections import defaultdict
from functools import cached_property, lru_cache
from importlib import import_module
from threading import Lock
from typing import TYPE_CHECKING, cast

from core.attributes.reader import Reader
from core.base.errors import InkfillError
from core.base.schema import CAREFUL_MODEL, DEFAULT_MODEL, SERVER_MODEL
from core.base.settings import Settings
from core.decoding.chat_proposer import ChatProposer
from core.decoding.proposer import Proposer
from core.decoding.sampling_proposer import SamplingProposer
from core.decoding.server_proposer import ServerProposer
from core.infillers.profile import CHAT_MODEL
from core.infillers.protocol import Infiller
from core.infillers.registry import FAMILIES, gradient_module, identify, is_prompted
from core.infillers.server import ServerModel
from core.networks.t5.checkpoint import T5_BASE, Checkpoint
from core.networks.t5.entailment import T5Entailment
from core.networks.t5.network import Encoder
from core.networks.t5.runtime import Runtime, choose_runtime

if TYPE_CHECKING:
    from core.infillers.differentiable import Differentiable
    from core.infillers.t5 import T5Infiller

_KEPT_MODELS = 2


class Models:
    def __init__(self, settings: Settings, runtime: Runtime | None = None) -> None:
        self.settings, self._runtime = settings, runtime
        # A prompted model is large and slow to load, so one is kept apart, where smaller ones cannot push it out.
        self._kept = {False: lru_cache(_KEPT_MODELS)(self._load_proposer), True: lru_cache(1)(self._load_proposer)}
        self._loading: defaultdict[str, Lock] = defaultdict(Lock)
        self.differentiable = lru_cache(_KEPT_MODELS)(self._load_differentiable)

    @cached_property
    def runtime(self) -> Runtime:
        return self._runtime or choose_runtime(self.settings)

    @cached_property
    def reader(self) -> Reader:
        """One frozen encoder reads the candidates of every infiller."""
        return Reader(self.base_encoder)

    @cached_property
    def base_encoder(self) -> Encoder:
        return Encoder(Checkpoint(T5_BASE), self.runtime)

    @cached_property
    def entailment(self) -> T5Entailment:
        infiller = cast(SamplingProposer, self._loaded(DEFAULT_MODEL)).infiller
        return T5Entailment(self.base_encoder, cast("T5Infiller", infiller).decoder)

    @cached_property
    def _server(self) -> Proposer:
        return ServerProposer(ServerModel(self.settings), CHAT_MODEL)

    def proposer(self, model: str) -> Proposer:
        """A thread that asks for a model waits only while that same model is being loaded."""
        if model == CAREFUL_MODEL:
            chat = cast(ChatProposer, self.proposer("lm"))
            return ChatProposer(chat.model, chat.profile, scout=lambda: self.proposer(DEFAULT_MODEL))
        return self._loaded(model)

    def _loaded(self, model: str) -> Proposer:
        with self._loading[model]:
            return self._server if model == SERVER_MODEL else self._kept[is_prompted(model)](model)

    def infiller(self, model: str) -> Infiller:
        """The model's token-by-token interface, for gradient steering and for measurements."""
        if not isinstance(proposer := self.proposer(model), SamplingProposer):
            raise InkfillError(f"The model {model} gives only finished fills, and cannot be followed token by token.")
        return proposer.infiller

    def _load_proposer(self, model: str) -> Proposer:
        source = identify(model)
        family = FAMILIES[source.family]
        loaded = import_module(family.module).load(source, self)
        return (ChatProposer if family.profile.prompted else SamplingProposer)(loaded, family.profile)

    def _load_differentiable(self, model: str) -> "Differentiable":
        return import_module(gradient_module(identify(model).family)).load(self.infiller(model), self)
