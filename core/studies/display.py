"""A report's figures as text. The page and the command line show the same tables."""

from dataclasses import dataclass

from core.studies.plan import Design
from core.studies.records import REASONS
from core.studies.report import Report, reasons_of
from core.studies.results import EVEN, Comparison, Score
from core.studies.statistics import CONFIDENCE

INTERVAL = f"{CONFIDENCE:.0%} interval"
NONE = "–"


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    names: int
    """How many columns, from the first, hold names. The rest hold figures."""


def progress_line(report: Report) -> str:
    progress, plan = report.progress, report.study.plan
    simulated, units = "simulated " * plan.simulated, f"{plan.unit_name}s"
    screened = f"{progress.screened_out:,} screened out, " * bool(plan.screening)
    raters = (
        f"{simulated}raters: {progress.raters:,} ({progress.finished:,} finished, {progress.flagged:,} flagged), "
        f"{screened}and {progress.excluded:,} excluded."
    ).capitalize()
    if progress.wanted is None:
        return f"{progress.answered:,} {simulated}judgements of {progress.units:,} {units}. {raters}"
    extra = f"{progress.extra:,} more beyond the target, " * bool(progress.extra)
    return (
        f"{progress.answered:,} of {progress.wanted:,} {simulated}judgements, {extra}and {progress.held:,} under way. "
        f"{progress.complete:,} of {progress.units:,} {units} are at the target of {plan.target}. {raters}"
    )


def tables(report: Report) -> list[Table]:
    results, design = report.results, report.study.plan.design
    compared = ["Win", "Tie", "Loss", "Win rate"] if design == "preference" else ["Difference"]
    made = [
        *(_keep_tables(report) if design == "keep" else [_score_table(results.scores, design)]),
        Table(
            "Tests between systems, adjusted by Benjamini-Hochberg",
            ["Criterion", "System", "Versus", *compared, INTERVAL, "p", "Adjusted p", "Better"],
            [_comparison(comparison, design) for comparison in results.comparisons],
            3,
        ),
        Table(
            "Agreement between raters",
            ["Criterion", f"Krippendorff's alpha ({'ordinal' if design == 'ratings' else 'nominal'})"],
            [[criterion, NONE if alpha is None else f"{alpha:z.3f}"] for criterion, alpha in results.alpha.items()],
            1,
        ),
    ]
    return [table for table in made if table.rows]


def _score_table(scores: list[Score], design: Design) -> Table:
    rated = design == "ratings"
    return Table(
        "Mean ratings, from 1 to 5" if rated else "Win rates, with a tie as half a win",
        ["Criterion", "System", "Mean" if rated else "Win rate", INTERVAL, "Ratings", "Items", "Raters"],
        [
            [s.criterion, s.system, *_figures(s.mean, s.low, s.high, design), *_numbers(s.ratings, s.items, s.raters)]
            for s in scores
        ],
        2,
    )


def _keep_tables(report: Report) -> list[Table]:
    def row(score: Score) -> list[str]:
        kept, figures = f"{score.counts[0]:,} of {score.ratings:,}", _figures(score.mean, score.low, score.high, "keep")
        return [score.system, kept, *figures, *_numbers(score.items, score.raters)]

    scores, columns = report.results.scores, ["System", "Kept", "Keep rate", INTERVAL, "Items", "Raters"]
    grouped = [[group, *row(score)] for group, own in report.groups.items() for score in own]
    return [
        Table("Keep rates: how often a rater would keep the text as it is", columns, [row(s) for s in scores], 1),
        Table("Keep rates by group", ["Group", *columns], grouped, 2),
        Table(
            "Why texts were not kept: the number of answers with each main reason",
            ["System", *(reason.capitalize() for reason in REASONS.values())],
            [[score.system, *_numbers(*reasons_of(score).values())] for score in scores],
            1,
        ),
    ]


def _numbers(*counts: int) -> list[str]:
    return [f"{count:,}" for count in counts]


def _comparison(each: Comparison, design: Design) -> list[str]:
    shares = [f"{count / sum(each.counts):.1%}" for count in each.counts] if each.counts else []
    better = each.system if each.estimate > (EVEN if design == "preference" else 0) else each.versus
    verdict = better if each.significant else NONE if each.p is None else "not significant"
    figures = _figures(each.estimate, each.low, each.high, design)
    return [
        each.criterion,
        each.system,
        each.versus,
        *shares,
        *figures,
        *map(p_value, (each.p, each.adjusted_p)),
        verdict,
    ]


def _figures(value: float, low: float | None, high: float | None, design: Design) -> list[str]:
    form = "z.2f" if design == "ratings" else "z.1%"
    return [f"{value:{form}}", NONE if low is None else f"{low:{form}} to {high:{form}}"]


def p_value(p: float | None) -> str:
    return NONE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"
