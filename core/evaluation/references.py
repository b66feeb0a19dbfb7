"""Scores a rewrite against people's rewrites of the same text: GLEU for corrections, and SARI for simplifications."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

from core.base.errors import InkfillError
from core.base.schema import explain
from core.files.tables import decode
from core.files.texts import lines_of, read_bytes

_ORDERS = (1, 2, 3, 4)
_GLEU_DRAWS = 500
_CLITIC = r"n't|'(?:s|re|ve|ll|d|m)"
_TOKEN = re.compile(rf"\w+(?=n't\b)|(?:{_CLITIC})\b|\d+(?:[.,:]\d+)+|\w+(?:-\w+)*|\.\.\.|\S", re.IGNORECASE)

Row = TypeVar("Row", bound=BaseModel)
_Grams = Counter[tuple[str, ...]]


class Referenced(BaseModel):
    text: str
    references: list[str] = Field(min_length=1)


def read_json_rows(path: Path, model: type[Row]) -> list[Row]:
    """A row for each line of a JSON Lines file, which may be gzipped."""
    rows = []
    for number, line in lines_of(decode(read_bytes(path), str(path)), str(path)):
        try:
            rows.append(model.model_validate_json(line))
        except ValidationError as error:
            raise InkfillError(f"{path}, line {number}: {explain(error)}") from None
    return rows


def tokenise(text: str) -> str:
    """The text with spaces around punctuation and before endings such as "n't", as JFLEG is published."""
    return " ".join(_TOKEN.findall(text.replace("’", "'")))


def detokenise(text: str) -> str:
    """Ordinary text from JFLEG's tokens."""
    text = re.sub(rf" (?=[.,;:!?%)]|(?:{_CLITIC})\b)|(?<=[($]) ", "", text.strip())
    return re.sub(r'" ([^"]*?) "', r'"\1"', text)


def _grams(tokens: Sequence[str], order: int) -> _Grams:
    return Counter(tuple(tokens[start : start + order]) for start in range(len(tokens) - order + 1))


def gleu(rows: Sequence[Referenced], outputs: Sequence[str]) -> float:
    """The corpus GLEU of Napoles and others (2016), from 0 to 100. Rows and outputs must be tokenised alike.

    It is BLEU less the n-grams that were kept from the source although the reference lacks them. The score is the mean
    over 500 random choices of one reference for each row.
    """
    counts = [
        [_gleu_counts(row.text.split(), output.split(), reference.split()) for reference in row.references]
        for row, output in zip(rows, outputs, strict=True)
    ]
    random, scores = Random(0), []
    for _ in range(_GLEU_DRAWS):
        length, wanted, *totals = map(sum, zip(*map(random.choice, counts), strict=True))
        if not all(totals):
            scores.append(0.0)
            continue
        precision = fmean(math.log(right / written) for right, written in zip(totals[::2], totals[1::2], strict=True))
        scores.append(math.exp(min(0, 1 - wanted / length) + precision))
    return 100 * fmean(scores)


def _gleu_counts(source: list[str], output: list[str], reference: list[str]) -> list[int]:
    """The two lengths, and for each order the n-grams that are right and those that were written."""
    counts = [len(output), len(reference)]
    for order in _ORDERS:
        written, wanted = _grams(output, order), _grams(reference, order)
        wrong = Counter({gram: count for gram, count in _grams(source, order).items() if gram not in wanted})
        counts += [max(0, (written & wanted).total() - (written & wrong).total()), written.total()]
    return counts


def sari(rows: Sequence[Referenced], outputs: Sequence[str]) -> float:
    """The corpus SARI of Xu and others (2016), from 0 to 100, of ordinary text in any letter case.

    It is the mean F1 of the n-grams that were added, kept and deleted. Counts are summed over the rows, and deletion
    is scored by F1 too, as in the EASSE package, which the figures published for ASSET come from.
    """
    scores = []
    for order in _ORDERS:
        counts = [_sari_counts(row, output, order) for row, output in zip(rows, outputs, strict=True)]
        for operation in zip(*counts, strict=True):
            right, done, wanted = map(sum, zip(*operation, strict=True))
            scores.append(2 * right / (done + wanted) if right else 0.0)
    return 100 * fmean(scores)


def _sari_counts(row: Referenced, output: str, order: int) -> list[tuple[int, int, int]]:
    """For adding, keeping and deleting: the n-grams that were right, that the output has, and that references have."""

    def grams(texts: Sequence[str]) -> _Grams:
        return sum((_grams(_sari_tokens(text), order) for text in texts), Counter())

    # The source and the output count once for each reference, so that an n-gram earns the share that agree.
    copies = len(row.references)
    source, written, wanted = grams([row.text] * copies), grams([output] * copies), grams(row.references)
    added = [Counter(each.keys() - source.keys()) for each in (written, wanted)]
    operations = [added, [source & written, source & wanted], [source - written, source - wanted]]
    return [((done & asked).total(), done.total(), asked.total()) for done, asked in operations]


def _sari_tokens(text: str) -> list[str]:
    """Splits off punctuation as the 13a tokenizer does: not apostrophes, hyphens in words, or marks inside numbers."""
    return re.findall(r"(?:\w|'|(?<!\d)-|(?<=\d)[.,](?=\d))+|\S", text.lower())
