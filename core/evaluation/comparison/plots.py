"""The report's figures, as SVG: relevance against fluency, and each sweep. A system has a shape as well as a colour."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from core.evaluation.comparison.estimates import Figure
from core.evaluation.comparison.metrics import METRICS
from core.evaluation.comparison.results import Curve, TrialScore
from core.studies.figures import drawing, short

_SHAPES = "osD^vP*X<>ph"
_COLOURS = ["#4f81bd", "#c9803c", "#4f9d69", "#b8609a", "#8a857a"]
_NAME_CHARACTERS = 44
_AXES = {
    "perplexity": "GPT-2 perplexity (lower is more fluent)",
    "accuracy": "Accuracy (the judge's macro-F1)",
    "relevance": "Own relevance (not independent)",
}


def trade_off(systems: Mapping[str, TrialScore], upward: str, dark: bool) -> bytes:
    shown = {name: score.metrics for name, score in systems.items()}
    with drawing(dark):
        canvas = Canvas((7, 3.8 + 0.1 * len(shown)), layout="constrained")
        axes = canvas.subplots()
        handles = []
        for index, metrics in enumerate(shown.values()):
            x, y = metrics["perplexity"], metrics[upward]
            handles.append(axes.errorbar([x.value], [y.value], _reach([y]), _reach([x]), ls="none", **_look(index))[0])
        _label(axes, _AXES["perplexity"], _AXES.get(upward, METRICS[upward].title))
        return _finish(canvas, handles, list(shown))


def sweep(curves: Sequence[Curve], names: Sequence[str], dark: bool) -> bytes:
    with drawing(dark):
        canvas = Canvas((9, 2.8 + 0.1 * len(curves)), layout="constrained")
        for axes, name in zip(canvas.subplots(1, len(names), squeeze=False)[0], names, strict=True):
            handles = []
            for index, curve in enumerate(curves):
                found = {point.value: point.metrics[name] for point in curve.points if name in point.metrics}
                heights, reach = [each.value for each in found.values()], _reach(list(found.values()))
                handles.append(axes.errorbar(list(found), heights, reach, **_look(index))[0])
            _label(axes, curves[0].parameter, METRICS[name].title)
        return _finish(canvas, handles, [curve.system for curve in curves])


def _reach(figures: Sequence[Figure]) -> list[list[float]]:
    return [
        [0.0 if each.low is None else each.value - each.low for each in figures],
        [0.0 if each.high is None else each.high - each.value for each in figures],
    ]


def _look(index: int) -> dict[str, Any]:
    colour = _COLOURS[index % len(_COLOURS)]
    return {"marker": _SHAPES[index % len(_SHAPES)], "color": colour, "ecolor": f"{colour}80", "elinewidth": 1}


def _label(axes: Axes, across: str, upward: str) -> None:
    axes.set(xlabel=across, ylabel=upward)
    axes.grid(alpha=0.2)


def _finish(canvas: Canvas, handles: list[Any], names: Sequence[str]) -> bytes:
    labels, file = [short(name, _NAME_CHARACTERS) for name in names], io.BytesIO()
    canvas.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    canvas.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
