"""A program written against release 0b54480. It uses every public Python name that the release's reference documents.

Never change it to suit newer code: if it fails, so do users' programs. Its argument is a data folder.
"""

import logging
import sys
from pathlib import Path

from pydantic import ValidationError

from inkfill import (
    BlankOptions,
    Candidate,
    Engine,
    FillRequest,
    FillResult,
    GradientOptions,
    InkfillError,
    Progress,
    Settings,
)


def raised(kind, action):
    try:
        action()
    except kind as error:
        return str(error)
    raise AssertionError(f"{kind.__name__} was not raised")


def check_result(result, request):
    assert isinstance(result, FillResult)
    assert (result.draft, result.seed) == (request.draft, request.seed)
    assert result.seconds >= 0 and all(isinstance(note, str) for note in result.notes)
    assert result.settings["model"] == request.model and result.versions
    assert 1 <= len(result.unmodified) <= request.candidates
    assert bool(result.steered) == bool(request.attributes)
    for candidate in result.unmodified + result.steered:
        assert isinstance(candidate, Candidate)
        text = result.draft
        for blank, fill in reversed(list(zip(result.blanks, candidate.fills, strict=True))):
            text = text[: blank.start] + fill + text[blank.end :]
        assert candidate.text == text
        assert 0 <= candidate.fluency <= 1
        assert 0 <= candidate.relevance <= 1 if request.attributes else candidate.relevance is None
    assert FillResult.model_validate_json(result.model_dump_json()) == result


logging.getLogger("inkfill").setLevel(logging.INFO)

# Settings
home, usual = Path(sys.argv[1]), Settings()
settings = Settings(
    home=home,
    cache=usual.cache,
    device="cpu",
    threads=usual.threads,
    owner_password="a password",
    database_url=None,
    backups=None,
    backup_minutes=10,
    models="bert",
    visitor_requests=60,
    visitor_seconds=300,
)
assert settings.owner_password.get_secret_value() == "a password"
engine = Engine(settings=settings)
assert (home / "inkfill.db").is_file()
engine.load(model="t5")

# A request's defaults
plain = FillRequest(draft="The room was ___.", seed=7)
assert (plain.relevance, plain.fluency, plain.candidates, plain.method, plain.model) == (0.6, 0.5, 3, "guided", "t5")
assert (plain.attributes, plain.locked, plain.options, plain.avoid, plain.note) == ([], {}, {}, [], "")
assert plain.beams is None and FillRequest(draft="___").seed is None
check_result(engine.fill(plain), plain)

# Every field of a request and of a blank's options
options = BlankOptions(
    kind="phrase",
    keywords=["cold"],
    attributes=["sentiment:negative=1.5"],
    dismissed=["cold"],
    like="warm and tasty",
    min_words=1,
    max_words=5,
)
request = FillRequest(
    draft="The room was [word]. The soup was ___.",
    attributes=["sentiment:negative"],
    relevance=0.8,
    fluency=0.4,
    candidates=2,
    beams=2,
    seed=1,
    method="guided",
    model="t5",
    locked={0: "small"},
    options={1: options},
    avoid=["very"],
    note="A hotel review.",
    gradient=GradientOptions(),
)
result = engine.fill(request=request)
check_result(result, request)
assert [(blank.start, blank.end, blank.kind) for blank in result.blanks] == [(13, 19, "word"), (34, 37, "phrase")]
for column in ("unmodified", "steered"):
    room, soup = getattr(result, column)[0].fills
    assert room == "small" and soup in getattr(result.blanks[1].alternatives, column)
    assert "cold" in soup and soup != "cold" and "very" not in soup.split() and len(soup.split()) <= 5

# Streaming
steps = list(engine.stream(request=request))
assert all(isinstance(step, Progress) and step.done <= step.total == 2 for step in steps)
assert steps[-1].done == 2 and steps[-1].result.steered == result.steered

# Rewriting
request = FillRequest(draft="The soup was wonderful.", attributes=["sentiment:negative"], candidates=1, seed=1)
result = engine.rewrite(request=request)
check_result(result, request)
assert result.steered[0].text != request.draft

# Gradient steering
parameters = {"alpha": 0.5, "gamma": 1.0, "kl": 0.1, "delta": 0.0, "iterations": 1}
request = FillRequest(
    draft="The room was [word].",
    attributes=["sentiment:negative"],
    method="gradient",
    gradient=GradientOptions(**parameters),
    candidates=1,
    seed=1,
)
result = engine.fill(request)
check_result(result, request)
assert result.settings["gradient"] == parameters
(tokens,) = result.steered[0].tokens
assert "".join(token.text for token in tokens).strip() == result.steered[0].fills[0]
for token in tokens:
    assert isinstance(token.changed, bool)
    assert isinstance(token.rival, str | None) and isinstance(token.gain, float | None)

# Scoring
good, bad = engine.score(name="sentiment", texts=["A wonderful stay.", "A filthy, horrible room."])
assert list(good) == ["very-negative", "negative", "neutral", "positive", "very-positive"]
assert abs(sum(good.values()) - 1) < 1e-3 and good["very-positive"] > bad["very-positive"]

# Errors, from an engine that takes its settings from the environment
assert "relevance" in raised(ValidationError, lambda: FillRequest(draft="___", relevance=2))
assert "colour" in raised(ValidationError, lambda: FillRequest(draft="___", colour="red"))
unknown = FillRequest(draft="The room was ___.", attributes=["nonesuch:label"])
assert "nonesuch" in raised(InkfillError, lambda: Engine().fill(unknown))
assert str(InkfillError("A message.")) == "A message."
