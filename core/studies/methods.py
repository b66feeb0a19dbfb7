"""Writes a study's methods paragraph for a paper.

Each sentence is worked out from the ratings that the analysis used, and from the stored texts and raters behind them.
What was planned but did not happen is not claimed, and neither is anything about how imported ratings were collected.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import mean

from core.studies import statistics
from core.studies.raters import FAILED_CHECK, FAST, SAME_ANSWER, SAME_UNITS, TIMED_UNITS, Conduct
from core.studies.records import Output, Rating, Snapshot, Unit, left_out
from core.studies.results import Results
from core.studies.systems import SLIDERS, parse_system
from core.text.guard import ABOUT_GROUP

_MEASURES = {"ratings": "mean ratings", "preference": "win rates, with a tie as half a win", "keep": "keep rates"}


def methods(
    snapshot: Snapshot, used: Sequence[Rating], raters: Mapping[str, Conduct], results: Results, blind: bool
) -> str:
    """`blind` says that neither the study's wording nor its texts name a system."""
    if not used:
        return ""
    judgements = list({(rating.unit, rating.rater): rating for rating in used}.values())
    judged = {(rating.unit.item, system) for rating in judgements for system in rating.unit[1:]}
    names = {rating.rater for rating in judgements}
    kept = [each for name, each in raters.items() if name in names]
    return " ".join(
        [
            *_design(snapshot, used, judgements, results),
            *_origins([output for output in snapshot.outputs if (output.item, output.system) in judged]),
            *_recruitment(snapshot, kept, raters.values(), blind),
            *_order([rating for rating in judgements if rating.position]),
            *_flags(snapshot, kept, [each for name, each in raters.items() if each.answered and name not in names]),
            *_analysis(snapshot, results),
        ]
    )


def _design(snapshot: Snapshot, used: Sequence[Rating], judgements: Sequence[Rating], results: Results) -> list[str]:
    plan, each = snapshot.study.plan, Counter(rating.unit for rating in judgements)
    systems = list(dict.fromkeys(score.system for score in results.scores))
    who = _count(len({rating.rater for rating in judgements}), "rater")
    items = _count(len({unit.item for unit in each}), "item")
    of_texts = " of texts" * (plan.design == "preference")
    what = f"{_count(len(each), plan.unit_name)}{of_texts} for {items}, from {_count(len(systems), 'system')}"
    what += f" ({_listed(systems)})"
    asked = Counter(criterion for _, criterion in {(rating.unit, rating.criterion) for rating in used})
    about = _listed([name + f" (for {asked[name]:,} of them)" * (asked[name] < len(each)) for name in results.alpha])
    opening = {
        "ratings": f"{who} rated {what}, on {about}, on a scale of 1 to 5.",
        "preference": f"{who} compared {what}, choosing the better text or a tie on {about}.",
        "keep": f"{who} judged {what}, saying whether they would keep each as it is.",
    }[plan.design]
    sentences = [opening, f"Each {plan.unit_name} had {_span(each.values(), 'rater')}."]
    if unjudged := len(snapshot.units) - len(each):
        sentences.append(f"The study had {_count(unjudged, f'other {plan.unit_name}')}, with no judgement counted.")
    if unfilled := len(left_out(snapshot.outputs)):
        sentences.append(f"We left out {_count(unfilled, 'further draft')} that a system could not fill.")
    return sentences


def _origins(outputs: Sequence[Output]) -> list[str]:
    made: dict[str, list[Output]] = defaultdict(list)
    for output in outputs:
        if "seed" in output.origin:
            made[output.system].append(output)
    if not made:
        return []
    seeds = {output.origin["seed"] for own in made.values() for output in own}
    seeded = f"one seed an item ({min(seeds)} to {max(seeds)})" if len(seeds) > 1 else f"the seed {min(seeds)}"
    systems = _listed([f"{system} ({_settings(system, own)})" for system, own in made.items()])
    return [f"The texts of {systems} were Inkfill's first candidates, made with {seeded} before rating began."]


def _settings(name: str, outputs: Sequence[Output]) -> str:
    """Describes how one system wrote its texts. The sliders and discriminators matter only where it steered."""
    origins = [output.origin for output in outputs]
    parts = [_listed(sorted({str(each["versions"]["model"]) for each in origins if "model" in each["versions"]}))]
    if steered := [each for each in origins if parse_system(name).steered and each["settings"].get("attributes")]:
        for slider in SLIDERS:
            parts.append(f"{slider} {_listed(sorted({str(each['settings'].get(slider)) for each in steered}), 'or')}")
        used = {pair for each in steered for pair in each["versions"].get("discriminators", {}).items()}
        parts += [f"version {version} of the attribute {attribute}" for attribute, version in sorted(used)]
        if guarded := sum(any(ABOUT_GROUP in note for note in each.get("notes", ())) for each in steered):
            parts.append(f"a negative push withheld by the guard in {_count(guarded, 'text')}")
    if len(steered) < len(origins):
        parts.append(f"{len(origins) - len(steered):,} of {len(origins):,} not steered" if steered else "not steered")
    return "; ".join(filter(None, parts))


def _recruitment(snapshot: Snapshot, kept: Sequence[Conduct], everyone: Iterable[Conduct], blind: bool) -> list[str]:
    plan, here, sentences = snapshot.study.plan, [each for each in kept if each.rater.token], []
    if len(here) < len(kept):
        sentences.append(f"The ratings of {_count(len(kept) - len(here), 'rater')} were collected outside Inkfill.")
    if not here:
        return sentences
    load = _span([each.answered for each in here], plan.unit_name)
    sentences.append(
        f"In Inkfill, {_count(len(here), 'rater')} gave consent and judged {load}{' each' * (len(here) > 1)}, "
        f"one at a time{', without the names of the systems' * blind}."
    )
    if paid := sum(each.rater.prolific_study is not None for each in here):
        sentences.append(f"Of those, {paid:,} came with a Prolific id.")
    if plan.screening:
        failed = sum(each.rater.screened_out and not each.rater.excluded for each in everyone)
        questions = _count(len(plan.screening), "screening question")
        sentences.append(f"They had passed {questions}, which ruled out {_count(failed, 'other applicant')}.")
    if early := sum(each.rater.status != "finished" for each in here):
        sentences.append(f"The answers of {_count(early, 'rater')} who had not finished are included.")
    return sentences


def _order(shown: Sequence[Rating]) -> list[str]:
    """Reports the balance that was reached in the judgements made in Inkfill."""
    positions: dict[tuple[str, ...], list[int]] = defaultdict(list)
    sides: dict[Unit, set[bool]] = defaultdict(set)
    for rating in shown:
        positions[rating.unit[1:]].append(rating.position or 0)
        if rating.swapped is not None:
            sides[rating.unit].add(rating.swapped)
    sentences = []
    if len(shown) > len({rating.rater for rating in shown}):
        means = [round(mean(each), 1) for each in positions.values()]
        first, last = min(means), max(means)
        kind, spread = "pair of systems" if sides else "system", f"{first:g}" + f" to {last:g}" * (first < last)
        reached = f", and each {kind} came on average at position {spread}" * (len(positions) > 1)
        sentences.append(f"The order was randomised for each rater{reached}.")
    if sides:
        both, first_as_a = sum(len(each) == 2 for each in sides.values()), sum(r.swapped is False for r in shown)
        if both == len(sides):
            ways = "Each pair was shown both ways round"
        elif both:
            ways = f"Raters saw {both:,} of the {len(sides):,} pairs in both orders"
        else:
            ways = "Each pair was shown in one order only"
        times = f"{first_as_a:,} of {_count(len(shown), 'judgement')}"
        sentences.append(f"{ways}, and a pair's first-named system was text A in {times}.")
    return sentences


def _flags(snapshot: Snapshot, kept: Sequence[Conduct], dropped: Sequence[Conduct]) -> list[str]:
    plan, here, sentences = snapshot.study.plan, [each for each in kept if each.rater.token], []
    checks = [each.rater.checks_passed + each.rater.checks_failed for each in here]
    if any(checks):
        sentences.append(f"Each rater in Inkfill answered {_span(checks, 'attention check')}.")
    causes = {
        FAILED_CHECK: "failing an attention check",
        FAST: f"a median time under {plan.min_seconds:g} s over {TIMED_UNITS} or more judgements",
        SAME_ANSWER: f"giving one answer throughout {SAME_UNITS} or more judgements",
    }
    # The flags of imported raters were raised elsewhere, perhaps by other rules, so they are given no cause.
    raised = Counter(flag for each in (*kept, *dropped) if each.rater.token for flag in each.flags)
    if raised:
        found = [f"{_count(raised[flag], 'rater')} for {cause}" for flag, cause in causes.items() if raised[flag]]
        sentences.append(f"We flagged {_listed(found)}.")
    flagged = sum(bool(each.flags) for each in kept)
    clauses = [f"keeps {_count(flagged, 'flagged rater')}"] * bool(flagged)
    if dropped:
        clauses.append(f"leaves out {_count(len(dropped), 'rater')} ({sum(bool(e.flags) for e in dropped):,} flagged)")
    if clauses:
        sentences.append(f"The analysis {_listed(clauses)}.")
    elif here:
        sentences.append("No rater was flagged or left out.")
    return sentences


def _analysis(snapshot: Snapshot, results: Results) -> list[str]:
    design = snapshot.study.plan.design
    sentences = [f"We report {_MEASURES[design]}."]
    if bounded := [score for score in results.scores if score.low is not None]:
        sizes = {"item": [score.items for score in bounded], "rater": [score.raters for score in bounded]}
        clusters = [noun + " (where there are several)" * (min(n) == 1) for noun, n in sizes.items() if max(n) > 1]
        errors = f"standard errors clustered by {_listed(clusters)}"
        freedom = "with degrees of freedom one less than the smallest number of clusters"
        kind = "t intervals use"
        if design == "keep":
            kind = "Wilson intervals use the t quantile and the effective sample size given by"
            if any(score.mean in (0, 1) for score in bounded):
                freedom += "; for a rate of 0% or 100%, that size is the number of items"
        sentences.append(f"The {statistics.CONFIDENCE:.0%} {kind} {errors}, {freedom}.")
    if tests := sum(comparison.p is not None for comparison in results.comparisons):
        tested = "Win rates were tested against one half" if design == "preference" else "Differences were tested"
        corrected = (
            f", with the Benjamini-Hochberg correction over {tests:,} tests at a false discovery rate of "
            f"{statistics.FALSE_DISCOVERY_RATE}"
        )
        sentences.append(f"{tested} by two-sided t-tests with clustered errors{corrected * (tests > 1)}.")
    if alphas := [f"{alpha:z.2f} for {name}" for name, alpha in results.alpha.items() if alpha is not None]:
        level = "ordinal" if design == "ratings" else "nominal"
        sentences.append(f"Krippendorff's alpha ({level}) was {_listed(alphas)}.")
    return sentences


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _span(numbers: Collection[int], noun: str) -> str:
    return f"{min(numbers):,} to " * (min(numbers) < max(numbers)) + _count(max(numbers), noun)


def _listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
