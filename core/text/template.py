"""What an infiller is shown: plain text with slots in it. Training and filling build the same thing."""

from dataclasses import dataclass
from typing import Literal, get_args

Role = Literal["word", "phrase", "sentence", "paragraph", "lead", "link", "tail", "rest"]
"""What a slot stands for. A blank is one slot, with its kind as the role, unless it has keywords. Those are written
into the text, with a slot on each side: `lead` opens a sentence, `link` joins words and may be empty, `tail` ends the
sentence, and `rest` goes on to the end of the paragraph. Adapters store a vector for each role, in this order."""
ROLES: tuple[Role, ...] = get_args(Role)

MAX_SLOTS = 16


@dataclass(frozen=True)
class Template:
    """`texts[i]` stands before slot i, and the last text after every slot.

    A text that begins without a space is joined to the slot before it, as a full stop is.
    """

    texts: tuple[str, ...]
    roles: tuple[Role, ...]


@dataclass(frozen=True)
class Example:
    """A template and the true content of its slots."""

    template: Template
    fills: tuple[str, ...]


def roles_around_keywords(kind: Role, keywords: int) -> list[Role]:
    links: list[Role] = ["link"] * (keywords - 1)
    if kind in ("sentence", "paragraph"):
        return ["lead", *links, "tail" if kind == "sentence" else "rest"]
    return ["link", *links, "link"]
