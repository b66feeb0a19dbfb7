"""`inkfill train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from app.cli.columns import Column, FirstRow, choosing
from core.base.schema import validate
from core.training.plan import FULL_LEARNING_RATE, LORA_LEARNING_RATE, TrainingPlan

if TYPE_CHECKING:
    from core.training.loop import History

_DEFAULTS = {name: field.default for name, field in TrainingPlan.model_fields.items()}
_STEPS_A_LINE = 10


def train(
    data: Annotated[list[Path], typer.Option(help="Text files: .txt, .md, .docx, or .jsonl or .csv with `text`.")],
    out: Annotated[Path, typer.Option(help="The folder to write. The same command resumes a run that was killed.")],
    more_data: Annotated[list[Path] | None, typer.Argument(metavar="[MORE DATA]...", show_default=False)] = None,
    model: Annotated[str, typer.Option(help="A family such as t5, or a model to go on from.")] = _DEFAULTS["model"],
    share: Annotated[list[float] | None, typer.Option(help="How often each file is drawn from, in order.")] = None,
    valid: Annotated[list[Path] | None, typer.Option(help="Held-out files. By default, a tenth of the data.")] = None,
    masking: Annotated[
        list[str] | None, typer.Option(help="word, ngram, sentence, paragraph or anchors. Default: the first four.")
    ] = None,
    mask_rate: Annotated[float, typer.Option(help="The share of a passage to mask.")] = _DEFAULTS["mask_rate"],
    max_mask_rate: Annotated[float | None, typer.Option(help="Vary the share, from --mask-rate up to this.")] = None,
    max_spans: Annotated[int, typer.Option(help="The most spans masked in a passage.")] = _DEFAULTS["max_spans"],
    full: Annotated[bool, typer.Option("--full", help="Fine-tune the whole decoder, not a LoRA adapter.")] = False,
    tokens: Annotated[int, typer.Option(help="The most tokens to train on, input plus target.")] = _DEFAULTS["tokens"],
    learning_rate: Annotated[
        float | None, typer.Option(help=f"By default {LORA_LEARNING_RATE:g}, or {FULL_LEARNING_RATE:g} with --full.")
    ] = None,
    validations: Annotated[int, typer.Option(help="How many times to validate.")] = _DEFAULTS["validations"],
    validation_examples: Annotated[int, typer.Option(help="Examples in each.")] = _DEFAULTS["validation_examples"],
    patience: Annotated[int, typer.Option(help="Stop after this many without a gain.")] = _DEFAULTS["patience"],
    seed: int = _DEFAULTS["seed"],
    column: Column = None,
    first_row: FirstRow = None,
) -> None:
    """Train an infilling model on your own texts. Then use it with --model FOLDER."""
    asked = {
        "model": model,
        "data": [*data, *(more_data or [])],
        "share": share,
        "valid": valid,
        "masking": masking,
        "mask_rate": mask_rate,
        "max_mask_rate": max_mask_rate,
        "max_spans": max_spans,
        "full": full,
        "tokens": tokens,
        "learning_rate": learning_rate,
        "validations": validations,
        "validation_examples": validation_examples,
        "patience": patience,
        "seed": seed,
    }
    plan = validate(TrainingPlan, {name: value for name, value in asked.items() if value is not None})

    from core.training.run import run

    console = Console(stderr=True, highlight=False)
    with (
        choosing(column, first_row) as choice,
        Progress(console=console, disable=not console.is_terminal, transient=True) as bar,
    ):
        plan.columns = choice
        task = bar.add_task("Starting", total=plan.tokens)

        def report(history: "History") -> None:
            line = f"Step {history.step}, {history.tokens:,} tokens, held out {history.validation[-1][1]:.3f} bits"
            line += "".join(f", {name} {each[-1]:.3f}" for name, each in history.figures.items())
            bar.update(task, completed=history.tokens, description=line)
            if not console.is_terminal and history.step % _STEPS_A_LINE == 0:
                console.print(line, soft_wrap=True)

        history = run(plan, out, report)
    if history:
        before, after = history.validation[0][1], history.validation[history.best][1]
        print(f"Bits per character on held-out text: {before:.3f} before, {after:.3f} after. The model is in {out}.")
        if history.best == 0:
            print("Training did not help, so that model is the one it began with. Try more text.")
