"""A chat model as an infiller. It is prompted, and may have an adapter for missing sentences and paragraphs."""

from core.infillers.loader import Loader
from core.infillers.registry import Source
from core.networks.chat.model import ChatModel
from core.networks.chat.runtime import choose_runtime
from core.networks.chat.vocabulary import ChatVocabulary
from core.networks.fetching import fetched


def load(source: Source, loader: Loader) -> ChatModel:
    files = fetched(source.base, source.adapter)
    runtime = choose_runtime(files, loader.settings)
    return ChatModel(ChatVocabulary(files), runtime, files.version, adapted=bool(source.adapter))
