"""Do fills of British drafts have British spelling, and those of American drafts American?

There are two judges, and a word that either rejects counts. Debian's word lists come from SCOWL, as Inkfill's own list
does. Hunspell's British dictionary was made apart from it.
"""

import itertools
import re
import subprocess
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from core.base.errors import InkfillError
from core.base.schema import FillRequest, Spelling
from core.engine.engine import Engine
from core.evaluation.report import EvaluationReport
from core.text.spelling import Country, spelling_of

_DICTIONARIES = {"uk": ("british-english", "en_GB"), "us": ("american-english", "en_US")}
_OTHER: dict[Country, Country] = {"uk": "us", "us": "uk"}


def measure_spelling(engine: Engine, model: str, least: int) -> EvaluationReport:
    """Fills every draft with one seed after another, until each country has at least `least` fills."""
    report = EvaluationReport({})
    listed = tomllib.loads((files("core.evaluation") / "spelling.toml").read_text("utf-8"))
    for country, other in _OTHER.items():
        drafts, fills, control = listed[country], list[str](), list[str]()
        for seed in itertools.count():
            for draft in drafts:
                fills += _fills(engine, draft, model, seed, "auto")
                control += _fills(engine, draft, model, seed, other)
            if len(fills) >= least:
                break
        wrong = _foreign(fills, country)
        report.outputs += [f"{country}: {fill}" for fill in wrong]
        report.figures |= {
            f"{country}: drafts recognised, of {len(drafts)}": sum(spelling_of(each) == country for each in drafts),
            f"{country}: fills": len(fills),
            f"{country}: fills with {other} spelling": len(wrong),
            f"{country}: the same when {other} spelling is chosen": len(_foreign(control, country)),
        }
    return report


def _fills(engine: Engine, draft: str, model: str, seed: int, spelling: Spelling) -> Iterator[str]:
    for blank in engine.fill(FillRequest(draft=draft, model=model, seed=seed, spelling=spelling)).blanks:
        yield from blank.alternatives.unmodified


def _foreign(fills: Sequence[str], country: Country) -> list[str]:
    """The fills with a word in lower case that only the other country's dictionary has."""
    said = [set(re.findall(r"\b[a-z]+\b", fill)) for fill in fills]
    words = set[str]().union(*said)
    judged = zip(_rejected(words, country), _rejected(words, _OTHER[country]), strict=True)
    foreign = set[str]().union(*(here - there for here, there in judged))
    return [fill for fill, each in zip(fills, said, strict=True) if each & foreign]


def _rejected(words: set[str], country: Country) -> list[set[str]]:
    """The words that each judge does not know."""
    listed, dictionary = _DICTIONARIES[country]
    try:
        known = Path("/usr/share/dict", listed).read_text("utf-8").split()
        command = ["hunspell", "-l", "-d", dictionary]
        checked = subprocess.run(command, input="\n".join(words), text=True, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        needed = "wamerican, wbritish, hunspell, hunspell-en-us and hunspell-en-gb"
        raise InkfillError(f"This measure needs Debian's packages {needed}.") from None
    return [words.difference(known), set(checked.stdout.split())]
