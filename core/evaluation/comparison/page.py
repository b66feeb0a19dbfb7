"""report.html: one file with no script, which asks the network for nothing. Every piece of text is escaped."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from html import escape
from importlib.resources import files
from string import Template

from core.evaluation.comparison import plots, tables
from core.evaluation.comparison.design import Trial
from core.evaluation.comparison.folder import OUTPUTS, SystemOutput
from core.evaluation.comparison.items import Item
from core.evaluation.comparison.metrics import METRICS, Scored
from core.evaluation.comparison.results import ComparisonResults
from core.studies.display import INTERVAL, Table
from core.studies.statistics import FALSE_DISCOVERY_RATE
from core.text.draft import find_blanks

_SHOWN_TEXTS = 200
_UPWARD = {"accuracy": "Relevance", "relevance": "Relevance", "dist_2": "Diversity", "bleu": "BLEU"}
"""The first of these that a run shows is plotted against fluency."""
_OWN = " Own relevance is by the discriminator that steers, so it flatters steered systems."


def page(
    results: ComparisonResults,
    title: str,
    items: Sequence[Item],
    outputs: Mapping[Trial, Sequence[SystemOutput]],
    scored: Mapping[Trial, Mapping[int, Scored]],
) -> str:
    settings, measured = results.settings, tables.measured(results, results.systems.values())
    upward = next((name for name in _UPWARD if name in measured), None)
    aim = f", each with its own {settings['attribute']} as the target" if settings["attribute"] else ""
    legend = " ".join([f"Under each figure is its {INTERVAL}.", *tables.judge_lines(results)])
    parts = [
        _tag("p", f"Texts compared: {results.compared:,}{aim}. {tables.task_line(results)}"),
        f"<ul class='notes'>{''.join(_tag('li', note) for note in results.notes)}</ul>" if results.notes else "",
        *map(_table, tables.systems_tables(results, intervals=True)),
        _tag("p", legend + _OWN * ("relevance" in measured)),
    ]
    if results.positions:
        parts += [_table(tables.position_table(results, n, True)) for n in ("bleu", "bleu_2") if n in measured]
    plotted = {name: score for name, score in results.systems.items() if {upward, "perplexity"} <= set(score.metrics)}
    if upward and plotted:
        heading = f"{_UPWARD[upward]} against fluency"
        parts += [_tag("h2", heading), _picture(partial(plots.trade_off, plotted, upward), heading)]
    if results.comparisons:
        method = "Two-sided t-tests, paired by text, and adjusted together by Benjamini-Hochberg"
        parts += [
            _table(tables.tests_table(results)),
            _tag("p", f"{method} at a false discovery rate of {FALSE_DISCOVERY_RATE}."),
        ]
    for parameter, curves in tables.by_parameter(results).items():
        parts.append(_table(tables.sweep_table(results, curves)))
        if upward:
            names = ["perplexity", "dist_1" if "dist_1" in measured else "length", upward]
            about = f"{', '.join(METRICS[name].title for name in names)} against {parameter}"
            parts.append(_picture(partial(plots.sweep, curves, names), about))
    shown = items[:_SHOWN_TEXTS]
    parts += [
        _tag("h2", "Outputs"),
        _tag("p", f"Fills are marked. Here are {len(shown):,} of {len(items):,} texts; {OUTPUTS} has every output."),
        *(
            _item(item, [(each[index], scored[trial].get(item.number)) for trial, each in outputs.items()])
            for index, item in enumerate(shown)
        ),
        _tag("h2", "How it was run"),
        _facts({"hardware": results.hardware, **settings, **results.versions}),
    ]
    template = Template((files("assets") / "web" / "evaluation.html").read_text(encoding="utf-8"))
    return template.substitute(title=escape(title), body="\n".join(parts))


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text)}</{name}>"


def _table(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        names = "".join(_tag(tag, cell, " class='name'") for cell in cells[: table.names])
        figures = (cell.partition("\n") for cell in cells[table.names :])
        return f"<tr>{names}{''.join(f'<{tag}>{escape(top)}{_small(under)}</{tag}>' for top, _, under in figures)}</tr>"

    body = "\n".join(row(cells, "td") for cells in table.rows)
    return (
        f"{_tag('h2', table.title)}<div class='wide' tabindex='0' role='region' aria-label='{escape(table.title)}'>"
        f"<table><thead>{row(table.columns, 'th')}</thead><tbody>{body}</tbody></table></div>"
    )


def _small(text: str) -> str:
    return _tag("small", text) if text else ""


def _picture(draw: Callable[[bool], bytes], about: str) -> str:
    light, dark = (f"data:image/svg+xml;base64,{b64encode(draw(dark)).decode()}" for dark in (False, True))
    return (
        f"<picture><source media='(prefers-color-scheme: dark)' srcset='{dark}'>"
        f"<img alt='{escape(about)}. The table above has the figures.' src='{light}'></picture>"
    )


def _item(item: Item, outputs: Sequence[tuple[SystemOutput, Scored | None]]) -> str:
    rows = []
    for output, scored in outputs:
        judged = _small(f"judged {scored.judged}") if scored and scored.judged else ""
        if scored and scored.fooled is not None:
            judged += _small("taken as true" if scored.fooled else "taken as swapped in")
        text = _marked(output) if scored else _tag("em", f"Failed: {output.error}")
        rows.append(f"<dt>{escape(output.system)}{judged}</dt><dd class='text'>{text}</dd>")
    target = f", target {item.target}" if item.target else ""
    keywords = " and ".join(f"“{word}”" for blank in find_blanks(outputs[0][0].draft) for word in blank.keywords)
    heading = _tag("h3", f"Text {item.number:,}{target}{keywords and f', given {keywords}'}")
    return f"{heading}<dl>{''.join(rows)}</dl>"


def _marked(output: SystemOutput) -> str:
    pieces, done = [], 0
    for blank, fill in zip(find_blanks(output.draft), output.fills, strict=True):
        pieces += [escape(output.draft[done : blank.start]), _tag("mark", fill)]
        done = blank.end
    return "".join([*pieces, escape(output.draft[done:])])


def _facts(facts: Mapping[str, object]) -> str:
    def shown(value: object) -> str:
        if isinstance(value, Mapping):
            return _facts(value)
        return escape(", ".join(map(str, value)) if isinstance(value, list) else str(value))

    rows = (f"{_tag('dt', name)}<dd>{shown(value)}</dd>" for name, value in facts.items() if value or value == 0)
    return f"<dl>{''.join(rows)}</dl>"
