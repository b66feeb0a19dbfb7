"""What every tokenizer shares: how text that begins a word, and the content of a slot, become token ids."""

from core.text.template import Role


class Vocabulary:
    pieces: list[str]
    """The text of each token, with a leading space where it begins a word. It is empty for a control token."""

    def encode_joined(self, text: str) -> list[int]:
        """Returns the ids of text that continues the previous text with no space added."""
        raise NotImplementedError

    def encode(self, text: str) -> list[int]:
        """The ids of text that begins a word."""
        return self.encode_joined(" " + text)

    def encode_fill(self, fill: str, role: Role) -> list[int]:
        """Returns the ids of a slot's content.

        It begins a new word, unless it is punctuation that follows a keyword.
        """
        joined = role in ("link", "tail", "rest") and not fill[:1].isalnum()
        return self.encode_joined(fill) if joined else self.encode(fill)
