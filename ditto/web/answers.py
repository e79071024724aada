"""What a task has answered so far, whether or not a person has decided on it."""

from ditto.data import ABSENT, Json, unpack
from ditto.state.events import TaskHeld
from ditto.state.task import TaskState
from ditto.web.watch import RunSnapshot


def latest_answer(snapshot: RunSnapshot, task: TaskState) -> Json:
    """The task's output, or else the result that awaits a decision, or has had one that no runner has acted on."""
    if task.held:
        return task.awaiting if task.held.has_output else None
    if task.output is not None:
        return task.output
    verdict = task.review.verdict
    if verdict and verdict.approved and verdict.output is not ABSENT:
        return unpack(verdict.output)
    if verdict or task.review.rejection:  # the state has dropped what was held
        events = reversed(snapshot.journal.history_of(snapshot.state.id, task))
        held = next((event.body for event in events if isinstance(event.body, TaskHeld)), None)
        if held and held.has_output:
            return unpack(held.output)
    return task.details.get("stdout")


def is_prose(task: TaskState) -> bool:
    """Whether the task's text is likely to be Markdown: a model wrote it, and not for a file of another type."""
    target = task.held.target if task.held else None
    files = [*task.footprint.files, *(target[:1] if target else ())]
    is_for_reading = all(name.lower().endswith((".md", ".markdown", ".mdx")) for name in files)
    return is_for_reading and any(each.traits.asks_model for each in task.walk())
