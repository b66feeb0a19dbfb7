"""What the `inkfill attributes` commands share: the workshop, progress, and the printed form of an attribute."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import common
from app.cli.common import one_line, print_json

if TYPE_CHECKING:
    from core.workshop.description import Description
    from core.workshop.task import Task
    from core.workshop.workshop import Workshop

Name = Annotated[str, typer.Argument(metavar="NAME", help="An attribute, such as sentiment.")]

_SECONDS_BETWEEN_REPORTS = 3


def open_workshop() -> "Workshop":
    from core.attributes.library import Library
    from core.workshop.workshop import Workshop

    store = common.open_store()
    return Workshop.of(store, Library(store), common.open_engine())


def reporting_task() -> "Task":
    """Returns a task that prints its status every few seconds, so quick work prints none."""
    from core.workshop.task import Task

    class Reporting(Task):
        reported = time.monotonic()

        def say(self, status: str, progress: tuple[int, int] | None = None) -> None:
            super().say(status, progress)
            if time.monotonic() - self.reported >= _SECONDS_BETWEEN_REPORTS:
                self.reported = time.monotonic()
                say(status)

    return Reporting()


def say(news: str) -> None:
    print(one_line(news), file=sys.stderr)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Lays out an indented table, with the first column aligned left and the others right."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        print("  ".join(["", first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip())


def list_labels(shown: Mapping[str, str]) -> str:
    """Lists labels by their shown names, each with the form to ask for it by if typing the name would not do."""
    from core.attributes.target import canonical

    return ", ".join(name if canonical(name) == label else f"{name} ({label})" for label, name in shown.items())


def show_description(described: "Description", as_json: bool) -> None:
    if as_json:
        print_json(asdict(described))
        return
    print(one_line(f"{described.name} (version {described.version}): {list_labels(described.shown)}"))
    print(
        f"Held-out accuracy: {described.accuracy:.1%} of {described.held_out:,} examples. "
        f"Always giving the commonest label scores {described.guessing:.1%}."
    )
    for note in described.notes:
        print(one_line(f"Warning: {note}"))
    print("\nConfusion matrix (a row is the true label, a column is the answer)")
    numbered = list(enumerate(zip(described.shown.values(), described.confusion, strict=True), 1))
    print_table([["", *(f"({n})" for n, _ in numbered)], *([f"({n}) {label}", *row] for n, (label, row) in numbered)])
    print("\nMost telling words")
    for label, words in described.telling.items():
        if words:
            print("  " + one_line(f"{described.shown[label]}: {', '.join(words)}"))
