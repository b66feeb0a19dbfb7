"""Text to token ids and back. Whatever the text spells, it never becomes a control token."""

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
        """A token that holds only part of a character has no text, so a fill never has half of one."""
        texts = self._tokenizer.decode_batch([[token] for token in range(self.size)])
        return ["" if "\ufffd" in text else text for text in texts]

    def after(self, previous: int, tokens: np.ndarray) -> np.ndarray:
        """The tokens as they are spelt after `previous`."""
        return tokens

    def normalise(self, text: str) -> str:
        """The text as the model reads it: single spaces and straight quotes."""
        return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).translate(_PLAIN))

    def encode_joined(self, text: str) -> list[int]:
        """A space at the end is dropped, since it belongs to the word after it."""
        return self._tokenizer.encode(self.normalise(text).rstrip(), add_special_tokens=False).ids
