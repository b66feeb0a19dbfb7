"""`inkfill attributes`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli import attributes_making, attributes_retraining, common
from app.cli.attributes_common import Name, open_workshop, say, show_description
from app.cli.columns import Column, FirstRow, choosing
from app.cli.common import AsJson, one_line, print_json
from core.base.errors import InkfillError
from core.files.texts import read_rows

commands = typer.Typer(help="See, create and retrain what fills can be steered towards, and score texts.")


@commands.command("list")
def list_attributes(as_json: AsJson = False) -> None:
    """List the attributes and their labels."""
    from core.attributes.library import Library

    attributes = Library(common.open_store()).list()
    if as_json:
        print_json([{"name": each.name, "labels": each.labels, "version": each.version} for each in attributes])
        return
    for each in attributes:
        print(one_line(f"{each.name} (version {each.version}): {', '.join(each.labels)}"))


@commands.command()
def score(
    name: Name,
    file: Annotated[Path, typer.Option(help="A text a line, or .jsonl, .csv, .tsv or .xlsx with `text`.")],
    column: Column = None,
    first_row: FirstRow = None,
    as_json: AsJson = False,
) -> None:
    """Print the likeliest label of each text in a file."""
    with choosing(column, first_row) as choice:
        texts = [row.text for row in read_rows(file, choice)]
    for text, probabilities in zip(texts, common.open_engine().score(name, texts), strict=True):
        label = max(probabilities, key=probabilities.__getitem__)
        if as_json:
            print_json({"label": label, "probabilities": probabilities})
        else:
            print(f"{one_line(label)}\t{probabilities[label]:.2f}\t{one_line(text, 80)}")


@commands.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Show the accuracy, confusion matrix and telling words."""
    show_description(open_workshop().describe(name), as_json)


@commands.command()
def export(name: Name, file: Annotated[Path, typer.Argument(metavar="FILE", help="Such as mood.safetensors.")]) -> None:
    """Write the live version to one file. An attribute of your own holds its example texts."""
    data = open_workshop().export(name)
    try:
        # An export that fails leaves an earlier file of that name as it was.
        with TemporaryDirectory(dir=file.parent) as folder:
            Path(folder, "partial").write_bytes(data)
            Path(folder, "partial").replace(file)
    except OSError as error:
        raise InkfillError(f"Could not write {file}: {error.strerror}.") from None
    say(f"Wrote {name} to {file}.")


@commands.command()
def delete(name: Name) -> None:
    """Delete an attribute of your own for good, with all its versions. Edits and your verdicts on them stay."""
    open_workshop().delete(name)
    say(f"Deleted {name}.")


commands.add_typer(attributes_making.commands)
commands.add_typer(attributes_retraining.commands)
