"""BERT's tokens as text. They do not record spaces around punctuation, so those are supplied."""

import numpy as np
from tokenizers import Tokenizer

from core.base.errors import InkfillError
from core.networks.byte_pairs import BytePairs

_CLITICS = (" s", " t", " d", " m", " re", " ve", " ll")


class WordPieces(BytePairs):
    """BERT's vocabulary. Token `id + size` is word `id` without its leading space, as in "well-made" or "don't"."""

    def __init__(self, tokenizer: Tokenizer, end: str, name: str) -> None:
        super().__init__(tokenizer, end, name)
        self._words = np.array([piece.startswith(" ") for piece in self.pieces])
        self._clitics = np.array([piece in _CLITICS for piece in self.pieces])
        self.pieces += [piece[1:] if piece.startswith(" ") else "" for piece in self.pieces]
        if tokenizer.normalizer and tokenizer.normalizer.normalize_str("A") == "a":
            raise InkfillError(f"{name} cannot write capital letters. Choose a cased model.")

    def _pieces(self) -> list[str]:
        controls = self._tokenizer.get_added_tokens_decoder()
        tokens = ["" if id_ in controls else self._tokenizer.id_to_token(id_) or "" for id_ in range(self.size)]
        return [f" {token}" if token[:1].isalnum() or token == "$" else token.removeprefix("##") for token in tokens]

    def after(self, previous: int, tokens: np.ndarray) -> np.ndarray:
        piece = self.pieces[previous].strip()
        if piece not in ("-", "$", "'"):
            return tokens
        return tokens + self.size * (self._clitics if piece == "'" else self._words)[tokens].astype(tokens.dtype)

    def encode_joined(self, text: str) -> list[int]:
        ids = super().encode_joined(text)
        return [int(self.after(*pair)) for pair in zip([self.end, *ids], np.array(ids, int), strict=False)]
