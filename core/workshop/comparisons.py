"""Reads from an accepted edit which fills the writer preferred to which."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from core.files.edits import Edit
from core.store import Store
from core.workshop.lessons import aims_of, option_of

MOST_COMPARISONS = 1_000
"""Only this many of the newest comparisons are learnt."""
_MOST_DISMISSED = 8
_CHARACTERS = 2_000

Place = tuple[str, int]
"""A column, and a rank in it from 0."""


@dataclass(frozen=True)
class Comparison:
    """The fill that a writer put in one blank, and the suggestions that they passed over or dismissed for it."""

    edit: int
    fills: list[str]
    """The one that was chosen comes first."""
    places: list[list[Place]]
    """Where each fill was shown. The writer's own words and dismissed fills have no place."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.edit, self.fills)).encode()).hexdigest()[:16]


def gather(store: Store, name: str) -> list[Comparison]:
    """Returns the attribute's comparisons, newest first. An edit with a sentence that the owner excluded gives none."""
    excluded = {edit for (edit, _), label in store.lessons.verdicts(name).items() if label is None}
    edits = (edit for edit in store.edits.all(None) if edit.id not in excluded)
    return list(islice((each for edit in edits for each in of_edit(edit, name)), MOST_COMPARISONS))


def of_edit(edit: Edit, name: str) -> Iterator[Comparison]:
    """Yields a comparison for each blank that asked for the attribute and had something else on offer."""
    for index, chosen in enumerate(edit.fills):
        if not edit.shown or not chosen.strip() or not aims_of(edit, index, name):
            continue
        places: dict[str, list[Place]] = {chosen: []}
        for column in ("unmodified", "steered"):
            seen = [fill for candidate in edit.shown[column] for fill in candidate["fills"][index : index + 1]]
            # The further alternatives are folded away, so they count as seen only down to the one that was taken.
            further = edit.shown["blanks"][index]["alternatives"][column]
            seen += further[: further.index(chosen) + 1] if chosen in further else [] if seen else further
            for rank, fill in enumerate(dict.fromkeys(seen)):
                places.setdefault(fill, []).append((column, rank))
        for fill in (option_of(edit, index, "dismissed") or [])[-_MOST_DISMISSED:]:
            places.setdefault(str(fill), [])
        if len(places) > 1:
            yield Comparison(edit.id, [fill[:_CHARACTERS] for fill in places], list(places.values()))
