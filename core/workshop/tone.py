"""Turns a tone typed in words into an attribute, from examples that a prompted model writes."""

from collections.abc import Iterator

from core.attributes.library import Library
from core.attributes.tone import TYPED
from core.base.errors import InkfillError
from core.base.schema import FillRequest, validate
from core.engine.careful import Step
from core.engine.engine import Engine
from core.engine.guarding import is_harsh
from core.infillers.registry import is_prompted
from core.workshop.description import Description
from core.workshop.task import Task
from core.workshop.workshop import Workshop, name_for_tone

DRAFTS = (
    "The team met on Monday to go over the budget. [sentence]",
    "We reached the coast at about four. [sentence]",
    "Dear Sam,\n\nI have read the plan that you sent. [sentence]",
    "The new phone comes in two sizes. [sentence]",
    "My neighbour has started to keep hens. [sentence]",
    "Maya opened the door and looked into the kitchen. [sentence]",
)
"""Each is filled both with the tone and without, so the two lists differ in their tone and not in their subjects."""

_RELEVANCE = 0.9
_CANDIDATES = 7  # a model draws one more than this, which is as many alternatives as a blank can have


def make_from_tone(
    workshop: Workshop,
    engine: Engine,
    library: Library,
    tone: str,
    model: str,
    task: Task,
    name: str | None = None,
    replace: bool = False,
) -> Iterator[Step | Description]:
    """Yields its progress, and last the new attribute. Nothing is stored before that."""
    if not is_prompted(model):
        raise InkfillError(f"The model {model} cannot write in a tone typed in words. Use careful, lm or server.")
    asked = {"attributes": [f"{TYPED}:{tone}"], "relevance": _RELEVANCE, "candidates": _CANDIDATES, "model": model}
    requests = [validate(FillRequest, asked | {"draft": draft, "seed": 0}) for draft in DRAFTS]
    tone = tone_words(tone, library)
    name = workshop.check_name(name or name_for_tone(tone), replace)
    toned: list[str] = []
    plain: list[str] = []
    author, total = model, len(requests) + 1
    for done, request in enumerate(requests):
        yield Step(done, total, "Writing examples of the tone.")
        try:
            *_, last = engine.stream(request, task.stop)
        except InkfillError as error:
            if error.code != "nothing-fits":
                raise
            continue
        written, author = last.result.blanks[0].alternatives, last.result.versions["model"]
        toned += [each for each in written.steered if each not in written.unmodified]
        plain += written.unmodified
    yield Step(total - 1, total, "Learning the tone from the examples.")
    unkind = is_harsh(tone, library)
    yield workshop.create_from_tone(
        tone, toned, plain, model=author, name=name, unkind=unkind, task=task, replace=replace
    )


def tone_words(tone: str, library: Library) -> str:
    """The tone's description, without a weight that was typed after it."""
    if not (typed := library.typed_tones([f"{TYPED}:{tone}"])) or typed[0][1] < 0:
        raise InkfillError("Describe the tone in a few words with no weight, such as dry and understated.")
    return typed[0][0]
