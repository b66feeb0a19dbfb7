"""A study's report: its progress and results, with what a reader should know before trusting them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from core.studies.drafts import distinct, steered_to
from core.studies.methods import methods
from core.studies.outputs import giveaways, warnings
from core.studies.progress import StudyProgress, study_progress
from core.studies.raters import Conduct, conduct
from core.studies.records import KEEP, KEPT, REASONS, RELEVANCE, TIE, WIN, Rating, Snapshot, Study
from core.studies.results import Results, Score, analyse
from core.text.draft import find_blanks

SIMULATED = "The ratings of this study are simulated. They try out the software, and are not results."
_NO_GROUP = "(no group)"
_FEW = 10  # With fewer raters or items than this, the report warns that intervals are wide.
_RELIABLE = 0.667  # the least alpha from which Krippendorff would draw tentative conclusions


@dataclass(frozen=True)
class Report:
    study: Study
    progress: StudyProgress
    raters: list[Conduct]
    results: Results
    """Empty for a simulated study."""
    groups: dict[str, list[Score]]
    """In the keep design, each system's keep rate within each group of drafts."""
    notes: list[str]
    methods: str

    def as_json(self) -> dict[str, Any]:
        """Returns the report in a form that is safe to share: raters have pseudonyms, and the link and code are left
        out.
        """
        means: dict[str, dict[str, float]] = {}
        for score in self.results.scores:
            means.setdefault(score.criterion, {})[score.system] = score.mean
        study, keeps = self.study, {}
        if study.plan.design == "keep":
            reasons = {score.system: reasons_of(score) for score in self.results.scores}
            groups = {group: [asdict(score) for score in scores] for group, scores in self.groups.items()}
            keeps = {"reasons": reasons, "groups": groups}
        return {
            "name": study.name,
            "design": study.plan.design,
            "simulated": study.plan.simulated,
            "status": study.status,
            "progress": asdict(self.progress),
            "means": means,
            **asdict(self.results),
            **keeps,
            "raters": [rater.as_json() for rater in self.raters],
            "notes": self.notes,
            "methods": self.methods,
        }


def reasons_of(score: Score) -> dict[str, int]:
    """In the keep design, counts the answers that gave each reason not to keep a text."""
    return {reason: score.counts[value - KEPT] for value, reason in REASONS.items()}


def make_report(snapshot: Snapshot, without_flagged: bool = False) -> Report:
    study, raters = snapshot.study, conduct(snapshot)
    everyone = list(raters.values())
    counted = [rating for rating in snapshot.ratings if not raters[rating.rater].rater.excluded]
    progress = study_progress(snapshot, counted, everyone)
    if study.plan.simulated:
        return Report(study, progress, everyone, Results(), {}, [SIMULATED], "")
    used = [rating for rating in counted if not (without_flagged and raters[rating.rater].flags)]
    notes = warnings(study.plan, study.questions, snapshot.outputs) + _attribute_notes(snapshot)
    if not used:
        return Report(study, progress, everyone, Results(), {}, [_why_empty(snapshot, counted), *notes], "")
    criteria = list(dict.fromkeys([*study.plan.criteria, *(rating.criterion for rating in used)]))
    systems, keep = list(dict.fromkeys(output.system for output in snapshot.outputs)), study.plan.design == "keep"
    results = analyse(used, criteria, systems, keep)
    notes += _design_notes(snapshot, progress, used, without_flagged) + _browser_notes(everyone, used)
    blind = not giveaways(study.plan, study.questions, snapshot.outputs)
    paragraph = methods(snapshot, used, raters, results, blind)
    groups = _by_group(snapshot, used, systems) if keep else {}
    return Report(study, progress, everyone, results, groups, notes + _result_notes(results), paragraph)


def _by_group(snapshot: Snapshot, used: Sequence[Rating], systems: Sequence[str]) -> dict[str, list[Score]]:
    groups = {output.item: output.origin["group"] for output in snapshot.outputs if "group" in output.origin}
    ratings: dict[str, list[Rating]] = defaultdict(list, {group: [] for group in groups.values()})
    for rating in used:
        ratings[groups.get(rating.unit.item, _NO_GROUP)].append(rating)
    return {group: analyse(own, [KEEP], systems, keep=True).scores for group, own in ratings.items() if own and groups}


def _why_empty(snapshot: Snapshot, counted: Sequence[Rating]) -> str:
    if counted:
        return "Every rater whose answers count is flagged, so leaving flagged raters out leaves no results."
    if snapshot.ratings:
        return "Every rater who has answered is excluded, so there are no results. Their answers are still stored."
    return "No rater has answered yet."


def _attribute_notes(snapshot: Snapshot) -> list[str]:
    """Finds texts whose blanks were steered to one attribute while raters saw another, as earlier versions allowed."""
    if RELEVANCE not in snapshot.study.plan.criteria:
        return []
    made = {o.item: o for o in snapshot.outputs if o.attribute and "seed" in o.origin and "|" in o.origin["draft"]}
    aims = {item: steered_to(find_blanks(each.origin["draft"]), each.attribute) for item, each in made.items()}
    if not (clashes := [item for item, own in aims.items() if len(distinct([made[item].attribute, *own])) > 1]):
        return []
    return [
        f"In {len(clashes):,} of the items, such as {clashes[0]}, a blank has an attribute of its own that raters were "
        "not shown. Their relevance ratings do not measure steering."
    ]


def _browser_notes(raters: Sequence[Conduct], used: Sequence[Rating]) -> list[str]:
    names = {rating.rater for rating in used}
    pairs = [
        f"{each.rater.pseudonym} and {each.rater.same_browser_as}"
        for each in raters
        if {each.rater.pseudonym, each.rater.same_browser_as} <= names
    ]
    if not pairs:
        return []
    return [
        f"Some raters used the same browser as an earlier one ({len(pairs):,}, such as {pairs[0]}). If two ids are one "
        "person, exclude one, or agreement will look higher than it is."
    ]


def _design_notes(
    snapshot: Snapshot, progress: StudyProgress, used: Sequence[Rating], without_flagged: bool
) -> list[str]:
    notes = []
    if progress.complete < progress.units:
        notes.append("Not everything has its target number of raters yet, so these results are provisional.")
    if progress.extra:
        notes.append(f"Judgements beyond the target ({progress.extra:,}) are in these results too.")
    if progress.flagged:
        notes.append(
            f"Flagged raters ({progress.flagged:,}) are {'left out of' if without_flagged else 'in'} these results."
        )
    for noun, count in (("rater", len({r.rater for r in used})), ("item", len({r.unit.item for r in used}))):
        if count == 1:
            notes.append(f"With one {noun}, the intervals say nothing of how other {noun}s would differ.")
        elif count < _FEW:
            notes.append(f"With only {count} {noun}s, intervals are wide and tests find only large differences.")
    texts = {(output.item, output.system): output.text for output in snapshot.outputs if output.text}
    pairs = [(texts.get((item, system)), texts.get((item, versus))) for item, system, versus in snapshot.units]
    if same := sum(first is not None and first == second for first, second in pairs):
        notes.append(f"In {same:,} of the {len(pairs):,} pairs, the two texts are the same.")
    chose_a = [(r.value == WIN) != r.swapped for r in used if r.swapped is not None and r.value != TIE]
    if chose_a:
        notes.append(
            f"The side shown as A was chosen in {sum(chose_a) / len(chose_a):.0%} of the answers that chose one."
        )
    return notes


def _result_notes(results: Results) -> list[str]:
    notes = []
    if low := [criterion for criterion, alpha in results.alpha.items() if alpha is not None and alpha < _RELIABLE]:
        notes.append(f"Alpha is below {_RELIABLE} for {', '.join(low)}: rely on the means, and not on single ratings.")
    if None in results.alpha.values():
        notes.append("Alpha is undefined where nothing has two raters, or all the answers are the same.")
    if any(score.low is None for score in results.scores) or any(each.p is None for each in results.comparisons):
        notes.append("There is no interval or test where the ratings are too few, or do not vary.")
    return notes
