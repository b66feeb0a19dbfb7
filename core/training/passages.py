"""A training file as passages: the rows of a data file, or a writer's pages cut at sentence ends."""

from pathlib import Path

from core.base.errors import InkfillError
from core.files.columns import ColumnChoice
from core.files.documents import SUFFIXES, open_document
from core.files.texts import decode, read_bytes, read_rows
from core.text.draft import hide_markup
from core.text.markup import HIDDEN
from core.text.sentences import sentences
from core.training.masking import PASSAGE_WORDS


def read_passages(path: Path, choice: ColumnChoice | None = None) -> list[str]:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        return [row.text for row in read_rows(path, choice)]
    data = read_bytes(path)
    text = open_document(data, path.name) if suffix == ".docx" else decode(data, str(path))
    passages: list[list[str]] = [[]]
    for sentence in sentences(" ".join(hide_markup(text).replace(HIDDEN, "").split())):
        if passages[-1] and len(passages[-1]) + len(sentence.split()) > PASSAGE_WORDS:
            passages.append([])
        passages[-1] += sentence.split()
    if not passages[0]:
        raise InkfillError(f"{path} holds no text.")
    return [" ".join(passage) for passage in passages]
