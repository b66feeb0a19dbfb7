"""Checks what an owner typed, and names a faulty field in words that suit both the page and the command line."""

from pydantic import ValidationError

from core.base.errors import InkfillError
from core.base.schema import Model, explain

FIELDS = {
    "name": "The study's name",
    "rater": "The rater's id",
    "design": "The design",
    "criteria": "The list of criteria",
    "pairs": "The list of pairs",
    "target": "The target of raters for each text or pair",
    "cap": "The cap on texts for one rater",
    "checks": "The number of attention checks",
    "min_seconds": "The time under which a rater is flagged as fast",
    "hold_minutes": "The time after which a text is reassigned",
    "title": "The title",
    "consent": "The consent",
    "instructions": "The text of the instructions",
    "screening": "The list of screening questions",
    "code": "The completion code",
    "screen_out_code": "The code for those screened out",
    "return_code": "The code for those who do not take part",
    "simulated": "Whether the raters are simulated",
    "systems": "The list of systems",
    "attribute": "The attribute",
    "relevance": "Relevance",
    "fluency": "Fluency",
    "seed": "The seed",
}
_DEMANDS = {
    "greater_than": "must be more than {gt:,g}",
    "greater_than_equal": "must be at least {ge:,g}",
    "less_than": "must be less than {lt:,}",
    "less_than_equal": "must be at most {le:,g}",
    "int_from_float": "must be a whole number",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number",
    "too_short": "is empty",
    "too_long": "has {actual_length:,} entries, and the limit is {max_length:,}",
    "string_too_long": "has a text that is over the limit of {max_length:,} characters",
    "value_error": "cannot be stored: {error}",
}


def checked(model: type[Model], data: object) -> Model:
    """Returns `data` as a `model`, or raises an InkfillError about the first faulty field."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        field = next((FIELDS[part] for part in reversed(fault["loc"]) if part in FIELDS), None)
        if not field or fault["type"] not in _DEMANDS:
            raise InkfillError(explain(error), "invalid") from None
        raise InkfillError(f"{field} {_DEMANDS[fault['type']].format(**fault.get('ctx', {}))}.", "invalid") from None
