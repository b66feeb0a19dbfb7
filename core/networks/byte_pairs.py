"""Converts text to token ids and back. Text that spells a control token is still encoded as ordinary text."""

import re
import unicodedata

import numpy as np
from tokenizers import Tokenizer

from core.base.errors import InkfillError
from core.networks.vocabulary import Vocabulary

_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "„": '"', "\xad": ""})


class BytePairs(Vocabulary):
    """Byte-level BPE, as GPT-2 and RoBERTa have it. It reads any text, so nothing is lost."""

    def __init__(self, tokenizer: Tokenizer, end: str, name: str) -> None:
        """`end` is the control token that stands for the end of a slot."""
        self._tokenizer, self._name = tokenizer, name
        tokenizer.encode_special_tokens = True
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.size: int = tokenizer.get_vocab_size()
        self.end = self.control(end)
        self.pieces = self._pieces()

    def control(self, token: str) -> int:
        if (found := self._tokenizer.token_to_id(token)) is None:
            raise InkfillError(f"The tokenizer of {self._name} has no {token} token.")
        return found

    def _pieces(self) -> list[str]:
        """Returns each token's text.

        A token for part of a character gets none, so that no fill has half a character.
        """
        texts = self._tokenizer.decode_batch([[token] for token in range(self.size)])
        return ["" if "\ufffd" in text else text for text in texts]

    def after(self, previous: int, tokens: np.ndarray) -> np.ndarray:
        """Returns the forms that these tokens take after `previous`. Only WordPieces changes them."""
        return tokens

    def normalise(self, text: str) -> str:
        """The text as the model reads it: single spaces and straight quotes."""
        return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).translate(_PLAIN))

    def encode_joined(self, text: str) -> list[int]:
        """Returns the text's token ids. A trailing space is dropped, since it belongs to the next word."""
        return self._tokenizer.encode(self.normalise(text).rstrip(), add_special_tokens=False).ids
