"""`inkfill attributes`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import common
from app.cli.common import AsJson, one_line, print_json
from core.texts import read_rows

commands = typer.Typer(help="See what fills can be steered towards, and score texts.")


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
    name: Annotated[str, typer.Argument(metavar="NAME", help="An attribute, such as sentiment.")],
    file: Annotated[Path, typer.Option(help="A text a line, or .jsonl, .csv or .tsv with `text`; gzipped or not.")],
    as_json: AsJson = False,
) -> None:
    """Print the likeliest label of each text in a file."""
    texts = [row.text for row in read_rows(file)]
    for text, probabilities in zip(texts, common.open_engine().score(name, texts), strict=True):
        label = max(probabilities, key=probabilities.__getitem__)
        if as_json:
            print_json({"label": label, "probabilities": probabilities})
        else:
            print(f"{one_line(label)}\t{probabilities[label]:.2f}\t{one_line(text, 80)}")
