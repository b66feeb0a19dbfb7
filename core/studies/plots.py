"""A figure with a row for each criterion: the scores with their intervals, and how the answers fell."""

import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from core.base.errors import InkfillError
from core.studies.figures import drawing, short
from core.studies.plan import Design
from core.studies.records import OUTCOMES, REASONS, SCALE
from core.studies.report import Report
from core.studies.results import EVEN, Score
from core.studies.statistics import CONFIDENCE

FORMATS = ("svg", "png", "pdf")

_SHARE_A_LETTER = 0.027  # about the width of one letter of a bar's label
_SHADES = ["#c9803c", "#ebc9a4", "#dddad2", "#b3c9e6", "#6d97cf"]  # worst to best; the bars are also labelled
_MEASURES: dict[Design, str] = {"ratings": "Mean rating", "preference": "Win rate", "keep": "Keep rate"}
_BARS: dict[Design, list[tuple[str, str]]] = {
    "ratings": list(zip(map(str, SCALE), _SHADES, strict=True)),
    "preference": list(zip(OUTCOMES.values(), _SHADES[::-2], strict=True)),
    "keep": [("kept", _SHADES[-1]), *((reason, _SHADES[1 + value % 2]) for value, reason in REASONS.items())],
}


def plot(report: Report, format: str, dark: bool = False) -> bytes:
    if not report.results.scores:
        raise InkfillError(f"There are no ratings to plot. {report.notes[0]}")
    accent = "#9dbdec" if dark else "#2d4f7c"
    groups = [[s for s in report.results.scores if s.criterion == criterion] for criterion in report.results.alpha]
    heights = [0.9 + 0.3 * len(scores) for scores in groups]
    design, file = report.study.plan.design, io.BytesIO()
    with drawing(dark):
        figure = Figure((9, sum(heights)), layout="constrained")
        gaps = {"hspace": 0.08, "wspace": 0.05}
        rows = figure.subplots(len(groups), 2, sharey="row", squeeze=False, height_ratios=heights, gridspec_kw=gaps)
        for (left, right), scores in zip(rows, groups, strict=True):
            _intervals(left, scores, design, accent)
            _answers(right, scores, design)
        figure.savefig(file, format=format, dpi=200)
    return file.getvalue()


def _intervals(axes: Axes, scores: Sequence[Score], design: Design, colour: str) -> None:
    for row, score in enumerate(scores):
        if score.low is not None and score.high is not None:
            axes.plot([score.low, score.high], [row, row], color=colour, clip_on=False)
        axes.plot(score.mean, row, "o", color=colour, clip_on=False)
    axes.set_yticks(range(len(scores)), [short(score.system) for score in scores])
    axes.set_ylim(len(scores) - 0.5, -0.5)
    axes.set_title(short(scores[0].criterion).capitalize(), loc="left", fontweight="bold")
    axes.set_xlabel(f"{_MEASURES[design]}, with its {CONFIDENCE:.0%} interval")
    axes.grid(axis="x", alpha=0.25)
    if design == "ratings":
        axes.set(xlim=(SCALE[0], SCALE[-1]), xticks=SCALE)
    else:
        axes.set_xlim(0, 1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    if design == "preference":
        axes.axvline(EVEN, color="grey", linestyle=":")


def _answers(axes: Axes, scores: Sequence[Score], design: Design) -> None:
    for index, (label, shade) in enumerate(_BARS[design]):
        shares = [score.counts[index] / score.ratings for score in scores]
        starts = [sum(score.counts[:index]) / score.ratings for score in scores]
        bars = axes.barh(range(len(scores)), shares, 0.7, left=starts, color=shade, edgecolor=axes.get_facecolor())
        names = [label if share >= _SHARE_A_LETTER * (len(label) + 1) else "" for share in shares]
        axes.bar_label(bars, names, label_type="center", color="#24221e")
    axes.set(xlim=(0, 1), xlabel="Share of answers")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
