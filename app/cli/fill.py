"""`inkfill fill` and `inkfill rewrite`."""

import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import common
from app.cli.common import AsJson, print_json
from app.cli.document import Document
from app.cli.results import print_result
from core.base.errors import InkfillError
from core.base.schema import (
    DEFAULT_CANDIDATES,
    DEFAULT_FLUENCY,
    DEFAULT_MODEL,
    DEFAULT_RELEVANCE,
    FillRequest,
    FillResult,
    Progress,
    validate,
)
from core.files.encodings import decode, is_utf16
from core.files.texts import read_bytes
from core.text.draft import check_blanks, find_blanks

File = Annotated[Path | None, typer.Option(help="Read the draft from a text, .md or .docx file.")]
Out = Annotated[Path | None, typer.Option(help="Write the best candidate to a .txt, .md or .docx file.")]
Tracked = Annotated[bool, typer.Option("--track-changes", help="Record the changes in a .docx as tracked changes.")]
Attributes = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME:LABEL[=WEIGHT]", help="What to steer towards, such as sentiment:negative. Repeatable."),
]
Relevance = Annotated[float, typer.Option(metavar="0..1", help="How hard to push towards the attribute.")]
Fluency = Annotated[float, typer.Option(metavar="0..1", help="How closely to keep to what reads most naturally.")]
Candidates = Annotated[int, typer.Option(metavar="N", help="How many to show in each column.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same result.")]
Method = Annotated[str, typer.Option(metavar="guided|gradient", help="How to steer.")]
Model = Annotated[
    str,
    typer.Option(
        metavar="NAME_OR_PATH",
        help="t5 is quick. careful, lm and lm:HUB_NAME are slower, and follow instructions. Or another name or folder.",
    ),
]
Avoid = Annotated[list[str] | None, typer.Option(metavar="WORD", help="A word never to suggest. Repeatable.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Who and where the draft is about.")]
Instruction = Annotated[
    str, typer.Option(metavar="TEXT", help='What to do, such as "decline politely". Use it with --model careful.')
]
Spelling = Annotated[str, typer.Option(metavar="auto|us|uk", help="How to spell. With auto, as the draft does.")]
Goal = Annotated[
    str | None,
    typer.Option(
        metavar="rephrase|shorter|longer|simpler|correct", help="What the rewrite is for. Use it with --model careful."
    ),
]
KeepClaims = Annotated[
    bool, typer.Option(help="Whether the rewrite must say the same things, or may turn praise into blame.")
]


def fill(
    context: typer.Context,
    draft: Annotated[str | None, typer.Argument(metavar="DRAFT", help="Text with blanks: ___ or [sentence].")] = None,
    file: File = None,
    out: Out = None,
    tracked: Tracked = False,
    batch: Annotated[
        Path | None, typer.Option(help="JSON Lines of requests; prints a result a line. Other options are defaults.")
    ] = None,
    attribute: Attributes = None,
    relevance: Relevance = DEFAULT_RELEVANCE,
    fluency: Fluency = DEFAULT_FLUENCY,
    candidates: Candidates = DEFAULT_CANDIDATES,
    seed: Seed = None,
    method: Method = "guided",
    model: Model = DEFAULT_MODEL,
    avoid: Avoid = None,
    note: Note = "",
    instruction: Instruction = "",
    spelling: Spelling = "auto",
    as_json: AsJson = False,
) -> None:
    """Fill the blanks in a draft. Put -- before a draft that starts with a hyphen."""
    if [draft, file, batch].count(None) != 2:
        raise InkfillError('Give one draft, --file or --batch, as in: inkfill fill "The room was ___."')
    options = _options(context)
    if batch is not None:
        if out or tracked:
            raise InkfillError("--out and --track-changes go with one draft. Redirect a batch's output with >.")
        _fill_batch(batch, options)
        return
    document = Document(draft, file, out, tracked)
    request = _checked(options | {"draft": document.text})
    result = _follow(common.open_engine().stream(request), "Filled {} of {} blanks.")
    print_result(result, as_json)
    document.save(result)


def rewrite(
    context: typer.Context,
    draft: Annotated[str | None, typer.Argument(metavar="DRAFT", help="Finished text, without blanks.")] = None,
    file: File = None,
    out: Out = None,
    tracked: Tracked = False,
    attribute: Attributes = None,
    relevance: Relevance = DEFAULT_RELEVANCE,
    fluency: Fluency = DEFAULT_FLUENCY,
    candidates: Candidates = DEFAULT_CANDIDATES,
    seed: Seed = None,
    method: Method = "guided",
    model: Model = DEFAULT_MODEL,
    avoid: Avoid = None,
    note: Note = "",
    instruction: Instruction = "",
    spelling: Spelling = "auto",
    goal: Goal = None,
    keep_claims: KeepClaims = True,
    as_json: AsJson = False,
) -> None:
    """Rewrite finished text towards an attribute, for a goal or by an instruction."""
    if [draft, file].count(None) != 1:
        raise InkfillError("Give one draft or --file to rewrite.")
    if not (attribute or goal or instruction.strip()):
        raise InkfillError(
            "Say what to rewrite towards, as in: --attribute sentiment:positive, --goal shorter "
            'or --instruction "sound less sure"'
        )
    options = _options(context)
    document = Document(draft, file, out, tracked)
    request = validate(FillRequest, options | {"draft": document.text})
    result = _follow(common.open_engine().stream_rewrite(request), "Rewrote {} of {} passages.")
    print_result(result, as_json, rewritten=True)
    document.save(result)


def _follow(stream: Iterator[Progress], message: str) -> FillResult:
    """Reports the progress on standard error, and returns the whole result."""
    done = 0
    for progress in stream:
        if done < progress.done < progress.total:
            done = progress.done
            print(message.format(done, progress.total), file=sys.stderr)
    return progress.result


def _options(context: typer.Context) -> dict[str, Any]:
    """The command's options as the fields of a request, checked before any file is read."""
    given = context.params | {"attributes": context.params["attribute"], "draft": ""}
    fields = {name: value for name, value in given.items() if name in FillRequest.model_fields and value is not None}
    return validate(FillRequest, fields).model_dump()


def _checked(fields: object) -> FillRequest:
    """Checks the draft early. The engine checks it too, but only after seconds of imports."""
    request = validate(FillRequest, fields)
    check_blanks(request.draft, find_blanks(request.draft))
    return request


def _fill_batch(path: Path, options: dict[str, Any]) -> None:
    engine = cache(common.open_engine)
    defaults = {name: value for name, value in options.items() if name != "draft"}
    total = failed = 0
    for number, line in _batch_lines(path):
        total += 1
        try:
            request = _checked(defaults | _parse(line))
            print_json(engine().fill(request).model_dump(mode="json"))
        except InkfillError as error:
            failed += 1
            print_json({"error": f"Line {number}: {error}"})
    if not total:
        raise InkfillError(f'{path} holds no request. Write one a line, such as {{"draft": "The room was ___."}}')
    if failed:
        raise InkfillError(f'{failed} of {total} requests failed. Each has an "error" line in place of its result.')


def _batch_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    data = read_bytes(path)
    # Lines are decoded one by one, so that a bad character costs only its own line.
    lines = (decode(data, str(path)).encode() if is_utf16(data) else data).splitlines()
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _parse(line: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(decode(line, "The line"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InkfillError('Write one JSON object a line, such as {"draft": "The room was ___."}')
    return fields
