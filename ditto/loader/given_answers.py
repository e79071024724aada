"""Checks the answers that are given with --answer, before anything runs."""

import re
from collections.abc import Iterator, Mapping

from ditto.data import Json
from ditto.errors import DittoError
from ditto.formats.answers import Misfit, fitted
from ditto.kinds.ask import AskKind, answer_schema
from ditto.masking.masker import Masker
from ditto.state.patterns import closest
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.templates.rendering import has_templates
from ditto.words import listing, suggest
from ditto.workflow.definitions import Task, Workflow
from ditto.workflow.references import Verbatim


def check(answers: Mapping[str, Json], workflow: Workflow, masker: Masker) -> None:
    """An answer to a question whose choices or schema have templates is checked when the question is asked."""
    for address, answer in answers.items():
        if secrets := masker.names_in(answer):
            raise DittoError(f"--answer {address} holds the secret {listing(sorted(secrets))}, which would be recorded")
        task = _task_at(address, workflow)
        if not isinstance(task.kind, AskKind):
            raise DittoError(f"--answer is for `ask` tasks, and {address} is a `{task.kind.keyword}` task")
        schema = answer_schema(task.kind.choices, task.schema)
        if isinstance(schema, Verbatim) or not has_templates(schema):
            try:
                fitted(answer, schema)
            except Misfit as misfit:
                raise DittoError(f"--answer {address} is not valid: {misfit}") from None


def notice(answers: Mapping[str, Json], run: RunState, again: list[TaskState]) -> str | None:
    """Names the tasks for which a new answer comes too late. `again` are the tasks that --from names."""
    new = {key for key, value in answers.items() if key not in run.given_answers or run.given_answers[key][0] != value}
    late = [
        task.address
        for task in (run.tasks.values() if new else ())
        if task.is_leaf and (task.status.succeeded or task.questions.answers) and closest(answers, task) in new
        if not any(each in again for each in task.lineage())
    ]
    return f"Already answered: {listing(late)}. To change an answer, resume with --from too." if late else None


def _task_at(address: str, workflow: Workflow) -> Task:
    task = workflow.root
    for name in re.sub(r"\[.*?\](?=[.\[]|$)", "", address).split("."):
        known = {inner.id: inner for inner in task.body.inner}
        if name not in known:
            deeper = next((each for each in _paths(workflow.root) if each.endswith(f".{name}")), None)
            hint = f"; did you mean '{deeper}'?" if deeper else suggest(name, known)
            raise DittoError(f"--answer: there is no task '{name}'{hint}")
        task = known[name]
    return task.body


def _paths(parent: Task) -> Iterator[str]:
    for task in parent.body.inner:
        yield task.id
        yield from (f"{task.id}.{inner}" for inner in _paths(task))
