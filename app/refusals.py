"""How a failure is put to the page, which acts on the fields and shows the message without reading it."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from app.admission import Busy
from app.faults import UNFORESEEN, log_fault
from core.base.errors import InkfillError
from core.files.columns import UnclearColumns
from core.files.examples import PASTED
from core.files.tables import BadRow


def refusal(error: Exception) -> dict[str, Any]:
    """The body of a JSON answer or of a stream's last line. An unforeseen error is logged, and its text withheld."""
    if not isinstance(error, InkfillError):
        log_fault(error)
        error = InkfillError(UNFORESEEN, "failed")
    body = {"error": str(error), "code": error.code, **concerning(str(error), error.blanks)}
    if isinstance(error, Busy):
        body["retry"] = error.retry
    if isinstance(error, BadRow) and error.source == PASTED:
        body["line"] = error.line
    if isinstance(error, UnclearColumns) and error.preview.rows:
        body["table"] = asdict(error.preview)
    return body


def concerning(message: str, blanks: Sequence[int]) -> dict[str, Any]:
    """The `blanks` that a message concerns and, if it names them, the text `around` their name.

    The page sends a long draft one section at a time, so it puts its own numbers between those two pieces of text.
    """
    numbers = "(?:, | and )".join(str(index + 1) for index in blanks)
    if blanks and (name := re.search(rf"\b[Bb]lanks? {numbers}\b", message)):
        return {"blanks": list(blanks), "around": [message[: name.start()], message[name.end() :]]}
    return {"blanks": list(blanks)}
