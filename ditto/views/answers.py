"""Which models answered, where the workflow alone does not say, and why any task escalated."""

from collections import Counter
from collections.abc import Iterator

from ditto.state.run import RunState
from ditto.state.shapes import EscalationEvidence
from ditto.state.task import TaskState
from ditto.views.text import one_line


class EscalationJson(EscalationEvidence):
    task: str


def answered_by(run: RunState) -> dict[str, str]:
    """The model of each prompt that succeeded, by address."""
    return {task.address: task.model for task in _prompts(run) if task.model and (task.status.succeeded or task.held)}


def escalations(run: RunState) -> list[EscalationJson]:
    return [EscalationJson(task=task.address, **each) for task in _prompts(run) for each in _escalations_of(task)]


def remark(task: TaskState) -> str:
    """Such as "by lab/big, after lab/small (failed a check)"."""
    if not task.model:
        return ""
    earlier = ", ".join(f"{each['model']} ({each['cause']})" for each in _escalations_of(task))
    return one_line(f"by {task.model}, after {earlier}" if earlier else f"by {task.model}", 300)


def summary(run: RunState) -> Iterator[str]:
    if models := Counter(answered_by(run).values()):
        yield f"Answered by {_tally(models)}"
    if causes := Counter(f"{each['model']} ({each['cause']})" for each in escalations(run)):
        yield f"Escalated from {_tally(causes)}"


def _tally(counts: Counter[str]) -> str:
    return one_line("; ".join(f"{name}: {number:,}" for name, number in counts.most_common()), 500)


def _prompts(run: RunState) -> Iterator[TaskState]:
    return (task for task in run.root.walk() if task.evidence and task.traits.asks_model)


def _escalations_of(task: TaskState) -> list[EscalationEvidence]:
    return [each for each in task.evidence.values() if each["type"] == "escalation"]
