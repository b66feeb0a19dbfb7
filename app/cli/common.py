"""What the commands share: settings, the store, the engine, and printing that leaves the user's text as text."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError

from core.base.errors import InkfillError
from core.base.settings import Settings

if TYPE_CHECKING:
    from core.engine.engine import Engine
    from core.store import Store

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        name = f"INKFILL_{str(fault['loc'][0]).upper()}"
        raise InkfillError(f"{name} is {fault['input']!r}. {fault['msg']}.") from None


def open_store() -> "Store":
    from core.store import Store

    return Store.open(read_settings())


def open_engine() -> "Engine":
    from core.engine.engine import Engine

    return Engine(read_settings())


def print_json(value: object) -> None:
    """One line of ASCII, which reads the same whatever the terminal's encoding."""
    print(json.dumps(value))


def printable(text: str) -> str:
    """`text` without the control characters that a terminal would obey."""
    return _CONTROL.sub("", text)


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1]}…"


def print_table(rows: Sequence[Sequence[str]], names: int) -> None:
    """The first `names` columns are set to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{'<' if index < names else '>'}{widths[index]}}" for index, cell in enumerate(row))
        print(printable("  ".join(cells).rstrip()))
