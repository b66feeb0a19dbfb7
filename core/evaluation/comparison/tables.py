"""Results as text. The report and the command line show the same tables."""

from collections.abc import Iterable, Mapping, Sequence

from core.evaluation.comparison.design import TEMPLATE
from core.evaluation.comparison.estimates import Figure, MetricComparison
from core.evaluation.comparison.metrics import METRICS
from core.evaluation.comparison.results import ComparisonResults, Curve, TrialScore
from core.evaluation.comparison.tasks import ANCHORS, BLANKS, KEPT_WORDS, KEYWORDS, SENTENCE, WORDS, parse_task
from core.studies.display import INTERVAL, NONE, Table, p_value
from core.studies.systems import HUMAN


def measured(results: ComparisonResults, scores: Iterable[TrialScore]) -> list[str]:
    """The metrics that suit the task, of those that these scores have."""
    present, kind = {name for score in scores for name in score.metrics}, parse_task(results.settings["task"]).kind
    return [name for name, metric in METRICS.items() if name in present and kind in metric.shown]


def by_parameter(results: ComparisonResults) -> dict[str, list[Curve]]:
    return {each.parameter: [c for c in results.sweeps if c.parameter == each.parameter] for each in results.sweeps}


def systems_tables(results: ComparisonResults, intervals: bool) -> list[Table]:
    """Likeness to the truth has a table to itself, so that neither is too wide to read."""
    names, systems = measured(results, results.systems.values()), results.systems.items()
    likeness = [name for name in names if METRICS[name].reads == "truth"]
    rest = [name for name in names if name not in likeness]
    rows = [([system], score) for system, score in systems if system != str(TEMPLATE)]
    main = _table("Systems", ["System"], rows, rest, intervals)
    if not likeness:
        return [main]
    title = f"Likeness to the true {'sentence' if results.positions else 'text'}"
    cells = [[system, *_figures(score.metrics, likeness, intervals)] for system, score in systems if system != HUMAN]
    return [Table(title, ["System", *(METRICS[name].title for name in likeness)], cells, 1), main]


def position_table(results: ComparisonResults, name: str, intervals: bool) -> Table:
    systems = [system for system, metrics in results.positions[0].systems.items() if name in metrics]
    rows = [
        [
            str(each.position),
            f"{each.texts:,}",
            *(_figure(each.systems[system][name], METRICS[name].digits, intervals) for system in systems),
        ]
        for each in results.positions
    ]
    return Table(f"{METRICS[name].title} by the missing sentence's position", ["Position", "Texts", *systems], rows, 1)


def sweep_table(results: ComparisonResults, curves: Sequence[Curve]) -> Table:
    rows = [([curve.system, f"{point.value:g}"], point) for curve in curves for point in curve.points]
    names = measured(results, (point for _, point in rows))
    return _table(f"Sweep of {curves[0].parameter}", ["System", curves[0].parameter], rows, names, True)


def tests_table(results: ComparisonResults) -> Table:
    columns = ["Metric", "System", "Versus", "Change", INTERVAL, "p", "Adjusted p", "Significant"]
    return Table("Tests between systems", columns, [_test(each) for each in results.comparisons], 3)


def task_line(results: ComparisonResults) -> str:
    task = parse_task(results.settings["task"])
    rate = f"Mask rate: {100 * results.settings['mask_rate']:g}%" if task.has_rate else ""
    whole = "BLEU and METEOR are of the whole text, and the template is the draft with its blanks left open."
    return {
        WORDS: f"{rate}.",
        BLANKS: f"{rate}, in {task.blanks} blank{'s' * (task.blanks > 1)} a text. {whole}",
        ANCHORS: f"Each is a clause with {KEPT_WORDS} words kept. {whole}",
        SENTENCE: "Each lacks one sentence.",
        KEYWORDS: f"Each lacks one sentence, of which up to {KEPT_WORDS} words are given as keywords.",
    }[task.kind]


def judge_lines(results: ComparisonResults) -> list[str]:
    lines = []
    if judge := results.judge:
        lines.append(
            f"Accuracy is macro-F1 by a judge on {judge.encoder}, fitted on {judge.fitted_on:,} other texts. On "
            f"{judge.scored_on:,} real texts that it had not seen, the judge itself scores {judge.accuracy.value:.3f}."
        )
    elif results.settings["attribute"] or results.settings["task"] == WORDS:
        lines.append(f"There is no accuracy. {results.no_accuracy}")
    if judge := results.adversary:
        lines.append(
            f"AdverSuc is the share of sentences that a judge on {judge.encoder} takes for the text's own. It was "
            f"fitted on {judge.fitted_on:,} other texts, and on {judge.scored_on:,} more it tells a true sentence from "
            f"another text's {judge.accuracy.value:.0%} of the time."
        )
    return lines


def _table(
    title: str, heads: list[str], rows: Sequence[tuple[list[str], TrialScore]], names: Sequence[str], intervals: bool
) -> Table:
    cells = [
        [
            *leading,
            *_figures(score.metrics, names, intervals),
            NONE if score.masked is None else f"{score.masked:.1%}",
            f"{score.failed:,}",
        ]
        for leading, score in rows
    ]
    return Table(title, [*heads, *(METRICS[name].title for name in names), "Masked", "Failed"], cells, len(heads))


def _figures(metrics: Mapping[str, Figure], names: Sequence[str], intervals: bool) -> list[str]:
    return [_figure(metrics.get(name), METRICS[name].digits, intervals) for name in names]


def _figure(figure: Figure | None, digits: int, interval: bool) -> str:
    """An interval goes on a second line."""
    if figure is None:
        return NONE
    below = f"\n{figure.low:.{digits}f} to {figure.high:.{digits}f}" if interval and figure.low is not None else ""
    return f"{figure.value:.{digits}f}{below}"


def _test(each: MetricComparison) -> list[str]:
    def shown(value: float) -> str:
        return f"{value - 1:+.1%}" if each.kind == "ratio" else f"{value:+.{METRICS[each.metric].digits}f}"

    interval = NONE if each.low is None or each.high is None else f"{shown(each.low)} to {shown(each.high)}"
    verdict = NONE if each.p is None else "yes" if each.significant else "no"
    figures = [shown(each.estimate), interval, p_value(each.p), p_value(each.adjusted_p), verdict]
    return [METRICS[each.metric].title, each.system, each.versus, *figures]
