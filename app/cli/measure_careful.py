"""The commands of `inkfill measure` for the keep rate and the careful model. They join those of `measure`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from app.cli import common
from app.cli.measure import Data, Limit, commands, print_report, texts_of
from core.base.schema import CAREFUL_MODEL, Goal

__all__ = ["commands"]

Cases = Annotated[Path, typer.Argument(help="JSON Lines, each with `group`, `request` and perhaps `expect`.")]
Answers = Annotated[list[Path], typer.Argument(help="What `answer` printed, a file for each system.")]


def _print_lines(rows: Iterable[object]) -> None:
    for row in rows:
        print(json.dumps(row), flush=True)


@commands.command()
def answer(cases: Cases, model: str = CAREFUL_MODEL) -> None:
    """Print the model's result for each request, as JSON Lines."""
    from core.evaluation import keep_rate
    from core.evaluation.references import read_json_rows

    answers = keep_rate.answer(common.open_engine(), read_json_rows(cases, keep_rate.Case), model)
    _print_lines(each.model_dump(mode="json") for each in answers)


@commands.command()
def blind_sheet(answers: Answers) -> None:
    """Print the systems' candidates mixed, to be labelled."""
    from core.evaluation import keep_rate
    from core.evaluation.references import read_json_rows

    _print_lines(keep_rate.blind_sheet([read_json_rows(path, keep_rate.Answer) for path in answers]))


@commands.command()
def keep_rate(
    answers: Answers, labels: Annotated[Path, typer.Option(help="JSON Lines, each with `id`, `keep` and `on_target`.")]
) -> None:
    """Count each system's keepers."""
    from core.evaluation.keep_rate import Answer, Label, count
    from core.evaluation.references import read_json_rows

    known = {label.id: label for label in read_json_rows(labels, Label)}
    for path in answers:
        print(f"\n{path.name}")
        print_report(count(read_json_rows(path, Answer), known))


@commands.command()
def collect_ranking(cases: Cases, model: str = CAREFUL_MODEL, seed: int = 0) -> None:
    """Print every fill that is drawn for the requests, to be labelled for `fit-ranking`."""
    from core.evaluation.keep_rate import Case
    from core.evaluation.ranking import collect
    from core.evaluation.references import read_json_rows

    _print_lines(collect(common.open_engine(), read_json_rows(cases, Case), model, seed))


@commands.command()
def fit_ranking(labelled: Path, out: Annotated[Path, typer.Option(help="Inkfill reads assets/ranking.json.")]) -> None:
    """Fit the careful model's ranking to labelled fills."""
    from core.evaluation.ranking import Labelled, fit
    from core.evaluation.references import read_json_rows

    weights, report = fit(read_json_rows(labelled, Labelled))
    out.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
    print_report(report)


@commands.command()
def quantisation(data: Data, model: str = CAREFUL_MODEL, limit: Limit = 12) -> None:
    """How far the int8 language model is from the full one."""
    from core.evaluation.careful import measure_quantisation

    print_report(measure_quantisation(common.read_settings(), model, texts_of(data), limit))


@commands.command()
def goal(goal: Goal, data: Path, model: str = CAREFUL_MODEL, limit: Limit = 100) -> None:
    """Rewrite rows that have `text` and `references` to a goal, and score the results."""
    from core.evaluation.careful import measure_goal
    from core.evaluation.references import Referenced, read_json_rows

    print_report(measure_goal(common.open_engine(), model, goal, read_json_rows(data, Referenced), limit))


@commands.command()
def left_alone(data: Data, model: str = CAREFUL_MODEL, limit: Limit = 100) -> None:
    """How many well-edited sentences, of 8 to 30 words, the goal `correct` leaves as they are."""
    from core.evaluation.careful import measure_left_alone
    from core.text.sentences import sentences

    found = [each for text in texts_of(data) for each in sentences(text) if 8 <= len(each.split()) <= 30]
    print_report(measure_left_alone(common.open_engine(), model, found, limit))


@commands.command()
def planted(cases: Cases, data: Data, model: str = CAREFUL_MODEL, words: int = 10_000) -> None:
    """How often a fill uses a fact from far earlier, with the data's prose in between."""
    from core.evaluation.careful import Planted, measure_planted
    from core.evaluation.references import read_json_rows

    print_report(measure_planted(common.open_engine(), model, read_json_rows(cases, Planted), texts_of(data), words))
