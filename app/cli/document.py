"""The draft that `fill` or `rewrite` works on, and the copy of it that `--out` writes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from app.cli.common import one_line
from core.base import limits
from core.base.atomic import replacing
from core.base.errors import InkfillError
from core.base.schema import FillResult
from core.files.diff import TextChange
from core.files.encodings import decode
from core.files.texts import read_bytes
from core.text.draft import splice
from core.text.markup import PLACEHOLDER

_PLACEHOLDER_PARTS = re.compile(f"{PLACEHOLDER.pattern}|[⟦⟧]")


class Document:
    """Checks `--out` at once, so that a mistake in it does not cost a run of the model."""

    def __init__(self, draft: str | None, file: Path | None, out: Path | None, tracked: bool) -> None:
        self._file, self._out, self._tracked = file, out, tracked
        if tracked and not (_is_word(file) and _is_word(out)):
            raise InkfillError("--track-changes needs a .docx file for both --file and --out.")
        if out is not None:
            _check_out(out, file)
        self.text, self._original = draft or "", None
        if file is not None:
            from core.files.documents import open_document

            self._original = read_bytes(file, limits.DOCUMENT_BYTES)
            known = file.suffix.lower() in (".md", ".docx")
            self.text = (open_document if known else decode)(self._original, str(file))

    def save(self, result: FillResult) -> None:
        """Writes the best steered candidate, or the best unmodified one where nothing was steered."""
        if self._out is None:
            return
        from core.files.documents import save_document

        changes = list(_best_changes(result))
        text = splice(self.text, [change[:2] for change in changes], [change.text for change in changes])
        # From one text file to another, the source's own format decides what is restored.
        model = self._out if _is_word(self._out) or _is_word(self._file) else self._file or self._out
        name = self._out.with_suffix(model.suffix if model.suffix.lower() in (".md", ".docx") else ".txt").name
        data = save_document(text, name, self._original, changes, tracked=self._tracked, warn=_say)
        try:
            with replacing(self._out) as partial:
                partial.write_bytes(data)
        except OSError as error:
            raise InkfillError(f"Could not write {self._out}: {error.strerror}.") from None
        _say(f"Wrote {self._out}.")


def _best_changes(result: FillResult) -> Iterator[TextChange]:
    """Nobody reviews these changes first, so one that would lose a citation or an equation is left out."""
    for best in (result.steered or result.unmodified)[:1]:
        for blank, fill in zip(result.blanks, best.fills, strict=True):
            old = result.draft[blank.start : blank.end]
            if sorted(_PLACEHOLDER_PARTS.findall(old)) == sorted(_PLACEHOLDER_PARTS.findall(fill)):
                yield TextChange(blank.start, blank.end, fill)
            else:
                _say(f"The file keeps “{one_line(old, 60)}”, since its rewrite changes what stands in ⟦ ⟧.")


def _check_out(out: Path, file: Path | None) -> None:
    if out.is_dir() or not out.parent.is_dir():
        raise InkfillError(f"Could not write {out}: --out must name a file in a folder that exists.")
    if file is not None and out.exists() and file.exists() and out.samefile(file):
        raise InkfillError("--out writes a copy, so give it another name than --file.")
    if out.suffix.lower() not in (".txt", ".md", ".docx", "", file and file.suffix.lower().removesuffix(".gz")):
        raise InkfillError(f"{out} is not a .txt, .md or .docx file. Give --out one of those endings.")


def _is_word(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".docx"


def _say(note: str) -> None:
    print(one_line(note), file=sys.stderr)
