"""What every kind of table shares: its rows, the error that names one, and the text of a cell."""

import io
import re
from dataclasses import dataclass
from pathlib import PurePath

from core.base.errors import InkfillError

FENCE = re.compile(r"\s*```[\w-]*\s*")
ROWS_ABOVE_HEADER = 20

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[-=+@＝＋－＠])")

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Record:
    line: int  # The line where the record starts in a text file, or its row in a sheet.
    # The keys are column names in lower case. An optional column that the file lacks has an empty cell.
    cells: dict[str, str]


class BadRow(InkfillError):
    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(f"{name}, {'row' if suffix(name) == '.xlsx' else 'line'} {line}: {cause}")
        self.source, self.line = name, line


def suffix(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def check_characters(text: str, name: str, line: int) -> None:
    if _NOT_TEXT.search(text):
        raise BadRow(name, line, "a character is broken or null. Save the file as UTF-8 text.")


def unfenced(text: str) -> str:
    """Empties every line outside ``` fences, keeping line numbers as they were. A text without fences is unchanged."""
    if "```" not in text:
        return text
    lines = list(io.StringIO(text, newline=""))
    fences = [bool(FENCE.fullmatch(line)) for line in lines]
    if not any(fences[: ROWS_ABOVE_HEADER + 1]):
        return text
    inside = False
    for number, fence in enumerate(fences):
        inside ^= fence
        if fence or not inside:
            lines[number] = "\r\n"
    return "".join(lines)


def whole_number(name: str) -> str:
    """A spreadsheet or pandas may write the name 1 as 1.0, or as 1,0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", name)


def escaped(text: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run as a formula.

    A cell that only looks escaped gets one too, so that `unescaped` can always take one away.
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
