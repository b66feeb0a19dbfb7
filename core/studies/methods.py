"""Writes a study's methods paragraph for a paper.

It states only what the stored study shows, so it says nothing about how imported ratings were collected.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from core.studies import statistics
from core.studies.raters import SAME_UNITS, Conduct
from core.studies.records import Output, Rating, Snapshot
from core.studies.results import Results


def methods(snapshot: Snapshot, used: Sequence[Rating], raters: Mapping[str, Conduct], results: Results) -> str:
    if not used:
        return ""
    return " ".join(
        [
            _design(snapshot, used, results),
            *_origins(snapshot.outputs),
            *_procedure(snapshot, used, raters),
            *_analysis(snapshot, results),
        ]
    )


def _design(snapshot: Snapshot, used: Sequence[Rating], results: Results) -> str:
    each = Counter(unit for unit, _ in {(rating.unit, rating.rater) for rating in used})
    least, most = min(each.values()), max(each.values())
    systems = list(dict.fromkeys(score.system for score in results.scores))
    who = _count(len({rating.rater for rating in used}), "rater")
    source = f"for {_count(len({unit.item for unit in each}), 'item')}, from {_count(len(systems), 'system')}"
    about, raters = _listed(list(results.alpha)), f"{least} to " * (least < most) + _count(most, "rater")
    if snapshot.study.plan.design == "ratings":
        what = f"{_count(len(each), 'text')} {source} ({_listed(systems)})"
        return f"{who} rated {what}, on {about}, each on a scale of 1 to 5. Each text had {raters}."
    what = f"{_count(len(each), 'pair')} of texts {source} ({_listed(systems)})"
    return f"{who} compared {what}, choosing the better text or a tie on {about}. Each pair had {raters}."


def _origins(outputs: Sequence[Output]) -> list[str]:
    made = [output.origin for output in outputs if "seed" in output.origin]
    if not made:
        return []
    seeds, settings = [origin["seed"] for origin in made], [origin["settings"] for origin in made]
    models = list(dict.fromkeys(str(origin["versions"].get("model")) for origin in made))
    values = {name: sorted({each[name] for each in settings if name in each}) for name in ("relevance", "fluency")}
    sliders = _listed([f"{name} {_listed(list(map(str, used)), 'or')}" for name, used in values.items() if used])
    return [
        f"Fills were the best candidates from Inkfill ({_listed(models)}; {sliders}), "
        f"with one seed an item ({min(seeds)} to {max(seeds)}), and were fixed before rating began."
    ]


def _procedure(snapshot: Snapshot, used: Sequence[Rating], raters: Mapping[str, Conduct]) -> list[str]:
    plan, names, sentences = snapshot.study.plan, {rating.rater for rating in used}, []
    kept = [raters[name] for name in names]
    here = [each for each in kept if each.rater.token]
    if len(here) < len(kept):
        sentences.append(f"The ratings of {_count(len(kept) - len(here), 'rater')} were collected outside Inkfill.")
    if here:
        sides = ", and each pair was shown both ways round in turn" if plan.design == "preference" else ""
        sentences.append(
            "Raters in Inkfill gave consent, tried a practice item, and then judged at most "
            f"{max(each.answered for each in here):,} each, one at a time, without the systems' names. "
            f"Order was randomised and balanced across systems{sides}."
        )
        checks = max(each.rater.checks_passed + each.rater.checks_failed for each in here)
        failing = [f"failing an attention check (up to {checks} each)"] if checks else []
        hurrying = [f"a median time under {plan.min_seconds:g} s"] if plan.min_seconds else []
        reasons = [*failing, *hurrying, f"giving one answer throughout {SAME_UNITS} or more judgements"]
        sentences.append(f"Raters were flagged for {_listed(reasons, 'or')}.")
    dropped = [each for name, each in raters.items() if each.answered and name not in names]
    flagged = sum(bool(each.flags) for each in kept)
    if here or dropped or flagged:
        sentences.append(
            f"The analysis keeps {_count(flagged, 'flagged rater')}, and leaves out {_count(len(dropped), 'rater')}"
            + (f" ({sum(bool(each.flags) for each in dropped):,} flagged)." if dropped else ".")
        )
    return sentences


def _analysis(snapshot: Snapshot, results: Results) -> list[str]:
    rated = snapshot.study.plan.design == "ratings"
    alone = [noun for noun in ("item", "rater") if all(getattr(score, f"{noun}s") == 1 for score in results.scores)]
    clusters = [noun for noun in ("item", "rater") if noun not in alone]
    sentences = [f"We report {'mean ratings' if rated else 'win rates, with a tie as half a win'}."]
    if clusters:
        sentences.append(
            f"The {statistics.CONFIDENCE:.0%} t intervals use standard errors clustered by {_listed(clusters)}, "
            "with degrees of freedom one less than the smallest number of clusters."
        )
    if tests := sum(comparison.p is not None for comparison in results.comparisons):
        sentences.append(
            f"{'Differences between systems were tested' if rated else 'Win rates were tested against one half'} "
            f"by two-sided t-tests with the same errors, with the Benjamini-Hochberg correction over "
            f"{_count(tests, 'test')} at a false discovery rate of {statistics.FALSE_DISCOVERY_RATE}."
        )
    if alphas := [f"{alpha:.2f} for {name}" for name, alpha in results.alpha.items() if alpha is not None]:
        sentences.append(f"Krippendorff's alpha ({'ordinal' if rated else 'nominal'}) was {_listed(alphas)}.")
    return sentences


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
