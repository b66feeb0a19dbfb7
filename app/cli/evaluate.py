"""`inkfill evaluate`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from app.cli import common
from app.cli.columns import Column, FirstRow, choosing
from app.cli.common import print_table
from core.base.schema import validate
from core.evaluation.comparison.plan import ComparisonPlan

_DEFAULTS = {name: field.default for name, field in ComparisonPlan.model_fields.items()}
_FILLS_A_LINE = 10


def evaluate(
    data: Annotated[Path, typer.Option(help="Texts: a line each, or a table with `text` and optionally `label`.")],
    systems: Annotated[list[str], typer.Option(help="With commas between: MODEL[:METHOD][@SETTING=VALUE]...")],
    out: Annotated[Path, typer.Option(help="The folder to write. Give it again to resume a run, or to extend it.")],
    task: Annotated[
        str, typer.Option(help="What to take out: words, blanks=N, anchors, sentence or keywords.")
    ] = _DEFAULTS["task"],
    attribute: Annotated[str | None, typer.Option(help="A name. Each text is steered to its own label.")] = None,
    limit: Annotated[int, typer.Option(help="How many random texts to use.")] = _DEFAULTS["limit"],
    mask_rate: Annotated[
        float | None, typer.Option(help=f"The share of words to mask. Default: {_DEFAULTS['mask_rate']}.")
    ] = None,
    sentences: Annotated[int | None, typer.Option(help="Cut each text to this many sentences.")] = None,
    judge_data: Annotated[
        Path | None, typer.Option(help="Texts for the judge. Default: the data's other rows.")
    ] = None,
    ablations: Annotated[
        bool,
        typer.Option("--ablations", help="Add each system without its discriminator, and without KL and threshold."),
    ] = False,
    sweep: Annotated[
        list[str] | None, typer.Option(help="lambda, delta or mask-rate; or NAME=VALUE,VALUE. Repeat it.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides the texts, masks and fills.")] = _DEFAULTS["seed"],
    column: Column = None,
    first_row: FirstRow = None,
) -> None:
    """Compare systems on the same masked texts: perplexity, BLEU, diversity, accuracy and time, with a report."""
    from core.evaluation.comparison.design import Design

    asked = {
        "data": data,
        "systems": [each for listed in systems for each in listed.split(",") if each.strip()],
        "task": task,
        "attribute": attribute,
        "limit": limit,
        "mask_rate": mask_rate,
        "sentences": sentences,
        "judge_data": judge_data,
        "ablations": ablations,
        "sweeps": sweep,
        "seed": seed,
    }
    plan = validate(ComparisonPlan, {name: value for name, value in asked.items() if value is not None})
    design = Design(plan)

    from core.evaluation.comparison import folder, run, tables

    console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
    with (
        choosing(column, first_row) as choice,
        Progress(console=console, disable=not console.is_terminal, transient=True) as bar,
    ):
        plan.columns = choice
        filling = bar.add_task("Filling", visible=False)

        def tell(doing: str, done: int, total: int) -> None:
            bar.update(filling, completed=done, total=total, visible=bool(total))
            if not total:
                console.print(common.one_line(doing))
            elif not console.is_terminal and (done % _FILLS_A_LINE == 0 or done == total):
                console.print(f"{doing}: {done:,} of {total:,}")

        results = run.evaluate(plan, design, out, common.open_engine(), common.read_settings().threads, tell)
    shown = tables.systems_tables(results, intervals=False)
    if results.positions and len(shown) > 1:
        shown.append(tables.position_table(results, "bleu", intervals=False))
    for table in shown:
        if len(shown) > 1:
            print(table.title)
        print_table([table.columns, *table.rows], table.names)
        print()
    where = f"Intervals, tests and outputs are in {out / folder.REPORT}, and the figures in {out / folder.RESULTS}."
    print(*map(common.one_line, [*tables.judge_lines(results), *results.notes, where]), sep="\n")
