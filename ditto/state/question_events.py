"""The events of asking a person a question."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from ditto.data import ABSENT, Json

TEXT = {"type": "string", "minLength": 1}  # the schema of a question that takes any text


class QuestionAsked(NamedTuple):
    subject: str  # a hash of the question and its step; an answer must quote it
    text: str
    schema: Json  # that the answer must fit
    asker: str | None = None  # the agent or MCP server that asks, in words; None for an `ask` task
    step: str = ""
    problem: str | None = None  # why an answer that was given ahead, or recorded, was not accepted


class QuestionAnswered(NamedTuple):
    subject: str
    answer: Json = ABSENT  # ABSENT if the person declined
    reason: str | None = None  # for declining

    @property
    def is_declined(self) -> bool:
        return self.answer is ABSENT


class AnswersGiven(NamedTuple):
    """With --answer, ahead of the questions."""

    answers: Mapping[str, Json]  # by a pattern of addresses


QuestionEvent: TypeAlias = QuestionAsked | QuestionAnswered | AnswersGiven
