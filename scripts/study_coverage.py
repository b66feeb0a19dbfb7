"""How often the report's 95% intervals hold the truth, on simulated ratings where it is known.

Items, raters, and each of those with each system all have effects of their own. "Naive" treats ratings as independent.

    python -m scripts.study_coverage [STUDIES]
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy import stats

from core.studies import statistics
from core.studies.statistics import Estimate, Sample

SPREADS = {"item": 0.5, "rater": 0.45, "item and system": 0.5, "rater and system": 0.2, "noise": 0.7}
CENTRE = 3.4
TIE_WIDTH = 0.35
KEEP_RATES = (0.5, 0.05)


@dataclass(frozen=True)
class Shape:
    name: str
    items: int
    raters: int
    target: int
    unevenness: float = 0.0
    """A rater's share of the work falls as their rank to this power."""


SHAPES = [
    Shape("100 items, 70 raters, 10 a text", 100, 70, 10),
    Shape("40 items, 12 raters, 3 a text", 40, 12, 3),
    Shape("100 items, 30 raters with very uneven loads, 3 a text", 100, 30, 3, 1.0),
    Shape("30 items, 3 raters who rate everything", 30, 3, 3),
]


def coverage(shape: Shape, studies: int, seed: int = 0) -> dict[str, float]:
    """The two systems are equally good, so the true difference is 0. The preference study has a true lead."""
    random, spread = np.random.default_rng(seed), np.sqrt(sum(each**2 for each in SPREADS.values()))
    true_mean = 1 + stats.norm.sf([1.5, 2.5, 3.5, 4.5], CENTRE, spread).sum()
    true_rate = stats.norm.sf([-TIE_WIDTH, TIE_WIDTH], CENTRE - 3, spread).mean()
    bars, held = stats.norm.isf(KEEP_RATES, CENTRE, spread), []
    for _ in range(studies):
        shared = random.normal(0, SPREADS["item"], shape.items), random.normal(0, SPREADS["rater"], shape.raters)
        latent = [_latent(shape, *shared, random) for _ in range(2)]
        first, second = (Sample(np.clip(np.rint(each.values), 1, 5), each.items, each.raters) for each in latent)
        lead = latent[0].values - 3
        won = Sample(((lead > -TIE_WIDTH) * 1.0 + (lead > TIE_WIDTH)) / 2, first.items, first.raters)
        naive = abs(first.values.mean() - true_mean) <= 1.96 * first.values.std(ddof=1) / np.sqrt(len(first.values))
        mean, gap, rate = statistics.mean(first), statistics.difference(first, second), statistics.mean(won)
        kept = [Sample(1.0 * (latent[0].values > bar), first.items, first.raters) for bar in bars]
        keeps = map(_holds, map(statistics.share, kept), KEEP_RATES)
        held.append([_holds(mean, true_mean), _holds(gap, 0), _holds(rate, true_rate), *keeps, naive])
    names = ["mean", "difference", "win rate", *(f"keep rate of {each:.0%}" for each in KEEP_RATES), "naive mean"]
    return dict(zip(names, np.mean(held, axis=0).tolist(), strict=True))


def _latent(shape: Shape, item_effects: np.ndarray, rater_effects: np.ndarray, random: np.random.Generator) -> Sample:
    """One system's ratings before rounding. Each item's raters are drawn without replacement, by their shares."""
    keys = random.gumbel(size=(shape.items, shape.raters)) - shape.unevenness * np.log(np.arange(shape.raters) + 1)
    items, raters = np.repeat(np.arange(shape.items), shape.target), np.argsort(-keys)[:, : shape.target].ravel()
    by_item = item_effects + random.normal(0, SPREADS["item and system"], shape.items)
    by_rater = rater_effects + random.normal(0, SPREADS["rater and system"], shape.raters)
    noise = random.normal(0, SPREADS["noise"], len(items))
    return Sample(CENTRE + by_item[items] + by_rater[raters] + noise, items, raters)


def _holds(estimate: Estimate, truth: float) -> bool:
    return estimate.low is not None and estimate.high is not None and estimate.low <= truth <= estimate.high


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000
    for each in SHAPES:
        print(f"{each.name}: " + ", ".join(f"{name} {share:.1%}" for name, share in coverage(each, count).items()))
