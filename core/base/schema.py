"""Requests and results: the JSON that the command line, the HTTP API and the Python API share."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    ValidationError,
    model_serializer,
    model_validator,
)

from core.base import limits
from core.base.errors import InkfillError

Kind = Literal["word", "phrase", "sentence", "paragraph"]
Goal = Literal["rephrase", "shorter", "longer", "simpler", "correct"]
Spelling = Literal["auto", "us", "uk"]
DEFAULT_MODEL = "t5"
CAREFUL_MODEL = "careful"
SERVER_MODEL = "server"
DEFAULT_RELEVANCE = 0.6
DEFAULT_FLUENCY = 0.5
DEFAULT_CANDIDATES = 3

Draft = Annotated[str, StringConstraints(max_length=limits.DRAFT_CHARACTERS)]
Fill = Annotated[str, StringConstraints(max_length=limits.FILL_CHARACTERS)]
Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.TERM_CHARACTERS)]
Instruction = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.INSTRUCTION_CHARACTERS)]
Slider = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
WordCount = Annotated[int, Field(ge=1, le=limits.FILL_WORDS)]


def _leave_out_defaults(model: BaseModel, dumped: dict[str, Any], *names: str) -> dict[str, Any]:
    """Fields that few requests use stay out of the JSON of those that do not."""
    unused = {name for name in names if getattr(model, name) == type(model).model_fields[name].default}
    return {name: value for name, value in dumped.items() if name not in unused}


class Input(BaseModel):
    """Data from outside: a misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid")


class BlankOptions(Input):
    """What a writer can set on one blank without typing syntax. A field that is set wins over the syntax."""

    kind: Kind | None = None
    keywords: list[Term] | None = Field(default=None, max_length=limits.KEYWORDS)
    attributes: list[Term] | None = Field(default=None, max_length=limits.ATTRIBUTES)
    """In place of the request's attributes; an empty list leaves this blank unsteered."""
    dismissed: list[Fill] = Field(default=[], max_length=limits.DISMISSED_FILLS)
    """Fills not to offer again."""
    like: Fill | None = None
    """The words that stood here before: fills are also ranked by likeness to them."""
    min_words: WordCount | None = None
    max_words: WordCount | None = None
    instruction: Instruction = ""
    """What the fill should do, such as "decline politely"."""

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return _leave_out_defaults(self, dump(self), "instruction")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_words and self.max_words and self.min_words > self.max_words:
            raise ValueError("min_words is above max_words")
        return self


class GradientOptions(Input):
    """The gradient controller's parameters. One that is None comes from the sliders, calibrated for the model."""

    alpha: float | None = Field(default=None, ge=0, le=1_000)
    """The step size. At 0 nothing is shifted."""
    gamma: Slider | None = None
    """The gradient is divided by its norm to this power."""
    kl: float | None = Field(default=None, ge=0, le=1_000)
    """The weight of the KL term: the paper's lambda."""
    delta: Slider | None = None
    """The gain that a changed word must exceed. 0 is no threshold. No gain exceeds 1, so 1 is an infinite one."""
    iterations: int | None = Field(default=None, ge=1, le=10)
    """Updates for each token."""


class FillRequest(Input):
    draft: Draft
    attributes: list[Term] = Field(default=[], max_length=limits.ATTRIBUTES)
    """Each is `NAME:LABEL` or `NAME:LABEL=WEIGHT`."""
    relevance: Slider = DEFAULT_RELEVANCE
    fluency: Slider = DEFAULT_FLUENCY
    candidates: int = Field(default=DEFAULT_CANDIDATES, ge=1, le=limits.CANDIDATES)
    """How many to show in each column; more are sampled."""
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    method: Literal["guided", "gradient"] = "guided"
    model: str = Field(default=DEFAULT_MODEL, min_length=1, max_length=1_000)
    locked: dict[int, Fill] = Field(default={}, max_length=limits.BLANKS)
    """Fills that must stay, by the blank's index from 0."""
    options: dict[int, BlankOptions] = Field(default={}, max_length=limits.BLANKS)
    avoid: list[Term] = Field(default=[], max_length=limits.AVOIDED_WORDS)
    """Words and phrases never to suggest."""
    note: str = Field(default="", max_length=limits.NOTE_CHARACTERS)
    """The notebook: who is writing to whom, the cast, places, facts and style, with an entry on each line."""
    gradient: GradientOptions = GradientOptions()
    """Only the method `gradient` reads these."""
    beams: int | None = Field(default=None, ge=1, le=limits.BEAMS)
    """With a number, fills come from a beam search of that width, and are not sampled."""
    instruction: Instruction = ""
    """What every fill, or a rewrite, should do."""
    goal: Goal | None = None
    """What a rewrite is for, beside or in place of an attribute."""
    spelling: Spelling = "auto"
    """With "auto", fills are spelt as the draft is."""
    keep_claims: bool = True
    """Whether a rewrite must say the same things. False lets it turn praise into blame."""

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        optional = "gradient", "beams", "instruction", "goal", "spelling", "keep_claims"
        return _leave_out_defaults(self, dump(self), *optional)


class Alternatives(BaseModel):
    unmodified: list[str]
    steered: list[str]


class BlankResult(BaseModel):
    start: int
    end: int
    kind: Kind
    alternatives: Alternatives
    consulted: list[str] = []
    """The notebook's entries and the distant passages that were chosen for the model to read."""

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return _leave_out_defaults(self, dump(self), "consulted")


class Token(BaseModel):
    """One token of a fill, and what gradient steering did there."""

    text: str
    """With a leading space where it begins a word. Empty for the end of the fill."""
    changed: bool = False
    """Whether it came from the shifted distribution, in place of the unmodified model's token."""
    rival: str | None = None
    """Where the two differed: how the fill went on from here with the token that lost."""
    gain: float | None = None
    """Where the two differed: how much likelier the target is with the shifted distribution's token."""


class Doubt(BaseModel):
    """A place where a rewritten span may not mean what the writer's words did."""

    blank: int
    start: int
    end: int
    """Offsets into that blank's fill. They are equal where something was dropped."""
    kind: str
    """One of "name", "number", "date", "negation", "claim" and "markup"."""
    message: str


class Candidate(BaseModel):
    text: str
    fills: list[str]
    relevance: float | None
    fluency: float | None
    """None only from the model `server`, if its server gives no log-probabilities."""
    tokens: list[list[Token]] = []
    """For each blank. Only gradient steering gives them, and without them the field is left out of JSON."""
    doubts: list[Doubt] = []
    """Where a rewrite may have changed the meaning. Without any, the field is left out of JSON."""

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return _leave_out_defaults(self, dump(self), "tokens", "doubts")


class FillResult(BaseModel):
    draft: str
    blanks: list[BlankResult]
    unmodified: list[Candidate]
    steered: list[Candidate]
    notes: list[str]
    seed: int
    seconds: float
    settings: dict[str, Any]
    versions: dict[str, Any]


class Progress(BaseModel):
    """A result so far. Blanks from index `done` on have no alternatives yet, and their fill is the blank as typed."""

    done: int
    total: int
    result: FillResult
    note_blanks: dict[str, list[int]] = {}
    """Maps each of the result's notes that names blanks to their indices."""


class Shade(BaseModel):
    """A sentence of a text, and the probability that it has the chosen attribute."""

    start: int
    end: int
    relevance: float


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: object) -> Model:
    """`data` as a `model`, or an InkfillError that names the first bad field."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InkfillError(explain(error), "invalid") from None


def explain(error: ValidationError) -> str:
    """The first fault as one line. It never repeats the value, which may be a whole draft."""
    fault = error.errors()[0]
    field = ".".join(str(part) for part in fault["loc"]).encode(errors="replace").decode()[:80] or "the request"
    match fault["type"]:
        case "string_too_long":
            limit = fault["ctx"]["max_length"]
            return f"{field} has {len(fault['input']):,} characters, and the limit is {limit:,}. Shorten or split it."
        case "string_unicode":
            return f"{field} holds a broken character (half of a surrogate pair). Delete it or type it again."
        case "extra_forbidden":
            return f"{field} is not a known field. Check its spelling."
        case "missing":
            return f"{field} is required."
        case "model_type":
            return f"{field} must be a JSON object."
    reason = fault["msg"].removeprefix("Value error, ")
    return f"{field}: {reason[0].lower()}{reason[1:]}."
