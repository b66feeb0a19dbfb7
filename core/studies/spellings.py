"""Names in a study's files that are written in more than one way: those that are surely one, and those that may be."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from core.files.rows import whole_number

_EXAMPLES = 3


class Spellings:
    """Makes 1 and 1.0 one name, spelt as it first was. With `any_case`, letter case makes no difference either.

    A name in `known` stays as it is, since a study may already hold two spellings of it.
    """

    def __init__(self, known: Iterable[str] = (), any_case: bool = True) -> None:
        self._any_case = any_case
        self._known = dict.fromkeys(known)
        self._first = {self._key(name): name for name in reversed(self._known)}

    def __call__(self, name: str) -> str:
        return name if name in self._known else self._first.setdefault(self._key(name), name)

    def _key(self, name: str) -> str:
        return whole_number(name.casefold() if self._any_case else name)


def twins(kind: str, new: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """A warning, if a new name differs from another only in punctuation, spaces, letter case or leading zeros."""
    old = dict.fromkeys(known)
    groups: dict[str, list[str]] = defaultdict(list)
    for name in old | dict.fromkeys(new):
        groups[_skeleton(name)].append(name)
    alike = [group for skeleton, group in groups.items() if skeleton and len(group) > 1 and group[-1] not in old]
    if not alike:
        return []
    shown = "; ".join(" and ".join(f"“{name}”" for name in group[:_EXAMPLES]) for group in alike[:_EXAMPLES])
    more = f"; and {len(alike) - _EXAMPLES:,} more" if len(alike) > _EXAMPLES else ""
    return [f"These {kind} differ so little that they may be meant as one, but are counted apart: {shown}{more}."]


def _skeleton(name: str) -> str:
    """Numbers stay apart, so that 1.1 and 11 are not alike."""
    parts = re.findall(r"\d+|[^\W\d_]|[+#]", unicodedata.normalize("NFKC", name).casefold())
    return "".join(f"({part.lstrip('0')})" if part.isdecimal() else part for part in parts)
