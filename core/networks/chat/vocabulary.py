"""A chat model's tokens, and its way of laying out a conversation.

The model's template is rendered around placeholders, and what was said is encoded by a tokenizer that has no control
tokens. So nothing that a writer types can open a turn, end one, or switch the template's mode.
"""

import json
import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Any

from tokenizers import Tokenizer

from core.base.errors import InkfillError
from core.networks.hub import ModelFiles

_PLACEHOLDER = "\ue000"
_DATE = re.compile(r"""strftime_now\((["'])(.*?)\1\)""")
_TODAY = date(2026, 1, 1)  # some templates state the date, and a seed must give the same fills on any day


class ChatVocabulary:
    def __init__(self, files: ModelFiles) -> None:
        from transformers import AutoTokenizer

        try:
            self._chat: Any = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
            described = json.loads(self._chat.backend_tokenizer.to_str())
        except Exception as error:  # tokenizers raises no narrower class
            raise InkfillError(f"The tokenizer of {files.name} is damaged: {error}") from None
        if not self._chat.chat_template:
            raise InkfillError(f"{files.name} is not a chat model: it has no chat template. Try its Instruct version.")
        if not re.search("ByteLevel", json.dumps(described["decoder"])):
            raise InkfillError(f"{files.name} has a kind of tokenizer that only the model server can use.")
        self._plain = Tokenizer.from_str(json.dumps(described | {"added_tokens": [], "post_processor": None}))
        self._plain.no_truncation()
        self._plain.no_padding()
        controls = {token["id"] for token in described["added_tokens"]}
        texts = self._plain.decode_batch([[token] for token in range(self._plain.get_vocab_size())])
        self.pieces = ["" if token in controls or "\ufffd" in text else text for token, text in enumerate(texts)]
        """The text of each token. It is empty for a control token, and for one that is only part of a character."""
        self.pieces += [""] * (files.config["vocab_size"] - len(self.pieces))
        self._frames = lru_cache(maxsize=16)(self._render)
        self.end: int = self._frames(4)[3][0]
        """The token that ends the model's turn."""

    def encode_joined(self, text: str) -> list[int]:
        return self._plain.encode(text).ids

    def encode(self, text: str) -> list[int]:
        """The ids of text that begins a word."""
        return self.encode_joined(" " + text)

    def normalise(self, text: str) -> str:
        return text

    def encode_chat(self, turns: Sequence[str], opening: str = "") -> list[int]:
        """A system message, then the user's and the model's turns by turns, and the `opening` of the model's next."""
        frames = self._frames(len(turns))
        said = [self.encode_joined(text) for text in (*turns, opening)]
        return [token for pair in zip(frames, said, strict=True) for part in pair for token in part]

    def _render(self, count: int) -> list[list[int]]:
        """The tokens that the template puts before each of `count` messages, and before the model's answer."""
        roles = ["system", *(["user", "assistant"] * count)][:count]
        text = self._chat.apply_chat_template(
            [{"role": role, "content": _PLACEHOLDER} for role in roles],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
            chat_template=_DATE.sub(lambda call: json.dumps(_TODAY.strftime(call[2])), self._chat.get_chat_template()),
        )
        return [self._chat.encode(frame, add_special_tokens=False) for frame in text.split(_PLACEHOLDER)]
