"""The ways of taking back a task's work, from the least to the most."""

from ditto.data import EMPTY
from ditto.state.parts import Basis, Progress, Questions, TaskResult, Work
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus


def forget_effects(run: RunState, task: TaskState) -> None:
    """Makes the task perform its effects again. Without a new generation, a worker would return the old results."""
    task.work = task.work._replace(generation=run.seq, effects=EMPTY, deferred=EMPTY)


def forget_answers(task: TaskState) -> None:
    if task.questions.latest:
        task.questions = Questions(replaced_unseen=True, reset_at=task.questions.reset_at)


def discard_attempt(run: RunState, task: TaskState) -> None:
    """Makes the task render its templates again, as well as perform its effects again."""
    task.work = Work(run.seq)


def reopen(run: RunState, task: TaskState) -> None:
    """Takes back the task's result, and the artifacts that show the result."""
    task.result = TaskResult()
    if task.progress.before_block:
        task.progress = task.progress._replace(before_block=None)
    release_artifacts(run, task)
    if task is run.root:
        run.output = run.delivery = None


def release_artifacts(run: RunState, task: TaskState) -> None:
    """Marks the task's artifacts as withdrawn, unless another task has published the same content."""
    for name in task.footprint.files:
        owners = run.files.artifacts.get(name, {})
        if (sha256 := owners.pop(task.address, None)) and sha256 not in owners.values():
            run.files.withdrawn[name] = sha256


def reopen_parents(run: RunState, task: TaskState) -> None:
    for each in task.lineage():
        if "winner" in each.evidence:
            each.evidence = {key: entry for key, entry in each.evidence.items() if key != "winner"}
        if each.result.ended or (each.held and each is not task):
            reopen(run, each)
            run.move(each, Progress())
    if run.status.has_report:
        run.status = RunStatus.BLOCKED


def withdraw(run: RunState, task: TaskState, reason: str) -> None:
    """Makes the task start over. Keeps its footprint, any cleanup that it owes, and any rejection or correction."""
    reopen(run, task)
    task.basis = Basis(withdrawal=reason)
    task.work = Work(run.seq, in_flight=task.work.in_flight)
    task.review = task.review._replace(verdict=None, revisions=())
    task.inner = task.inner._replace(plans=())
    forget_answers(task)
    run.move(task, Progress())


def withdraw_unless_once_only(run: RunState, task: TaskState, reason: str) -> None:
    """As `withdraw`, but a succeeded task with unrecoverable effects keeps its result, for --keep-completed."""
    if task.footprint.unrecoverable_effects and task.ended_as and task.ended_as.succeeded:
        task.basis = Basis(withdrawal=reason)
    else:
        withdraw(run, task, reason)


def withdraw_children(run: RunState, task: TaskState, reason: str) -> None:
    for child in task.children:
        run.batches.replies.reject(child.walk(), run.seq)
        for each in child.walk():
            withdraw_unless_once_only(run, each, reason)
