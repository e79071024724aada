"""Runs a list of tasks inside a task: the workflow's own list, a nested one, another file's, or a leader's plan."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks import cleanup
from ditto.tasks.attempt import Attempt, Result, Subgraph
from ditto.tasks.ending import ended_by, waiting_for_ends
from ditto.tasks.kind import InnerTask
from ditto.tasks.namespace import Namespace, OpenList
from ditto.templates.interruptible import interruptible
from ditto.workflow.definitions import Task, TaskList
from ditto.workflow.order import dependents_in, reachable

# Takes a list's namespace and a task's id, and returns the namespace for that task.
Adjust: TypeAlias = Callable[[Namespace, str], Namespace]


def _unchanged(namespace: Namespace, task_id: str) -> Namespace:
    return namespace


async def run_list(tasks: TaskList, outer: Namespace, attempt: Attempt, adjust: Adjust = _unchanged) -> Result:
    namespace = outer.inside(listed := OpenList(tasks, attempt.run.tasks, attempt.state))

    def namespace_of(index: int) -> Namespace:
        task = tasks.tasks[index]
        return adjust(namespace.hiding(listed, task.ahead), task.id)

    subgraph = Subgraph(
        list(tasks.by_id), waiting_for_ends(listed), namespace_of, tasks.on_failure, tasks.concurrency, tasks.left_out
    )
    async with cleanup.afterwards(listed, namespace_of, attempt) as cleanups:
        outcome = await attempt.host.expand(subgraph)
    if outcome.stopped:
        raise failure_inside(attempt.state)
    if end := ended_by(listed):
        is_clean = all(each.is_clean for each in outcome.statuses.values())
        status, output = Status.COMPLETED if is_clean else Status.PARTIAL, end.output
    else:
        status = _status_of(tasks.tasks, outcome.statuses)
        output = await interruptible(_output, tasks, attempt, namespace, status)
    if status is Status.FAILED:
        raise failure_inside(attempt.state, output)
    return Result(output, status=Status.PARTIAL if cleanups.failed else status)


def started_in_list(
    tasks: TaskList, state: TaskState, outer: Namespace, run: RunState, adjust: Adjust = _unchanged
) -> Iterator[InnerTask]:
    namespace = outer.inside(OpenList(tasks, run.tasks, state))
    for child in state.children:
        if child.name in tasks.by_id:
            yield InnerTask(tasks.by_id[child.name], child, adjust(namespace, child.name))


def failure_inside(state: TaskState, output: Json = None) -> Failure:
    """The failure that a task inherits from those inside it."""
    optional = {
        inner.address for each in state.walk() if each.outline.optional and each is not state for inner in each.walk()
    }
    # Prefer a required task's failure to an optional one's, and any failure to a rejection, which no retry can help.
    first = min(state.failures(), key=lambda each: (each["task"] in optional, each["code"] == Code.REJECTED))
    message, final = f"{first['task']}: {first['message']}", first["code"] == Code.REJECTED
    return Failure(first["code"], message, final=final, inherited=True, output=output)


def _output(tasks: TaskList, attempt: Attempt, namespace: Namespace, status: Status) -> Json:
    if tasks.output is None:
        return namespace.find(tasks.final_task.id).output if tasks.final_task else None
    try:
        return attempt.masking_renderer(namespace).data(tasks.output)
    except Failure as failure:
        if status is Status.COMPLETED or (status is Status.PARTIAL and failure.code != Code.TEMPLATE_ERROR):
            raise
        return None  # the template wanted the output of a task that failed, which is already reported


def _status_of(tasks: Sequence[Task], statuses: Mapping[str, Status]) -> Status:
    """After a failure, a list is partial if any of its final tasks succeeded, and otherwise failed."""
    if all(statuses[task.id].is_clean for task in tasks):
        return Status.COMPLETED
    # A `join: settled` task runs whatever happened, so neither it nor its dependents are a sign of progress.
    dependents = dependents_in(tasks)
    ignored = reachable((task.id for task in tasks if task.settled), lambda name: dependents[name])
    if len(ignored) == len(tasks):
        ignored = set()
    if any(status.succeeded for name, status in statuses.items() if name not in ignored):
        ignored |= {name for name, status in statuses.items() if status is Status.SKIPPED and not dependents[name]}
    final = (task.id for task in tasks if task.id not in ignored and ignored.issuperset(dependents[task.id]))
    return Status.PARTIAL if any(statuses[name].succeeded for name in final) else Status.FAILED
