"""`inkfill study`. Only `create --system` loads a model."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer

from app.cli import common
from app.cli.columns import Column, FirstRow, choosing
from app.cli.common import AsJson, one_line, open_store, print_json
from core.base.errors import InkfillError
from core.base.schema import DEFAULT_FLUENCY, DEFAULT_RELEVANCE
from core.studies.naming import checked
from core.studies.plan import Design, Plan

commands = typer.Typer(help="Run blind rating studies, and report on them.")

_USUAL = Plan()
_FORMATS: dict[str, Literal["csv", "jsonl"]] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}

Name = Annotated[str, typer.Argument(metavar="NAME")]
Target = Annotated[int | None, typer.Option(help=f"Raters for each text or pair; at first {_USUAL.target}.")]
Cap = Annotated[int | None, typer.Option(help=f"The most texts or pairs for one rater; at first {_USUAL.cap}.")]
Hold = Annotated[
    float | None, typer.Option(help=f"When an unanswered text goes to another rater; at first {_USUAL.hold_minutes:g}.")
]
Pace = Annotated[
    float | None, typer.Option(help=f"Flag raters whose median time is less; at first {_USUAL.min_seconds:g}.")
]
Code = Annotated[
    str | None, typer.Option(help="The completion code, or Prolific's URL with it; at first a random one.")
]
ScreenOutCode = Annotated[str | None, typer.Option(help="The code for those whom a screening question rules out.")]
ReturnCode = Annotated[
    str | None, typer.Option(help="Prolific's code for those who decline, or find the study full or closed.")
]
Title = Annotated[str | None, typer.Option(help="The heading of the rater's page.")]
Wording = Annotated[Path | None, typer.Option(metavar="FILE", help="A text file, in place of the standard wording.")]
Simulated = Annotated[bool, typer.Option("--simulated", help="The raters are programs, so nothing is a result.")]


@commands.command()
def create(
    name: Name,
    file: Annotated[Path, typer.Option(help="Outputs (columns item, system, text); with --system, drafts.")],
    column: Column = None,
    first_row: FirstRow = None,
    design: Annotated[
        Design, typer.Option(help="Ratings from 1 to 5, A/B preference, or the keep rate.")
    ] = _USUAL.design,
    criterion: Annotated[
        list[str] | None, typer.Option(help="fluency, relevance, coherence, informativeness or NAME=QUESTION. Repeat.")
    ] = None,
    pair: Annotated[list[str] | None, typer.Option(help='"SYSTEM vs SYSTEM"; by default every pair. Repeat.')] = None,
    system: Annotated[
        list[str] | None, typer.Option(help="Fill drafts with MODEL, MODEL:METHOD, MODEL:unmodified or human. Repeat.")
    ] = None,
    attribute: Annotated[str | None, typer.Option(metavar="NAME:LABEL", help="For drafts that have none.")] = None,
    relevance: Annotated[float | None, typer.Option(help=f"For drafts; by default {DEFAULT_RELEVANCE}.")] = None,
    fluency: Annotated[float | None, typer.Option(help=f"For drafts; by default {DEFAULT_FLUENCY}.")] = None,
    seed: Annotated[int | None, typer.Option(help="The first draft's; by default a random one.")] = None,
    target: Target = None,
    cap: Cap = None,
    checks: Annotated[int, typer.Option(help="Attention checks for each rater.")] = _USUAL.checks,
    hold_minutes: Hold = None,
    min_seconds: Pace = None,
    screen: Annotated[
        list[str] | None, typer.Option(help='"QUESTION | +ANSWER | ANSWER", where + lets a person take part. Repeat.')
    ] = None,
    code: Code = None,
    screen_out_code: ScreenOutCode = None,
    return_code: ReturnCode = None,
    title: Title = None,
    consent: Wording = None,
    instructions: Wording = None,
    simulated: Simulated = False,
) -> None:
    """Create a study, and print the path of the raters' link."""
    from core.attributes.labels import shown_aim
    from core.attributes.library import Library
    from core.files.texts import read_bytes
    from core.studies.outputs import prepare, read_outputs, warnings
    from core.studies.showing import with_readable_attributes

    chosen = _given(target=target, cap=cap, hold_minutes=hold_minutes, min_seconds=min_seconds, code=code, title=title)
    chosen |= _given(design=design, criteria=criterion, pairs=pair, checks=checks, simulated=simulated)
    chosen |= _given(screening=screen, screen_out_code=screen_out_code, return_code=return_code)
    plan = checked(Plan, chosen | _read_wording(consent=consent, instructions=instructions))
    recipe = _given(systems=system or None, attribute=attribute, relevance=relevance, fluency=fluency, seed=seed)
    if recipe and not system:
        raise InkfillError(f"--{min(recipe)} is for filling drafts. Add --system, or leave it out.")
    store = open_store()
    store.studies.check_free(name)
    if system:
        from core.studies.drafts import Batch, Recipe

        with choosing(column, first_row) as choice:
            batch = Batch(read_bytes(file), str(file), checked(Recipe, recipe), plan, choice)
        engine = common.open_engine()
        for done in batch.run(engine.fill, engine.rewrite):
            if done % 10 == 0 or done == len(batch):
                _say(f"Filled {done:,} of {len(batch):,}.")
        new = prepare(plan, batch.outputs)
    else:
        with choosing(column, first_row) as choice:
            new = prepare(plan, read_outputs(read_bytes(file), str(file), choice))
    study = store.studies.create(name, with_readable_attributes(new, partial(shown_aim, Library(store))))
    _say(f"Created {study.name}: {len(new.units):,} {plan.unit_name}s, judged on {', '.join(new.plan.criteria)}.")
    _say(f"It needs {new.raters_needed:,} or more raters. The completion code is {new.plan.code}.")
    for warning in warnings(new.plan, new.questions, new.outputs):
        _say(warning)
    _say("Run `inkfill serve`, and give raters its address followed by:")
    print(study.path)


@commands.command("list")
def list_studies(as_json: AsJson = False) -> None:
    """List studies, newest first."""
    studies = [each.as_json() for each in open_store().studies.list()]
    if as_json:
        print_json(studies)
    elif studies:
        counted = [study | {"raters": study["counted"]} for study in studies]
        _print_records(counted, ["name", "design", "status", "raters", "answered", "wanted", "path", "code"])
    else:
        _say("No studies yet. Make one with `inkfill study create`.")


@commands.command()
def report(
    name: Name,
    as_json: AsJson = False,
    without_flagged: Annotated[bool, typer.Option("--without-flagged", help="Leave flagged raters out.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw a .svg, .png or .pdf.")] = None,
) -> None:
    """Print a study's progress, results and methods paragraph."""
    from core.studies import display
    from core.studies.report import make_report

    made = make_report(open_store().studies.snapshot(name), without_flagged)
    if plot:
        from core.studies import plots

        if (format := plot.suffix.lower().removeprefix(".")) not in plots.FORMATS:
            raise InkfillError(f"Cannot tell the format of {plot}. End its name in .svg, .png or .pdf.")
        with _replacing(plot) as temporary:
            temporary.write_bytes(plots.plot(made, format))
    if as_json:
        print_json(made.as_json())
        return
    print(f"{made.study.name} ({made.study.status})\n{display.progress_line(made)}")
    for table in display.tables(made):
        print(f"\n{table.title}")
        common.print_table([table.columns, *table.rows], table.names)
    for heading, lines in (("Notes", [f"- {note}" for note in made.notes]), ("Methods", [made.methods])):
        if any(lines):
            print(f"\n{heading}", *map(one_line, lines), sep="\n")


@commands.command()
def export(
    name: Name,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .csv or .jsonl.")],
    table: Annotated[
        Literal["ratings", "outputs", "raters"], typer.Option(help="Only raters has the raters' own ids.")
    ] = "ratings",
) -> None:
    """Write a study's ratings to a file, a row for each, with pseudonyms for raters."""
    from core.studies.exchange import write_table

    if file.suffix.lower() not in _FORMATS:
        raise InkfillError(f"Cannot tell the format of {file}. End its name in .csv or .jsonl.")
    snapshot = open_store().studies.snapshot(name)
    with _replacing(file) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        count = write_table(snapshot, table, stream, _FORMATS[file.suffix.lower()])
    _say(f"Wrote {count:,} {table[:-1] if count == 1 else table} to {file}.")


@commands.command("import")
def import_ratings(
    name: Name,
    file: Annotated[Path, typer.Option(help="With the columns item, system, rater, criterion and rating.")],
    column: Column = None,
    first_row: FirstRow = None,
    replace: Annotated[bool, typer.Option("--replace", help="Let the file correct ratings imported before.")] = False,
    simulated: Simulated = False,
) -> None:
    """Add ratings made elsewhere, creating the study if need be."""
    from core.files.texts import read_bytes
    from core.studies.exchange import read_ratings

    with choosing(column, first_row) as choice:
        ratings = read_ratings(read_bytes(file), str(file), simulated, choice)
    _say(str(open_store().studies.add_ratings(name, ratings, replace)))


@commands.command()
def raters(name: Name, as_json: AsJson = False) -> None:
    """List a study's raters by their own ids, with their flags."""
    from core.studies.raters import conduct

    found = [each.as_json(named=True) for each in conduct(open_store().studies.snapshot(name)).values()]
    if as_json:
        print_json(found)
    elif found:
        _print_records(found, ["id", "rater", "status", "answered", "median_seconds", "flags", "excluded"])
    else:
        _say("No raters yet.")


@commands.command()
def exclude(
    name: Name,
    raters: Annotated[list[str], typer.Argument(metavar="RATER...", help="Ids or pseudonyms.")],
    undo: Annotated[bool, typer.Option("--undo", help="Count them again.")] = False,
) -> None:
    """Leave raters out of the results, and give their texts to others. Their answers stay stored."""
    open_store().studies.exclude(name, raters, not undo)
    _say(f"{'Counting' if undo else 'Excluded'} {', '.join(raters)}.")


@commands.command("set")
def adjust(
    name: Name,
    target: Target = None,
    cap: Cap = None,
    hold_minutes: Hold = None,
    min_seconds: Pace = None,
    code: Code = None,
    screen_out_code: ScreenOutCode = None,
    return_code: ReturnCode = None,
    title: Title = None,
    consent: Wording = None,
    instructions: Wording = None,
) -> None:
    """Change a study's settings. Its wording can change only before raters have read it."""
    changes = _given(target=target, cap=cap, hold_minutes=hold_minutes, min_seconds=min_seconds, code=code, title=title)
    changes |= _given(screen_out_code=screen_out_code, return_code=return_code)
    changes |= _read_wording(consent=consent, instructions=instructions)
    if not changes:
        raise InkfillError("Give something to change, such as --target 5 or --code C1A2B3C4.")
    _say(f"Changed {open_store().studies.adjust(name, changes).name}.")


@commands.command()
def close(name: Name) -> None:
    """Take no more raters. Those under way can answer their text and get the code, or go on when it opens."""
    _say(f"Closed {open_store().studies.set_open(name, False).name}.")


@commands.command("open")
def reopen(name: Name) -> None:
    """Take raters again, and print the path of their link."""
    print(open_store().studies.set_open(name, True).path)


@commands.command()
def offer(name: Name) -> None:
    """Offer retraining the texts that raters agree have their attribute."""
    from core.workshop import agreed

    _say(str(agreed.offer(open_store(), name)))


@commands.command()
def delete(name: Name, yes: Annotated[bool, typer.Option("--yes", help="Even if it has raters.")] = False) -> None:
    """Delete a study and its ratings for good."""
    studies = open_store().studies
    if not yes and (count := len(studies.snapshot(name).ratings)):
        raise InkfillError(f"{name} has ratings ({count:,}). Export them first, and add --yes to delete them for good.")
    studies.delete(name)
    _say(f"Deleted {name}.")


def _given(**options: object) -> dict[str, object]:
    return {key: value for key, value in options.items() if value is not None}


def _read_wording(**files: Path | None) -> dict[str, object]:
    from core.files.tables import decode
    from core.files.texts import read_bytes

    return {key: decode(read_bytes(file), str(file)).replace("\r\n", "\n") for key, file in files.items() if file}


@contextmanager
def _replacing(file: Path) -> Iterator[Path]:
    """Gives a temporary path to write to, which replaces `file` only if the writing succeeds."""
    try:
        with TemporaryDirectory(dir=file.parent) as folder:
            yield Path(folder, "partial")
            Path(folder, "partial").replace(file)
    except OSError as error:
        raise InkfillError(f"Could not write {file}: {error.strerror}.") from None


def _say(line: str) -> None:
    print(one_line(line), file=sys.stderr)


def _print_records(records: Sequence[Mapping[str, object]], columns: list[str]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return (" ".join(value) if isinstance(value, list) else "" if value is None else str(value)) or "-"

    common.print_table([columns, *([cell(record[column]) for column in columns] for record in records)], len(columns))
