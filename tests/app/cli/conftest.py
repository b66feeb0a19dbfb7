from types import SimpleNamespace

import pytest

from app.cli import common
from app.cli.main import main
from core.base.errors import InkfillError
from core.base.schema import FillResult, Progress
from core.text.draft import find_blanks, splice


class FakeEngine:
    """Fills every blank with "clean", or "damp" when steered, and remembers what it was asked."""

    def __init__(self):
        self.opened = 0
        self.requests = []

    def open(self):
        self.opened += 1
        return self

    def fill(self, request, spans=None):
        self.requests.append(request)
        if "no:such" in request.attributes:
            raise InkfillError("There is no attribute no.")
        spans = spans or [(blank.start, blank.end) for blank in find_blanks(request.draft)]

        def column(word):
            fills = [word] * len(spans)
            return [{"text": splice(request.draft, spans, fills), "fills": fills, "relevance": 0.9, "fluency": 0.5}]

        alternatives = {"unmodified": ["clean"], "steered": ["damp"]}
        return FillResult(
            draft=request.draft,
            blanks=[{"start": a, "end": b, "kind": "phrase", "alternatives": alternatives} for a, b in spans],
            unmodified=column("clean"),
            steered=column("damp") if request.attributes else [],
            notes=["A [bold]note."],
            seed=7,
            seconds=0.1,
            settings={"model": request.model},
            versions={},
        )

    def stream(self, request):
        result = self.fill(request)
        for done in range(1, len(result.blanks) + 1):
            yield Progress(done=done, total=len(result.blanks), result=result)

    def rewrite(self, request):
        return self.fill(request, [(0, request.draft.index(" "))])

    def stream_rewrite(self, request):
        result = self.rewrite(request)
        return (Progress(done=done, total=2, result=result) for done in (1, 2))

    def score(self, name, texts):
        return ({"down": 0.2, "up": 0.8} if "good" in text else {"down": 0.7, "up": 0.3} for text in texts)


@pytest.fixture
def fake_engine(monkeypatch):
    engine = FakeEngine()
    monkeypatch.setattr(common, "open_engine", engine.open)
    return engine


@pytest.fixture
def inkfill(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
