"""Questions that decide, after consent and before any rating, whether someone can take part."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.base.errors import InkfillError
from core.studies import limits

EXAMPLE = "Do you write in English at work? | +Yes | No"


@dataclass(frozen=True)
class Screener:
    prompt: str
    options: list[str]
    passing: set[int]
    """The numbers, from 1, of the options that let a person take part. Raters' browsers never get these."""


def parse_screener(typed: str) -> Screener:
    """Parses `QUESTION | +ANSWER | ANSWER`, where a plus marks each answer that passes."""
    prompt, *answers = (part.strip() for part in typed.split("|"))
    options = [answer.removeprefix("+").strip() for answer in answers]
    passing = {number for number, answer in enumerate(answers, 1) if answer.startswith("+")}
    if not (prompt and all(options) and passing and 2 <= len(options) <= limits.SCREENING_OPTIONS):
        raise InkfillError(
            f"The screening question {prompt[:60]!r} needs 2 to {limits.SCREENING_OPTIONS} answers, with a + before "
            f"each that lets a person take part, as in: {EXAMPLE}"
        )
    return Screener(prompt, options, passing)


def passes(screening: Sequence[str], choices: Sequence[int]) -> bool:
    """Whether these choices, one for each question, let a person take part."""
    screeners = [parse_screener(each) for each in screening]
    answered = list(zip(screeners, choices, strict=False))
    if len(choices) != len(screeners) or any(not 1 <= choice <= len(each.options) for each, choice in answered):
        raise InkfillError("Choose one of the answers for every question.")
    return all(choice in each.passing for each, choice in answered)
