"""The `inkfill attributes` commands that review edits, retrain on them, and go back."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import common
from app.cli.attributes_common import Name, open_workshop, print_table, reporting_task, say
from app.cli.common import AsJson, one_line, print_json

if TYPE_CHECKING:
    from core.workshop.usage import Rate

commands = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID", help="As `attributes review` shows it, such as 12.1.")]


@commands.command()
def review(name: Name, as_json: AsJson = False) -> None:
    """List the sentences to retrain on. Each says why it counts or does not."""
    lessons = open_workshop().lessons(name)
    if as_json:
        print_json([asdict(lesson) for lesson in lessons])
        return
    for lesson in lessons:
        verdict = f"Counts as {lesson.label}" if lesson.label else "Does not count"
        print(f"{lesson.id:<9} {one_line(lesson.text, 200)}")
        print(f"{'':<9} {one_line(f'{verdict} (asked: {lesson.asked}). {lesson.reason}')}")
    counting = sum(bool(lesson.label) for lesson in lessons)
    say(f"Counting: {counting:,} of {len(lessons):,}." if lessons else f"No accepted edit has asked for {name} yet.")


@commands.command()
def relabel(name: Name, id: Id, label: Annotated[str, typer.Argument(metavar="LABEL")]) -> None:
    """Make a sentence count for retraining, with this label."""
    open_workshop().relabel(name, id, label)
    say(f"{id} now counts as {label}.")


@commands.command()
def exclude(name: Name, id: Id) -> None:
    """Keep a sentence out of retraining."""
    open_workshop().exclude(name, id)
    say(f"{id} is excluded.")


@commands.command()
def reset(name: Name, id: Id) -> None:
    """Take back a relabel or an exclude."""
    open_workshop().reset(name, id)
    say(f"The rules decide again whether {id} counts.")


@commands.command()
def retrain(name: Name, as_json: AsJson = False) -> None:
    """Learn from writers' choices. The new version goes live only if it is no worse; a refusal is not a failure."""
    workshop = open_workshop()
    result = workshop.retrain(name, reporting_task())
    if as_json:
        print_json(asdict(result))
        return
    if result.accepted:
        learnt = workshop.describe(name).lessons
        print(one_line(f"Version {result.version} of {name} is live, with {learnt:,} examples learnt."))
    else:
        print(one_line(f"Retraining was refused, and version {result.version} of {name} stays live."))
    print(result.reason)
    changes = {"Original examples": result.old, "New examples": result.new, "New choices": result.choices}
    rows = [[of, f"{c.examples:,}", f"{c.before:.1%}", f"{c.after:.1%}"] for of, c in changes.items() if c]
    if rows:
        print_table([["Held-out accuracy", "Examples", "Before", "After"], *rows])


@commands.command()
def choices(as_json: AsJson = False) -> None:
    """Show how often writers took, edited or passed over suggestions on the page."""
    from core.workshop.usage import usage

    report = usage(common.open_store().choices.tallies())
    if as_json:
        print_json(asdict(report))
        return
    print(f"Choices: {report.choices:,}. Dismissals: {report.dismissals:,}. Writers: {report.writers:,}.")
    for finding in report.findings:
        print(one_line(finding))
    for title, rows in report.tables.items():
        if rows:
            print()
            head = [
                title.capitalize(),
                "Choices",
                "Taken",
                "Edited",
                "Passed over",
                "First taken" if rows[0].first else "",
            ]
            rates = [(row, (row.taken, row.edited, row.passed, row.first)) for row in rows]
            print_table([head, *([row.name, f"{row.choices:,}", *map(_with_interval, own)] for row, own in rates)])


def _with_interval(rate: "Rate | None") -> str:
    return f"{rate.share:.0%} ({100 * rate.low:.0f}-{100 * rate.high:.0f})" if rate else ""


@commands.command()
def versions(name: Name, as_json: AsJson = False) -> None:
    """List the versions, newest first."""
    kept = open_workshop().versions(name)
    if as_json:
        print_json([asdict(each) | {"created_at": each.created_at.isoformat(timespec="seconds")} for each in kept])
        return
    for each in kept:
        print(f"{each.version:>4}  {each.created_at.astimezone():%Y-%m-%d %H:%M}  {each.origin}{'  live' * each.live}")


@commands.command()
def rollback(
    name: Name,
    to: Annotated[int | None, typer.Option(metavar="N", help="Any version, earlier or later.")] = None,
    as_json: AsJson = False,
) -> None:
    """Go back to the version that the live one replaced. Every version is kept."""
    version = open_workshop().rollback(name, to)
    if as_json:
        print_json({"version": version})
    else:
        print(one_line(f"Version {version} of {name} is live."))
