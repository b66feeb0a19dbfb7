"""Chooses a rater's next unit, the order in which a pair is shown, and the positions of attention checks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

from core.studies.plan import Design
from core.studies.records import LOSS, WIN, Unit

UNITS_A_CHECK = 3
_CHECK_ANSWERS: dict[Design, tuple[int, ...]] = {"ratings": (1, 2, 4, 5), "preference": (WIN, LOSS), "keep": (2, 4, 5)}


def choose(
    taken: Mapping[Unit, int], seen: Sequence[Unit], at_position: Mapping[tuple[str, str], int], random: Random
) -> Unit:
    """The unit with the fewest raters, so that all reach the target together.

    Among equals: an item that this rater has seen least, then the system (or pair) that they have seen least, then the
    one that other raters have met least at this position, and then chance.
    """
    items, systems = Counter(unit.item for unit in seen), Counter(unit[1:] for unit in seen)
    return min(
        taken,
        key=lambda unit: (
            taken[unit],
            items[unit.item],
            systems[unit[1:]],
            at_position.get((unit.system, unit.versus), 0),
            random.random(),
        ),
    )


def swap(earlier: Sequence[bool], starts_swapped: bool) -> bool:
    """Whether to show a pair swapped. It picks the order that has been shown less often so far."""
    lead = 2 * sum(earlier) - len(earlier)
    return lead < 0 if lead else starts_swapped


def starting_sides(units: Sequence[Unit], random: Random) -> dict[Unit, bool]:
    """Half of the units of each pair of systems start swapped, which keeps sides even when the target is odd."""
    counts: Counter[tuple[str, str]] = Counter()
    sides = {}
    for unit in random.sample(units, len(units)):
        sides[unit] = bool(unit.versus) and counts[unit.system, unit.versus] % 2 == 1
        counts[unit.system, unit.versus] += 1
    return sides


def check_positions(units: int, checks: int, random: Random) -> list[int]:
    """Returns the positions of attention checks, counted from 1. They are evenly spread, and never first or last."""
    checks = min(checks, units // UNITS_A_CHECK)
    inner = units + checks - 2
    return [2 + random.randrange(inner * index // checks, inner * (index + 1) // checks) for index in range(checks)]


def check_answer(design: Design, random: Random) -> int:
    """Picks the answer that an attention check asks for. It avoids the one that idle raters give most."""
    return random.choice(_CHECK_ANSWERS[design])
