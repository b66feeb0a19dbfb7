"""Files of ratings, out and in. What is exported imports back to the same ratings."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from typing import Literal, TextIO

from core.base.errors import InkfillError
from core.files.edits import spreadsheet_cell
from core.files.tables import BadRow, Columns, Record, records, suffix
from core.studies import limits
from core.studies.outputs import Spellings, name_cell, text_cell
from core.studies.plan import check_limit
from core.studies.raters import FLAGS, conduct
from core.studies.records import OUTCOMES, SCALE, ForeignRating, ForeignRatings, Output, Snapshot, Unit

Format = Literal["csv", "jsonl"]
Table = Literal["ratings", "outputs", "raters"]
Row = dict[str, object]

_HEADERS: dict[Table, str] = {
    "ratings": "item system versus rater criterion rating position side seconds answered_at corrections flags excluded "
    "simulated attribute context text versus_text",
    "outputs": "item system text attribute context draft seed settings versions",
    "raters": "rater id prolific_study prolific_session status answered median_seconds checks_passed checks_failed "
    "flags excluded joined_at finished_at simulated",
}
_OF_PAIRS = ("versus", "side", "versus_text")
_COLUMNS = Columns(
    ["item", "system", "rater", "criterion", "rating"],
    ["versus", "text", "versus_text", "attribute", "context", "flags", "excluded", "simulated"],
)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0", ""), False)
_WHOLE = re.compile(r"0*([0-9])(?:[.,]0+)?")


def write_table(snapshot: Snapshot, table: Table, file: TextIO, format: Format) -> int:
    """Write to a UTF-8 file opened with newline="", and return the number of rows."""
    rows = {"ratings": _ratings, "outputs": _outputs, "raters": _raters}[table](snapshot)
    paired = snapshot.study.plan.design == "preference"
    columns = [column for column in _HEADERS[table].split() if paired or column not in _OF_PAIRS]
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


def read_ratings(data: bytes, file: str, simulated: bool = False) -> ForeignRatings:
    ratings: list[ForeignRating] = []
    outputs: dict[tuple[str, str], Output] = {}
    flags: dict[str, list[str]] = {}
    excluded, spell, missing = set(), Spellings(), 0
    for record in _unescaped(records(data, file, _COLUMNS), file):
        cells = record.cells
        simulated |= _truth(file, record, "simulated")
        if cells["rating"].lower() in _MISSING:
            missing += 1
            continue
        item, system, rater, criterion = (name_cell(file, record, column) for column in _COLUMNS.required[:4])
        unit = Unit(item, spell(system), spell(name_cell(file, record, "versus")) if cells["versus"] else "")
        if unit.system == unit.versus or (ratings and bool(unit.versus) != bool(ratings[0].unit.versus)):
            raise BadRow(file, record.line, "versus must name another system in every row, or be empty in every row.")
        ratings.append(ForeignRating(record.line, unit, rater, criterion.lower(), _value(file, record)))
        check_limit(len(ratings), limits.RATINGS, "ratings or more")
        for system, column in ((unit.system, "text"), (unit.versus, "versus_text")):
            if system and (item, system) not in outputs:
                texts = (text_cell(file, record, each) for each in (column, "attribute", "context"))
                text, attribute, context = texts
                outputs[item, system] = Output(item, system, text, attribute, context)
        if _truth(file, record, "excluded"):
            excluded.add(rater)
        if cells["flags"]:
            flags[rater] = [flag for flag in FLAGS if flag in cells["flags"].lower().split()]
    if not ratings:
        raise InkfillError(f"{file} holds no rating.")
    return ForeignRatings(file, ratings, list(outputs.values()), excluded, flags, simulated, missing)


def _ratings(snapshot: Snapshot) -> Iterator[Row]:
    outputs, raters = {(output.item, output.system): output for output in snapshot.outputs}, conduct(snapshot)
    for rating in snapshot.ratings:
        (item, system, versus), rater = rating.unit, raters[rating.rater]
        output = outputs[item, system]
        side = None if rating.swapped is None else "B" if rating.swapped else "A"
        yield {
            "item": item,
            "system": system,
            "versus": versus,
            "rater": rating.rater,
            "criterion": rating.criterion,
            "rating": OUTCOMES[rating.value] if versus else rating.value,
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
        }


def _outputs(snapshot: Snapshot) -> Iterator[Row]:
    for output in snapshot.outputs:
        yield vars(output) | {key: output.origin.get(key) for key in ("draft", "seed", "settings", "versions")}


def _raters(snapshot: Snapshot) -> Iterator[Row]:
    for rater in conduct(snapshot).values():
        yield rater.as_json(named=True) | {"flags": " ".join(rater.flags), "simulated": snapshot.study.plan.simulated}


def _cell(value: object) -> str:
    text = "" if value is None else json.dumps(value) if isinstance(value, bool | dict) else str(value)
    return f"'{text}" if _is_formula(text) else text


def _is_formula(text: str) -> bool:
    """Whether a cell needs an apostrophe in front to stop a spreadsheet from running it as a formula.

    Leading apostrophes are ignored here, so that importing can always remove the one that exporting added.
    """
    bare = text.lstrip("'")
    return spreadsheet_cell(bare) != bare


def _unescaped(found: Iterable[Record], file: str) -> Iterator[Record]:
    spreadsheet = "json" not in suffix(file)
    for record in found:
        for column, text in record.cells.items():
            if spreadsheet and text.startswith("'") and _is_formula(text):
                record.cells[column] = text[1:]
        yield record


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


def _truth(file: str, record: Record, column: str) -> bool:
    if (given := record.cells[column].lower()) not in _TRUTHS:
        raise BadRow(file, record.line, f"{column} is {given[:40]!r}. Make it true or false.")
    return _TRUTHS[given]
