"""Files of ratings, out and in. What is exported imports back to the same ratings."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, TextIO

from core.base.errors import InkfillError
from core.files.rows import escaped
from core.files.tables import BadRow, ColumnChoice, Columns, Record, records
from core.studies import limits
from core.studies.outputs import name_cell, request_cells, text_cell
from core.studies.plan import Design, check_limit
from core.studies.raters import FLAGS, conduct
from core.studies.records import (
    KEEP,
    KEPT,
    OUTCOMES,
    REASONS,
    SCALE,
    ForeignRating,
    ForeignRatings,
    Output,
    Snapshot,
    Unit,
)
from core.studies.spellings import Spellings

Format = Literal["csv", "jsonl"]
Table = Literal["ratings", "outputs", "raters"]
Row = dict[str, object]

_HEADERS: dict[Table, str] = {
    "ratings": "item system versus rater criterion rating reason position side seconds answered_at corrections flags "
    "excluded simulated attribute context text versus_text draft group",
    "outputs": "item system text attribute context draft seed settings versions",
    "raters": "rater id prolific_study prolific_session status answered median_seconds checks_passed checks_failed "
    "flags excluded joined_at finished_at simulated same_browser_as",
}
_ONLY_IN: dict[Design, tuple[str, ...]] = {
    "preference": ("versus", "side", "versus_text"),
    "keep": ("reason", "draft", "group"),
}
"""The columns of ratings that belong to one design."""
_COLUMNS = Columns(
    ["item", "system", "rater", "criterion", "rating"],
    ["versus", "text", "versus_text", "attribute", "context", "flags", "excluded", "simulated", *_ONLY_IN["keep"]],
)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0", ""), False)
_KEEPS = {"yes": True, "true": True, "no": False, "false": False}
_WHOLE = re.compile(r"0*([0-9])(?:[.,]0+)?")


def write_table(snapshot: Snapshot, table: Table, file: TextIO, format: Format) -> int:
    """Write to a UTF-8 file opened with newline="", and return the number of rows."""
    rows = {"ratings": _ratings, "outputs": _outputs, "raters": _raters}[table](snapshot)
    foreign = [column for design, own in _ONLY_IN.items() if design != snapshot.study.plan.design for column in own]
    columns = [column for column in _HEADERS[table].split() if table != "ratings" or column not in foreign]
    writer, count = csv.writer(file), 0
    if format == "csv":
        file.write("\ufeff")  # without the mark, Excel does not read the file as UTF-8
        writer.writerow(columns)
    for row in rows:
        if format == "csv":
            writer.writerow(_cell(row[column]) for column in columns)
        else:
            file.write(json.dumps({column: row[column] for column in columns}) + "\n")
        count += 1
    return count


def read_ratings(data: bytes, file: str, simulated: bool = False, choice: ColumnChoice | None = None) -> ForeignRatings:
    ratings: list[ForeignRating] = []
    outputs: dict[tuple[str, str], Output] = {}
    flags: dict[str, list[str]] = {}
    excluded, spell, missing = set(), Spellings(), 0
    design: Design | None = None
    for record in records(data, file, replace(_COLUMNS, choice=choice)):
        cells = record.cells
        simulated |= _truth(file, record, "simulated")
        if cells["rating"].lower() in _MISSING:
            missing += 1
            continue
        item, system, rater, criterion = (name_cell(file, record, column) for column in _COLUMNS.required[:4])
        unit = Unit(item, spell(system), spell(name_cell(file, record, "versus")) if cells["versus"] else "")
        if unit.system == unit.versus or (ratings and bool(unit.versus) != bool(ratings[0].unit.versus)):
            raise BadRow(file, record.line, "versus must name another system in every row, or be empty in every row.")
        design = design or ("preference" if unit.versus else "keep" if _says_keep(record) else "ratings")
        value = _keep_value(file, record) if design == "keep" else _value(file, record)
        ratings.append(ForeignRating(record.line, unit, rater, criterion.lower(), value))
        check_limit(len(ratings), limits.RATINGS, "ratings or more")
        for system, column in ((unit.system, "text"), (unit.versus, "versus_text")):
            if system and (item, system) not in outputs:
                texts = (text_cell(file, record, each) for each in (column, "attribute", "context"))
                text, attribute, context = texts
                request = request_cells(file, record) if design == "keep" else {}
                outputs[item, system] = Output(item, system, text, attribute, context, request)
        if _truth(file, record, "excluded"):
            excluded.add(rater)
        if cells["flags"]:
            flags[rater] = [flag for flag in FLAGS if flag in cells["flags"].lower().split()]
    if not design:
        raise InkfillError(f"{file} holds no rating.")
    return ForeignRatings(file, ratings, list(outputs.values()), excluded, flags, simulated, missing, design)


def _ratings(snapshot: Snapshot) -> Iterator[Row]:
    outputs, raters = {(output.item, output.system): output for output in snapshot.outputs}, conduct(snapshot)
    keep, requests = snapshot.study.plan.design == "keep", defaultdict[str, Row](dict)
    for output in snapshot.outputs:
        requests[output.item] |= output.origin
    for rating in snapshot.ratings:
        (item, system, versus), rater = rating.unit, raters[rating.rater]
        output = outputs[item, system]
        side = None if rating.swapped is None else "B" if rating.swapped else "A"
        answer = ("yes" if rating.value == KEPT else "no") if keep else rating.value
        yield {
            "item": item,
            "system": system,
            "versus": versus,
            "rater": rating.rater,
            "criterion": rating.criterion,
            "rating": OUTCOMES[rating.value] if versus else answer,
            "reason": REASONS.get(rating.value),
            "position": rating.position,
            "side": side,
            "seconds": rating.seconds,
            "answered_at": rating.answered_at and rating.answered_at.isoformat(timespec="seconds"),
            "corrections": rating.corrections,
            "flags": " ".join(rater.flags),
            "excluded": rater.rater.excluded,
            "simulated": snapshot.study.plan.simulated,
            "attribute": output.attribute,
            "context": output.context,
            "text": output.text,
            "versus_text": versus and outputs[item, versus].text,
            "draft": requests[item].get("draft"),
            "group": requests[item].get("group"),
        }


def _outputs(snapshot: Snapshot) -> Iterator[Row]:
    for output in snapshot.outputs:
        yield vars(output) | {key: output.origin.get(key) for key in ("draft", "seed", "settings", "versions")}


def _raters(snapshot: Snapshot) -> Iterator[Row]:
    for rater in conduct(snapshot).values():
        yield rater.as_json(named=True) | {"flags": " ".join(rater.flags), "simulated": snapshot.study.plan.simulated}


def _cell(value: object) -> str:
    text = "" if value is None else json.dumps(value) if isinstance(value, bool | dict) else str(value)
    return escaped(text)


def _value(file: str, record: Record) -> int:
    given = record.cells["rating"].lower()
    if record.cells["versus"]:
        value = next((value for value, outcome in OUTCOMES.items() if outcome == given), None)
        allowed = "win, tie or loss, for the system against versus"
    else:
        whole = _WHOLE.fullmatch(given)
        value = int(whole[1]) if whole and int(whole[1]) in SCALE else None
        allowed = f"a whole number from {SCALE[0]} to {SCALE[-1]}"
    if value is None:
        raise BadRow(file, record.line, f"the rating is {given[:40]!r}. Make it {allowed}, or leave it empty.")
    return value


def _says_keep(record: Record) -> bool:
    return record.cells["criterion"].lower() == KEEP and record.cells["rating"].lower() in _KEEPS


def _keep_value(file: str, record: Record) -> int:
    if not _says_keep(record):
        raise BadRow(
            file, record.line, "in the keep design, every row has the criterion keep and the rating yes or no."
        )
    if _KEEPS[record.cells["rating"].lower()]:
        return KEPT
    values = {reason: value for value, reason in REASONS.items()}
    if (reason := record.cells["reason"].lower()) in _MISSING:
        return values["other"]
    if reason not in values:
        raise BadRow(file, record.line, f"the reason is {reason[:40]!r}. Make it one of {', '.join(values)}, or empty.")
    return values[reason]


def _truth(file: str, record: Record, column: str) -> bool:
    if (given := record.cells[column].lower()) not in _TRUTHS:
        raise BadRow(file, record.line, f"{column} is {given[:40]!r}. Make it true or false.")
    return _TRUTHS[given]
