"""Text to T5 token ids and back. Whatever the text spells, it never becomes a control token."""

import json
import re
import unicodedata
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers

from core.base.errors import InkfillError
from core.networks.vocabulary import Vocabulary
from core.text.template import MAX_SLOTS, Template

SPACE = "▁"
START = 0
END = 1

_CONTROL = re.compile(r"<(?:pad|/s|unk|extra_id_\d+)>")
_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "„": '"', SPACE: " ", "\xad": ""}
    | {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "æ": "ae", "Æ": "Ae", "œ": "oe", "đ": "d", "Đ": "D", "ı": "i"}
)


class T5Vocabulary(Vocabulary):
    end = END

    def __init__(self, tokenizer_file: Path) -> None:
        listed = json.loads(tokenizer_file.read_text(encoding="utf-8"))
        if listed["model"].get("type", "Unigram") != "Unigram":
            raise InkfillError(f"{tokenizer_file} is not a T5 tokenizer.")
        entries = listed["model"]["vocab"]
        ids = {piece: index for index, (piece, _) in enumerate(entries)}
        ids |= {token["content"]: token["id"] for token in listed["added_tokens"]}
        try:
            self.sentinels: list[int] = [ids[f"<extra_id_{slot}>"] for slot in range(MAX_SLOTS + 1)]
        except KeyError:
            raise InkfillError(f"{tokenizer_file} has no span sentinels, so its model cannot fill blanks.") from None
        self.pieces = ["" if _CONTROL.fullmatch(piece) else piece.replace(SPACE, " ") for piece, _ in entries]
        self._characters = {piece for piece in self.pieces if len(piece) == 1}
        # Rename control tokens to contain a line end. Normalised text has none, so it can never produce them.
        unreachable = [(piece if self.pieces[i] else f"\n{i}", score) for i, (piece, score) in enumerate(entries)]
        self._tokenizer = Tokenizer(models.Unigram(unreachable, listed["model"]["unk_id"], False))
        self._tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(SPACE, prepend_scheme="never")

    def normalise(self, text: str) -> str:
        """The text as the model reads it: single spaces, straight quotes, and only characters that it has."""
        text = re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).translate(_PLAIN))
        if not self._characters.issuperset(text):
            text = re.sub(" +", " ", "".join(self._nearest(character) for character in text))
        return text

    def _nearest(self, character: str) -> str:
        if character in self._characters:
            return character
        return "".join(part for part in unicodedata.normalize("NFD", character) if part in self._characters)

    def encode_joined(self, text: str) -> list[int]:
        return self._tokenizer.encode(self.normalise(text).rstrip()).ids

    def encode_template(self, template: Template) -> list[int]:
        """The encoder's input. No space token comes between a sentinel and the punctuation joined to it."""
        ids = self.encode(template.texts[0])
        for sentinel, text in zip(self.sentinels, template.texts[1:], strict=False):
            ids += [sentinel, *self.encode_joined(text)]
        return [*ids, END]
