from enum import StrEnum, auto


class Status(StrEnum):
    """The status of a task or an item."""

    PENDING = auto()
    IN_PROGRESS = auto()
    PAUSED = auto()
    AWAITING_APPROVAL = auto()
    AWAITING_ANSWER = auto()
    REVISING = auto()
    WAITING = auto()  # for a deferred effect, such as a call in a batch
    BLOCKED = auto()
    COMPLETED = auto()
    PARTIAL = auto()
    FAILED = auto()
    SKIPPED = auto()

    @property
    def succeeded(self) -> bool:
        return self in _SUCCEEDED

    @property
    def has_ended(self) -> bool:
        return self in _ENDED

    @property
    def is_clean(self) -> bool:
        return self in _CLEAN

    @property
    def awaits_person(self) -> bool:
        return self in _AWAITS_PERSON


_AWAITS_PERSON = (Status.AWAITING_APPROVAL, Status.AWAITING_ANSWER)
_SUCCEEDED = (Status.COMPLETED, Status.PARTIAL)
_ENDED = (*_SUCCEEDED, Status.FAILED, Status.SKIPPED)
_CLEAN = (Status.COMPLETED, Status.SKIPPED)


class RunStatus(StrEnum):
    RUNNING = auto()
    STOPPED = auto()
    INTERRUPTED = auto()
    PAUSED = auto()
    BLOCKED = auto()
    COMPLETED = auto()
    PARTIAL = auto()
    FAILED = auto()

    @property
    def has_report(self) -> bool:
        return self in (RunStatus.COMPLETED, RunStatus.PARTIAL, RunStatus.FAILED)

    @property
    def has_ended(self) -> bool:
        return self.has_report or self is RunStatus.STOPPED
