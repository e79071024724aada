"""Refuses a condition that is a model's or a person's free text, since "No." would count as true."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ditto.formats.yaml_reader import Document, Where
from ditto.frozen import replace
from ditto.kinds.ask import AskKind
from ditto.kinds.best_of import BestOfKind
from ditto.kinds.fan_out import FanOutKind
from ditto.kinds.plan.kind import PlanKind
from ditto.kinds.repeat import RepeatKind
from ditto.kinds.value import ValueKind
from ditto.kinds.workflow import WorkflowKind
from ditto.templates.rendering import is_template
from ditto.workflow.agents import Condition, Prompt
from ditto.workflow.context import Lineage
from ditto.workflow.definitions import Task, TaskList
from ditto.workflow.references import Reference, Template


class Output(NamedTuple):
    """A task's output, or the part of it under `keys`."""

    task: Task
    lineage: Lineage
    keys: tuple[str, ...] = ()


Names = Mapping[str, list[Output]]  # the outputs that `output`, `previous` and `item` may refer to


class ConditionChecker:
    """Use only on a file with no other problem. Templates must be valid, and each task at its index in the file."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._not_text: set[tuple[Task, tuple[str, ...]]] = set()

    def check_list(self, task_list: TaskList, where: Where, outer: Lineage, names: Names) -> None:
        for index, task in enumerate(task_list.tasks):
            self._check_task(task, (*where, "tasks", index), ((task_list, task), *outer), names)

    def check(self, condition: Template, where: Where, lineage: Lineage, names: Names) -> None:
        for reference in _bare_references(condition, as_condition=True):
            if source := self._source_of_free_text(_outputs(reference, lineage, names)):
                text = ".".join(reference)
                whose, what = (
                    ("a person's", "question") if isinstance(source.kind, AskKind) else ("a model's", "prompt")
                )
                message = (
                    f'{text} is {whose} free text, and even "No." would count as true; '
                    f"give the {what} `fields: {{ok: boolean}}` and test {text}.ok, or compare the text with something"
                )
                self._document.report(where, message)
                return

    def _check_task(self, task: Task, where: Where, lineage: Lineage, names: Names) -> None:
        if task.when is not None:
            self.check(task.when, (*where, "when"), lineage, names)
        for index, check in enumerate(task.checks):
            if isinstance(check, Condition):
                own = {**names, "output": [Output(task, lineage)]}
                self.check(check.that, (*where, "verify", index, "that"), lineage, own)
        match task.kind:
            case FanOutKind(over=over, body=body, item_name=name):
                self._check_task(body, where, lineage, {**names, name: list(_outputs_in(over, ("0",), lineage))})
            case BestOfKind(body=body):
                self._check_task(body, where, lineage, names)
            case RepeatKind(body=body, until=until):
                rounds = [Output(body, lineage)]
                names = {**names, "previous": rounds}
                self.check(until, (*where, "repeat", "until"), lineage, {**names, "output": rounds})
                self._check_task(body, where, lineage, names)
            case TaskList() as task_list:
                self.check_list(task_list, where, lineage, names)
            case PlanKind(assignments=assignments, operations=operations):
                for name, assignment in assignments.items():
                    self._check_task(assignment, (*where, "plan", "agents", name), lineage, names)
                for name, operation in operations.items():
                    items = (
                        {} if operation.each is None else {"item": list(_outputs_in(operation.each, ("0",), lineage))}
                    )
                    self._check_task(operation.task, (*where, "plan", "operations", name), lineage, {**names, **items})

    def _source_of_free_text(self, pending: list[Output]) -> Task | None:
        seen = set()
        while pending:
            output = pending.pop()
            task, _, keys = output
            if task.schema is not None or (task, keys) in seen or (task, keys) in self._not_text:
                continue
            seen.add((task, keys))
            if not keys and _gives_free_text(task):
                return task
            pending += _sources(output)
        self._not_text |= seen
        return None


def _gives_free_text(task: Task) -> bool:
    if isinstance(task.kind, AskKind):
        return task.kind.choices is None
    return isinstance(task.kind, Prompt) or (isinstance(task.kind, PlanKind) and task.kind.wrap_up)


def _sources(output: Output) -> Iterator[Output]:
    """The outputs that `output` is an unchanged copy of."""
    task, lineage, keys = output
    match task.kind:
        case RepeatKind(body=body) | BestOfKind(body=body):
            yield Output(body, lineage, keys)
        case FanOutKind(body=body) if keys and keys[0].lstrip("-").isdecimal():
            yield Output(body, lineage, keys[1:])
        case ValueKind(value=template):
            yield from _outputs_in(template, keys, lineage)
        case PlanKind(wrap_up=False):
            yield from (Output(inner, lineage, keys) for inner in task.inner if _may_end(task.kind, inner))
        case (TaskList() as task_list) | WorkflowKind(listed=task_list):
            outer = lineage if task_list is task.kind else ()
            for end in map(task_list.by_id.__getitem__, task_list.ends):
                yield Output(end, ((task_list, end), *outer), keys)
            if task_list.output is not None:
                yield from _outputs_in(task_list.output, keys, ((task_list, replace(task, ahead=frozenset())), *outer))
            elif final := task_list.final_task:
                yield Output(final, ((task_list, final), *outer), keys)


def _may_end(plan: PlanKind, task: Task) -> bool:
    """Whether the task can come last in a plan, and so give the plan its output."""
    return not any(task.id in operation.after for operation in plan.operations.values())


def _outputs_in(template: Template, keys: tuple[str, ...], lineage: Lineage) -> Iterator[Output]:
    """The outputs that a template, or the part of it under `keys`, refers to without changing them."""
    while keys and isinstance(template, dict | list):
        parts = template if isinstance(template, dict) else {str(index): part for index, part in enumerate(template)}
        template, keys = parts.get(keys[0]), keys[1:]
    for reference in _bare_references(template, as_condition=False):
        yield from _outputs((*reference, *keys), lineage, {})


def _outputs(reference: Reference, lineage: Lineage, names: Names) -> list[Output]:
    match reference:
        case ("tasks", name, "output", *keys):
            for depth, (task_list, enclosing) in enumerate(lineage):
                if task := task_list.by_id.get(name):
                    found = Output(task, ((task_list, task), *lineage[depth + 1 :]), tuple(keys))
                    return [] if name in enclosing.ahead else [found]  # later in a cycle, so still null
        case (name, *keys):
            return [output._replace(keys=(*output.keys, *keys)) for output in names.get(name, ())]
    return []


def _bare_references(template: Template, *, as_condition: bool) -> tuple[Reference, ...]:
    """The references whose values the template gives unchanged, or tests for truth if it is a condition."""
    if not is_template(template):
        return ()
    from ditto.templates.conditions import bare_references  # imports Jinja

    return bare_references(template, as_condition=as_condition)
