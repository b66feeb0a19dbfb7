"""Texts that raters agree have their attribute, as examples for retraining.

A low rating says that a text lacks one label, but not which it has, so only high ratings make examples.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.attributes.library import Library
from core.attributes.target import canonical
from core.base.errors import InkfillError
from core.store import Store
from core.studies.raters import conduct
from core.studies.records import RELEVANCE, Snapshot

RATERS = 2
HIGH = 4
SHARE = 0.75


@dataclass(frozen=True)
class Offered:
    agreed: int
    new: int
    unknown: list[str]
    """The attributes of agreed texts that match no label of any installed attribute."""

    def __str__(self) -> str:
        if not self.agreed:
            return f"Nothing to offer: no text has {RATERS} or more unflagged raters who agree that it is relevant."
        line = f"Texts agreed to be relevant: {self.agreed:,}. New for review on the Attributes page: {self.new:,}."
        unknown = ", ".join(self.unknown[:5])
        return f"{line} Left out, since this Inkfill has no such label: {unknown}." if unknown else line


def agreed_texts(snapshot: Snapshot) -> list[tuple[str, str]]:
    """Returns (text, attribute) pairs. Flagged and excluded raters are ignored, and each other rater has one vote."""
    if snapshot.study.plan.simulated:
        raise InkfillError("The ratings of this study are simulated, so they are never offered to retraining.")
    if snapshot.study.plan.design != "ratings":
        raise InkfillError("A preference does not say that either text has the attribute. Only ratings can be offered.")
    trusted = {name for name, each in conduct(snapshot).items() if not (each.flags or each.rater.excluded)}
    outputs = {(output.item, output.system): output for output in snapshot.outputs}
    votes: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)  # two systems may have written the same text
    for rating in snapshot.ratings:
        output = outputs[rating.unit.item, rating.unit.system]
        if rating.criterion == RELEVANCE and rating.rater in trusted and output.text and output.attribute:
            given = votes[output.text, output.attribute]
            given[rating.rater] = min(rating.value, given.get(rating.rater, rating.value))
    return [
        key
        for key, given in votes.items()
        if len(given) >= RATERS and sum(value >= HIGH for value in given.values()) >= SHARE * len(given)
    ]


def offer(store: Store, name: str) -> Offered:
    """Put the agreed texts on the review list. Nothing is retrained until the owner says so there."""
    snapshot = store.studies.snapshot(name)
    agreed = agreed_texts(snapshot)
    labels = {info.name: info.labels for info in Library(store).list()}
    examples: dict[str, list[tuple[str, str]]] = defaultdict(list)
    unknown = set()
    for text, attribute in agreed:
        if found := _resolve(attribute, labels):
            examples[found[0]].append((text, found[1]))
        else:
            unknown.add(attribute)
    new = sum(store.lessons.offer(key, f"study {snapshot.study.name}", each) for key, each in examples.items())
    return Offered(len(agreed), new, sorted(unknown))


def _resolve(attribute: str, labels: Mapping[str, Sequence[str]]) -> tuple[str, str] | None:
    """Returns the (name, label) meant by `NAME:LABEL`, or by a bare label that only one attribute has."""
    name, _, label = map(canonical, attribute.rpartition(":"))
    owners = [owner for owner, own in labels.items() if label in own and name in ("", owner)]
    return (owners[0], label) if len(owners) == 1 else None
