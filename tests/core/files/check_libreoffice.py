"""Checks that LibreOffice opens saved documents and shows the edited text. It needs `soffice`, so CI leaves it out.

Run `python -m tests.core.files.check_libreoffice [FILE.docx ...]`. The files, if any, are checked beside the documents
of the random test. LibreOffice shows an object in its own way, so a placeholder may match any text.
LibreOffice 7.4 goes on showing an equation or a table of contents whose deletion is tracked. Such a difference is
printed and counted, but does not fail the check.
"""

import random
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from lxml import etree

from core.files.diff import TextChange
from core.files.documents import save_document
from core.text.markup import PLACEHOLDER
from tests.core.files import word_files as f
from tests.core.files.test_word_edits import case

TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def edits_to(path):
    original = path.read_bytes()
    text = f.text_of(original)
    words = list(re.finditer(r"\w+", PLACEHOLDER.sub(lambda label: " " * len(label[0]), text)))
    chosen = sorted(word.span() for word in random.Random(0).sample(words, min(2, len(words))))
    return original, text, [*(TextChange(*span, "new words") for span in chosen), TextChange(*[len(text)] * 2, "\nEnd")]


def shown(path):
    """The words of a flat OpenDocument file, less those that are hidden or marked as deleted."""
    root = etree.parse(path).getroot()
    hidden = root.xpath("//*[*/@*[local-name()='display' and .='none']]/@*[local-name()='name']")
    body = root.find("{*}body")
    deletions = {each.getparent().get(f"{TEXT}id") for each in body.iter(f"{TEXT}deletion")}
    for each in list(body.iter()):
        if each.tag == f"{TEXT}tracked-changes" or each.get(f"{TEXT}style-name") in hidden:
            each.clear(keep_tail=True)
        elif etree.QName(each).localname == "frame":
            each.clear(keep_tail=True)
            each.text = "□"
    texts, deleting = [], set()
    for event, each in etree.iterwalk(body, ("start", "end")):
        if event == "start" and (change := each.get(f"{TEXT}change-id")) in deletions:
            (deleting.add if each.tag == f"{TEXT}change-start" else deleting.discard)(change)
        if not deleting:
            texts.append((each.text if event == "start" else each.tail) or "")
    return "".join("".join(texts).replace("\N{SOFT HYPHEN}", "").split())


def main():
    cases = {f"random-{seed}": case(seed, walls=seed % 2) for seed in range(20)}
    cases |= {path.stem: edits_to(path) for path in map(Path, sys.argv[1:])}
    with TemporaryDirectory() as temporary:
        folder, expected, excused = Path(temporary), {}, set()
        for name, (original, text, changes) in cases.items():
            for tracked in (False, True):
                path = folder / f"{name}{'-tracked' * tracked}.docx"
                expected[path] = f.apply(text, changes)
                if tracked and any(re.search("⟦(equation|table of)", text[start:end]) for start, end, *_ in changes):
                    excused.add(path)
                path.write_bytes(save_document(expected[path], path.name, original, changes, tracked=tracked))
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "fodt", "--outdir", folder, *expected]
        subprocess.run(command, check=True, capture_output=True)
        different = set()
        for path, text in expected.items():
            pattern = ".*".join(re.escape("".join(part.split())) for part in PLACEHOLDER.split(text))
            found = shown(path.with_suffix(".fodt")).replace("\uf06d", "µ")
            if not re.fullmatch(pattern, found):
                different.add(path)
                print(f"{path.name}: expected {text!r}, and LibreOffice shows {found[:500]!r}")
    print(f"{len(expected) - len(different)} of {len(expected)} saved documents show the edited text.")
    print(f"Of the others, {len(different & excused)} track the deletion of an equation or a table of contents.")
    return bool(different - excused)


if __name__ == "__main__":
    sys.exit(main())
