"""Reports what writers do with suggestions, from their stored choices. docs/attributes.md explains the figures."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.base import limits
from core.store.choices import Choice, Tally

_Z = 1.96  # for 95% intervals
_MOST_ROWS = 60
_COLUMNS = ("unmodified", "steered")


@dataclass(frozen=True)
class Rate:
    count: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class UsageRow:
    name: str
    choices: int
    taken: Rate
    """Taken as it was."""
    edited: Rate
    passed: Rate
    first: Rate | None
    """How often the first suggestion was taken as it was. It is None in the rows for a column or a rank."""


@dataclass(frozen=True)
class Usage:
    choices: int
    dismissals: int
    writers: int
    findings: list[str]
    """What the figures say about steering and retraining, in sentences."""
    tables: dict[str, list[UsageRow]]
    """The keys are `all`, `column`, `rank`, `model`, `attribute` and `version`."""


class _Group:
    """Each writer's counts of what became of the suggestions in one row."""

    def __init__(self) -> None:
        self._writers: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, tally: Tally, *events: str) -> None:
        self._writers[tally.writer].update(dict.fromkeys(("all", *events), tally.count))

    @property
    def size(self) -> int:
        return sum(counts["all"] for counts in self._writers.values())

    def rate(self, event: str) -> Rate:
        """Returns the event's share with Wilson's interval.

        One writer's choices are alike, so the sample is counted as smaller by as much as writers differ.
        """
        writers, size = self._writers.values(), float(self.size)
        count = sum(counts[event] for counts in writers)
        share = count / size
        if len(writers) > 1:
            spread = sum((counts[event] - share * counts["all"]) ** 2 for counts in writers) / size**2
            spread *= len(writers) / (len(writers) - 1)
            size = min(size, share * (1 - share) / spread) if spread > 1e-12 else size
        centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
        reach = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
        return Rate(count, share, max(0.0, centre - reach), min(1.0, centre + reach))

    def row(self, name: str, first: bool) -> UsageRow:
        rates = self.rate("accepted"), self.rate("edited"), self.rate("passed")
        return UsageRow(name, self.size, *rates, self.rate("first") if first else None)


def usage(tallies: Sequence[Tally]) -> Usage:
    groups: dict[str, dict[tuple[str, int], _Group]] = {
        table: defaultdict(_Group) for table in ("all", "column", "rank", "model", "attribute", "version")
    }
    steering = _Group()
    for tally in tallies:
        choice = tally.choice
        for column, rank in _places(choice):
            taken = (column, rank) == (choice.column, choice.rank) and choice.outcome != "dismissed"
            groups["rank"][column, rank + 1].add(tally, choice.outcome if taken else "passed")
        if choice.outcome == "dismissed":  # The writer has yet to settle the passage, so that is counted later.
            continue
        for column in filter(lambda column: getattr(choice, column), _COLUMNS):
            groups["column"][column, 0].add(tally, choice.outcome if column == choice.column else "passed")
        lead = "steered" if choice.steered else "unmodified"
        first = (choice.outcome, choice.column, choice.rank) == ("accepted", lead, 0)
        keys = [("all", "All", 0), ("model", choice.model, 0)]
        keys += [("attribute", name, 0) for name in choice.versions or ["No attribute"]]
        keys += [("version", name, version) for name, version in choice.versions.items()]
        for table, name, number in keys:
            groups[table][name, number].add(tally, choice.outcome, *["first"] * first)
        if choice.column and choice.unmodified and choice.steered:
            steering.add(tally, choice.column)

    dismissals = sum(tally.count for tally in tallies if tally.choice.outcome == "dismissed")
    return Usage(
        choices=sum(tally.count for tally in tallies) - dismissals,
        dismissals=dismissals,
        writers=len({tally.writer for tally in tallies}),
        findings=[*_on_steering(steering), *_on_retraining(groups["version"])],
        tables={table: _rows(table, own) for table, own in groups.items()},
    )


def _places(choice: Choice) -> list[tuple[str, int]]:
    """Returns the suggestions that a choice judges. A dismissal judges only its own."""
    shown = [(column, rank) for column in _COLUMNS for rank in range(min(getattr(choice, column), limits.CANDIDATES))]
    return [place for place in shown if choice.outcome != "dismissed" or place == (choice.column, choice.rank)]


def _rows(table: str, groups: dict[tuple[str, int], _Group]) -> list[UsageRow]:
    named = {"rank": "{} {}", "version": "{}, version {}"}.get(table, "{}")
    largest = sorted(groups, key=lambda key: -groups[key].size)[:_MOST_ROWS]
    return [groups[key].row(named.format(*key), table not in ("column", "rank")) for key in sorted(largest)]


def _on_steering(group: _Group) -> Iterable[str]:
    if group.size:
        rate = group.rate("steered")
        liked = "steered" if rate.low > 0.5 else "unmodified" if rate.high < 0.5 else None
        verdict = f"Writers prefer the {liked} column" if liked else "Neither column is clearly preferred"
        yield (
            f"{verdict}. With both on offer, {rate.count:,} of the "
            f"{group.size:,} suggestions that were used came from the steered one: {rate.share:.0%} "
            f"({rate.low:.0%} to {rate.high:.0%})."
        )


def _on_retraining(groups: dict[tuple[str, int], _Group]) -> Iterable[str]:
    """Compares each attribute's two newest versions that were used, with Newcombe's interval for the difference."""
    versions = defaultdict(list)
    for name, version in sorted(groups):
        versions[name].append(version)
    for name, (old, new) in ((name, own[-2:]) for name, own in versions.items() if len(own) > 1):
        before, after = (groups[name, version].rate("first") for version in (old, new))
        gain = after.share - before.share
        low = gain - math.hypot(after.share - after.low, before.high - before.share)
        high = gain + math.hypot(after.high - after.share, before.share - before.low)
        verdict = "does better than" if low > 0 else "does worse than" if high < 0 else "does not clearly differ from"
        yield (
            f"Version {new} of {name} {verdict} version {old}. Its first suggestion was taken {after.share:.0%} of the "
            f"time, against {before.share:.0%}: {100 * gain:+.0f} points ({100 * low:+.0f} to {100 * high:+.0f})."
        )
