"""The list of commands, and the one place where a failure becomes a line on standard error and an exit status."""

import io
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from app.cli import (
    attributes,
    backup,
    bench,
    doctor,
    edits,
    evaluate,
    fill,
    measure,
    measure_careful,
    serve,
    study,
    train,
)
from app.cli.common import one_line, read_settings
from app.process import prepare_process
from core.base.errors import InkfillError

# Help is plain text, since it quotes blanks such as [word], which rich would take for markup.
cli = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
cli.command()(serve.serve)
cli.command()(fill.fill)
cli.command()(fill.rewrite)
cli.add_typer(edits.commands, name="edits")
cli.add_typer(attributes.commands, name="attributes")
cli.add_typer(study.commands, name="study")
cli.command()(backup.backup)
cli.command()(backup.restore)
cli.command()(doctor.doctor)
cli.command()(train.train)
cli.command()(evaluate.evaluate)
cli.command()(bench.bench)
cli.add_typer(measure_careful.commands, name="measure")
cli.command()(measure.fit_sentiment)


@cli.callback(invoke_without_command=True)
def inkfill(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Fill the blanks in a draft, plainly and steered towards an attribute such as sentiment:negative."""
    if version:
        from importlib import metadata

        print(f"Inkfill {metadata.version('inkfill')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
    else:
        prepare_process(read_settings())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a redirected result in the locale's encoding, and Inkfill reads only UTF-8.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    logger, handler = logging.getLogger("inkfill"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        return cli(arguments, prog_name="inkfill", standalone_mode=False, windows_expand_args=False) or 0
    except InkfillError as error:
        message, status = str(error), 1
    except typer.TyperException as error:
        message, status = error.format_message(), error.exit_code
    finally:
        logger.removeHandler(handler)
    print(one_line(message), file=sys.stderr)
    return status
