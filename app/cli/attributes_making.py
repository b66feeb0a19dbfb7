"""`inkfill attributes create`, `discover` and `import`."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from app.cli.attributes_common import open_workshop, print_table, reporting_task, say, show_description
from app.cli.columns import Column, FirstRow, choosing
from app.cli.common import AsJson, one_line, print_json
from core.base.errors import InkfillError
from core.files import examples
from core.files.texts import read_bytes

if TYPE_CHECKING:
    from core.workshop.description import Description
    from core.workshop.topics import Discovery

commands = typer.Typer()

Item = TypeVar("Item")
NewName = Annotated[str, typer.Argument(metavar="NAME", help="What to call the attribute.")]
Replace = Annotated[bool, typer.Option("--replace", help="If you have one of this name, make this its next version.")]


@commands.command()
def create(
    name: NewName,
    file: Annotated[
        list[Path] | None,
        typer.Option(
            help='.csv, .tsv, .xlsx, .jsonl or .json with text and label, or "label: text" lines. Repeatable.'
        ),
    ] = None,
    voice: Annotated[
        bool, typer.Option("--voice", help="The files are pages to sound like: .txt, .md, .docx.")
    ] = False,
    keywords: Annotated[str | None, typer.Option(help='In place of files: a subject, as "storm, sail, tide".')] = None,
    column: Column = None,
    first_row: FirstRow = None,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Make an attribute from examples, a voice or keywords."""
    if bool(file) == (keywords is not None) or (voice and not file):
        raise InkfillError("Give --file with labelled examples, --voice with a --file of pages, or --keywords alone.")
    if not file:
        made = open_workshop().create_from_keywords(
            name, examples.keywords_in(keywords or ""), reporting_task(), replace
        )
    elif voice:
        pages = _read(file, examples.read_pages, column, first_row)
        made = open_workshop().create_voice(name, pages, reporting_task(), replace)
    else:
        rows = _read(file, examples.read_examples, column, first_row)
        made = open_workshop().create(name, rows, reporting_task(), replace)
    _announce(made, as_json)


@commands.command()
def discover(
    name: NewName,
    file: Annotated[list[Path], typer.Option(help="A text a line, a .docx, or a table with `text`. Repeatable.")],
    topics: Annotated[int | None, typer.Option(metavar="N", help="How many. By default the best of 2 to 20.")] = None,
    names: Annotated[
        str | None,
        typer.Option(help='One for each topic, as "sea,farm,,sea". The same name merges; an empty one leaves out.'),
    ] = None,
    column: Column = None,
    first_row: FirstRow = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the topics and make no attribute.")] = False,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Find the topics of unlabelled texts, and make them an attribute."""
    texts = _read(file, examples.read_texts, column, first_row)
    workshop, task = open_workshop(), reporting_task()
    workshop.check_name(name, replace or dry_run)
    found = workshop.discover(texts, topics, task)
    report = {"topics": [asdict(each) for each in found.topics], "trials": [asdict(each) for each in found.trials]}
    if not as_json:
        _show_topics(found)
    if dry_run:
        say("Nothing was saved. To name these topics, run the same command with --names in place of --dry-run.")
    else:
        made = workshop.create_from_topics(name, found, None if names is None else names.split(","), task, replace)
        report |= asdict(made)
        if not as_json:
            print()
            _announce(made, as_json=False)
        if names is None:
            say("To rename the topics, run the same command with --replace and --names.")
    if as_json:
        print_json(report)


@commands.command("import")
def import_file(
    file: Annotated[Path, typer.Option(help="A file that `attributes export` wrote.")],
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="By default the name in the file.")] = None,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Add an exported attribute."""
    data = read_bytes(file)
    _announce(open_workshop().import_file(data, name, replace), as_json)


def _read(files: list[Path], read: Callable[..., list[Item]], column: Column, first_row: FirstRow) -> list[Item]:
    with choosing(column, first_row) as choice:
        return [item for file in files for item in read(read_bytes(file), str(file), choice)]


def _announce(made: "Description", as_json: bool) -> None:
    show_description(made, as_json)
    say(f"Saved. Steer with it by --attribute {made.name}:{made.labels[0]}")


def _show_topics(found: "Discovery") -> None:
    if len(found.trials) > 1:
        print("The number of topics is the one with the highest diversity x (1 + coherence)")
    rows = [
        [each.topics, f"{each.coherence:.3f}", f"{each.diversity:.3f}", "chosen" * (each.topics == len(found.topics))]
        for each in found.trials
    ]
    print_table([["Topics", "Coherence (NPMI)", "Diversity (inverted RBO)", ""], *rows])
    print(f"\n{len(found.topics)} topics in {len(found.texts):,} texts")
    for number, topic in enumerate(found.topics, 1):
        print(f"{number:>4}. " + one_line(f"{topic.name} ({topic.size:,} texts): {', '.join(topic.words)}"))
