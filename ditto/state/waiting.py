"""The one way that a task waits for the outside world.

The task raises `Waiting` with an event that says why. The runner journals the event and frees the task's slot. The
task goes on when a decision for it arrives, or at the next resume. If it waits for a deferred effect, it goes on when
that effect's result arrives.
"""

from collections.abc import Sequence

from ditto.state.events import EffectDeferred, TaskBlocked, TaskHeld, TaskSuspended
from ditto.state.question_events import QuestionAsked
from ditto.statuses import Status


class Waiting(Exception):
    def __init__(
        self,
        event: TaskHeld | QuestionAsked | EffectDeferred | TaskBlocked | TaskSuspended,
        also: Sequence[EffectDeferred] = (),
    ) -> None:
        """`also` are effects that were deferred at the same time."""
        self.event = event
        self.also = also


def combined(interruptions: Sequence[Exception]) -> Exception:
    """What to raise when effects that ran side by side were interrupted. No deferral is lost if the task waits."""
    first, *others = interruptions
    if not isinstance(first, Waiting):
        return first
    events = (each.event for each in others if isinstance(each, Waiting))
    return Waiting(first.event, [each for each in events if isinstance(each, EffectDeferred)])


def blocked(reason: str) -> Waiting:
    """The task cannot go on until something outside the run changes. A resume begins its attempt again."""
    return Waiting(TaskBlocked(reason, waiting=True))


def not_recoverable(reason: str) -> Waiting:
    """The task would repeat an action that must happen only once."""
    return Waiting(TaskBlocked(reason, waiting=True, needs_naming=True))


def paused() -> Waiting:
    return Waiting(TaskSuspended(Status.PAUSED, None))
