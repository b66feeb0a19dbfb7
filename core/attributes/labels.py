"""How labels are shown to people.

A label is stored and asked for in its canonical form, such as `very-good`. It is shown as its maker typed it.
"""

import re
from collections import Counter
from collections.abc import Iterable

from core.attributes.discriminator import LABEL, LABEL_CHARACTERS, SHOWN_CHARACTERS
from core.attributes.library import Library
from core.attributes.target import canonical, parse
from core.base.errors import InkfillError


def label_of(typed: str) -> str:
    """Returns the canonical form of a label that someone typed."""
    label = canonical(re.sub(r"[:=|,\[\]]", " ", typed))
    if not LABEL.fullmatch(label):
        raise InkfillError(f"{typed[:60]!r} cannot be a label. Use 1 to {LABEL_CHARACTERS} ordinary characters.")
    return label


def as_typed(typed: Iterable[str]) -> dict[str, str]:
    """Maps each label to its commonest spelling.

    Spellings may differ in letter case and in what separates their words. Others that share a canonical form, such as
    `-` and `--`, are different labels that no request could tell apart, so they are refused.
    """
    shown: dict[str, str] = {}
    for spelling, _ in Counter(" ".join(each.split()) for each in typed).most_common():
        usual = shown.setdefault(label_of(spelling), spelling)
        if _plain(usual) != _plain(spelling):
            raise InkfillError(
                f"The labels {usual[:60]!r} and {spelling[:60]!r} differ only in punctuation that Inkfill ignores. "
                "Spell them alike if they are one label, or rename one if they are two."
            )
    return {label: spelling[:SHOWN_CHARACTERS] for label, spelling in shown.items()}


def shown_aim(library: Library, aim: str) -> str:
    """Returns `field:q-bio=2` as "field: quantitative biology". Text that names no label is returned as it is."""
    try:
        name, label, _ = parse(aim)
        return f"{name}: {library.live(name)[0].shown[label]}"
    except (InkfillError, KeyError):
        return aim


def _plain(spelling: str) -> str:
    return re.sub(r"(?<=[^\W_])[\s_-]+(?=[^\W_])", " ", spelling.lower())
