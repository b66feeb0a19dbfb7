"""A chat model as an infiller. It is prompted, and has no training of Inkfill's own."""

from core.infillers.loader import Loader
from core.infillers.registry import Source
from core.networks.chat.model import ChatModel
from core.networks.chat.runtime import choose_runtime
from core.networks.chat.vocabulary import ChatVocabulary
from core.networks.fetching import fetched


def load(source: Source, loader: Loader) -> ChatModel:
    files = fetched(source.base)
    return ChatModel(ChatVocabulary(files), choose_runtime(files, loader.settings), files.version)
