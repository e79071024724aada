"""A task's status as people are shown it. What a person decided says more than "pending" or "failed"."""

from enum import StrEnum, auto
from typing import TypeAlias

from ditto.state.task import TaskState
from ditto.statuses import Status


class Decided(StrEnum):
    REJECTED = auto()
    # These two last until a runner acts on the decision.
    APPROVED = auto()
    ANSWERED = auto()


ShownStatus: TypeAlias = Status | Decided


def shown_status(task: TaskState) -> ShownStatus:
    status = task.progress.status
    if status is Status.FAILED and task.is_rejected:
        return Decided.REJECTED
    if status is not Status.PENDING:
        return status
    question = task.questions.latest
    match task.progress.reason:
        case "approved; not yet taken up":
            return Decided.APPROVED
        case "rejected; not yet taken up":
            return Decided.REJECTED
        case "answered; not yet taken up" if question:
            return Decided.ANSWERED
        case "declined; not yet taken up" if question:  # an agent or a server goes on without the answer
            return Decided.ANSWERED if question.asker else Decided.REJECTED
    return status
