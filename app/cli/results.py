"""A result for a terminal. Text goes to rich as `Text`, so nothing in a draft is read as markup."""

from textwrap import shorten

from rich.console import Console
from rich.text import Text

from app.cli.common import print_json, printable
from core.base.schema import CAREFUL_MODEL, DEFAULT_MODEL, Candidate, FillResult

WHOLE_DRAFT_CHARACTERS = 600
CONTEXT_CHARACTERS = 40


def print_result(result: FillResult, as_json: bool, rewritten: bool = False) -> None:
    if as_json:
        print_json(result.model_dump(mode="json"))
        return
    console = Console(soft_wrap=True)
    plain = "Rewritten" if rewritten and not result.steered else "Unmodified"
    for title, candidates in ((plain, result.unmodified), ("Steered", result.steered)):
        if candidates and result.blanks:
            console.print(Text(title, style="bold"))
            for rank, candidate in enumerate(candidates, 1):
                console.print(Text.assemble(f"{rank}. ", *_text(result, candidate), (_scores(candidate), "dim")))
                for change in _changes(candidate):
                    console.print(Text(printable(f"   {change}"), style="dim"))
                for doubt in candidate.doubts:
                    console.print(Text(printable(f"   Check: {doubt.message}"), style="yellow"))
            console.print()
    for note in result.notes:
        console.print(Text(printable(f"Note: {note}")))
    if any("careful model" in note for note in result.notes) and result.settings.get("model") == DEFAULT_MODEL:
        console.print(Text(f"To use that model, add --model {CAREFUL_MODEL}."))
    console.print(Text(f"Seed {result.seed}, {result.seconds:.1f} s", style="dim"))


def _scores(candidate: Candidate) -> str:
    scores = {"relevance": candidate.relevance, "fluency": candidate.fluency}
    known = ", ".join(f"{name} {score:.2f}" for name, score in scores.items() if score is not None)
    return known and f"  ({known})"


def _changes(candidate: Candidate) -> list[str]:
    """Describes each place where gradient steering changed a token."""
    return [
        f"blank {number}: {_quoted(token.rival)} became {_quoted(''.join(each.text for each in tokens[place:]))}, "
        f"gain {token.gain:+.2f}"
        for number, tokens in enumerate(candidate.tokens, 1)
        for place, token in enumerate(tokens)
        if token.changed
    ]


def _quoted(rest: str | None) -> str:
    return f'"{shorten(rest, CONTEXT_CHARACTERS, placeholder=" …")}"' if rest else "the end"


def _text(result: FillResult, candidate: Candidate) -> list[tuple[str, str]]:
    """Returns pieces of text with their styles. A long draft is cut down to the words around each fill."""
    edges = [0, *(offset for blank in result.blanks for offset in (blank.start, blank.end)), len(result.draft)]
    gaps = [result.draft[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if len(result.draft) > WHOLE_DRAFT_CHARACTERS:
        gaps = [_shorten(gap, i > 0, i < len(gaps) - 1) for i, gap in enumerate(gaps)]
    pieces = [(gaps[0], "")]
    for fill, gap in zip(candidate.fills, gaps[1:], strict=True):
        pieces += [(fill, "bold underline"), (gap, "")]
    pieces[-1] = (pieces[-1][0].rstrip(), "")
    return [(printable(text).replace("\n", "\n   "), style) for text, style in pieces]


def _shorten(gap: str, follows_fill: bool, precedes_fill: bool) -> str:
    if len(gap) <= 2 * CONTEXT_CHARACTERS:
        return gap
    parts = [gap[:CONTEXT_CHARACTERS].rsplit(" ", 1)[0] + " …"] if follows_fill else []
    parts += ["… " + gap[-CONTEXT_CHARACTERS:].split(" ", 1)[-1]] if precedes_fill else []
    return "\n".join(" ".join(part.splitlines()) for part in parts)
