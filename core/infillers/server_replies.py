"""Reads what an OpenAI-compatible server sends back: a chat completion, or a complaint."""

import math

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from core.infillers.protocol import Answer

_ANSWER_CHARACTERS = 20_000
_LEAST_LOG_PROBABILITY = -30.0  # servers write -9999 for a token that they did not score


class BadReply(Exception):
    """Its message says what is wrong with the reply, and quotes none of it."""


class _Token(BaseModel):
    token: str
    logprob: float


class _Scores(BaseModel):
    content: list[_Token]


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: _Scores | None = None

    @field_validator("logprobs", mode="wrap")
    @classmethod
    def _if_usable(cls, value: object, read: ValidatorFunctionWrapHandler) -> object:
        """An answer can be used without its log-probabilities, so a fault in those alone does not spoil it."""
        try:
            return read(value)
        except ValidationError:
            return None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Complaint(BaseModel):
    error: "_Complaint | str" = ""
    message: str = ""


def read_answers(reply: bytes, opening: str) -> list[Answer]:
    """An answer that goes on from the `opening` is given with that in front."""
    try:
        return [_answer(choice, opening) for choice in _Completion.model_validate_json(reply).choices]
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "json_invalid":
            raise BadReply("it is not JSON") from None
        raise BadReply(f"it has no usable {'.'.join(map(str, fault['loc'])) or 'choices'}") from None


def complaint_in(reply: bytes) -> str:
    """The message of an error in any of the usual shapes, or "" if the reply holds none."""
    try:
        complaint = _Complaint.model_validate_json(reply)
    except ValidationError:
        return ""
    return complaint.message or (complaint.error if isinstance(complaint.error, str) else complaint.error.message)


def _answer(choice: _Choice, opening: str) -> Answer:
    message = choice.message
    thought, closed, text = (message.content or "").rpartition("</think>")
    if not closed and text.lstrip().startswith("<think>"):
        thought, text = text, ""
    goes_on = text.startswith(tuple(" .,;:!?")) and not text.lstrip().startswith(opening)
    begun = opening + " " * text.startswith(" ") if goes_on else ""
    text = text.strip()[:_ANSWER_CHARACTERS]
    if message.refusal or choice.finish_reason == "content_filter":
        return Answer("", ending="refused")
    if not text and (thought or message.reasoning or message.reasoning_content):
        return Answer("", ending="thinking")
    tokens = choice.logprobs.content if choice.logprobs else []
    scores = tuple((start + len(begun), end + len(begun), score) for start, end, score in _scores(text, tokens))
    return Answer(text and begun + text, scores, "cut" if choice.finish_reason == "length" else "whole")


def _scores(text: str, tokens: list[_Token]) -> tuple[tuple[int, int, float], ...]:
    """Finds the text among the tokens, which may also cover thoughts before it and an end marker after it."""
    start = -"".join(each.token for each in tokens).rfind(text)
    if start > 0 or any(math.isnan(each.logprob) for each in tokens):
        return ()
    scores = []
    for each in tokens:
        scores.append((start, start + len(each.token), min(0.0, max(each.logprob, _LEAST_LOG_PROBABILITY))))
        start += len(each.token)
    return tuple(scores)
