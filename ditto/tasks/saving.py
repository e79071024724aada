"""What `write` must know about a task: whether its result has a gap, what it was written for, and what it has read."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial

from ditto.data import File, Json, as_text, digest, unpack
from ditto.executors.publishing import sha256_of
from ditto.executors.writing.record import SourceFiles
from ditto.executors.writing.writer import Write
from ditto.state.shapes import Rendered
from ditto.state.sources import SourceKind
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.attempt import Attempt
from ditto.tasks.ending import ended_by
from ditto.tasks.namespace import Namespace, OpenList
from ditto.tasks.prompt_context import given_to
from ditto.templates.rendering import compile_template, is_template, strings_in
from ditto.traits import Children
from ditto.workflow.actions import CommandTemplate
from ditto.workflow.definitions import Task, TaskList
from ditto.workflow.items import natural_key
from ditto.workflow.references import named, omits_failures


def write_for(name: str, content: bytes, rendered: Rendered, attempt: Attempt) -> Write:
    may_replace = partial(_may_replace, name, rendered, attempt)
    return Write(name, content, _sources(attempt), may_replace, partial(_is_a_source, attempt))


def gap_in(attempt: Attempt) -> str | None:
    """The address of a failed task or item that the result silently lacks, unless the author has accepted that."""
    task, state = attempt.task, attempt.state
    if not attempt.run.has_failed or task.settled:
        return None
    if listed := task.kind.task_list:
        end = ended_by(OpenList(listed, attempt.run.tasks, state))
        names = {end.name} if end else _names_in_output(listed)
        inner: Sequence[TaskState] = [each for each in state.children if each.name in names]
    elif state.has_items:
        inner = [] if task.kind.accepts_gaps else state.children
    elif task.kind.children is Children.ROUNDS and task.kind.wrapped:
        inner = rounds_that_count(task.kind.wrapped, state)
    elif task.kind.children is Children.PLANNED and not task.kind.accepts_gaps:
        inner = [each for each in state.children if not state.dependents_of(each)][-1:]  # its output is the plan's
    else:  # a candidate that failed is no gap, and a leader who wraps up is told what failed
        inner = [each for each in state.children if each.status.succeeded]
    return next(filter(None, map(_gap_of, inner)), None) or gap_in_data(attempt)


def gap_in_data(attempt: Attempt) -> str | None:
    """As `gap_in`, for what the task is given."""
    task, namespace = attempt.task, attempt.namespace
    if not attempt.run.has_failed or task.settled:
        return None
    if gap := gap_in_values(task, attempt.state, namespace):
        return gap
    used = [namespace.find(name) for name in named("successes", task.uses)] + given_to(task, attempt.state, namespace)
    return next(filter(None, map(_gap_of, used)), None)


def gap_in_values(task: Task, state: TaskState, namespace: Namespace) -> str | None:
    """As `gap_in`, for the task's use of `inputs` and `previous`."""
    if namespace.gap_in_inputs and any(each[0] == "inputs" for each in task.uses):
        return namespace.gap_in_inputs
    if ("previous",) in task.uses:
        for each in state.lineage():
            if each.parent and each.parent.traits.children is Children.ROUNDS:
                return _gap_of(each.parent.children[int(each.name) - 2]) if each.name != "1" else None
    return None


def rounds_that_count(body: Task, repeat: TaskState) -> Sequence[TaskState]:
    """The rounds that the result rests on. One that starts afresh makes good any failure before it."""
    return repeat.children if ("previous",) in body.uses else repeat.children[-1:]


def _gap_of(task: TaskState) -> str | None:
    if task.is_rejected or (task.outline.optional and task.status is not Status.COMPLETED):
        return None
    if task.status in (Status.FAILED, Status.BLOCKED):
        return next((each["task"] for each in task.failures()), task.address)
    return task.result.gap


def _names_in_output(listed: TaskList) -> set[str]:
    if listed.output is None:
        return {listed.final_task.id} if listed.final_task else set()
    texts = (text for _, text in strings_in(listed.output) if is_template(text))
    return {each[1] for text in texts for each in compile_template(text).references if omits_failures(each)}


def _sources(attempt: Attempt) -> SourceFiles:
    names, history = _files_of(attempt.state, attempt), attempt.run.sources
    if not names and is_template(path := attempt.task.write) and ("index",) in compile_template(path).references:
        items = (each for each in attempt.state.lineage() if each.is_item)
        return SourceFiles([], digest([natural_key(unpack(each.item)) or each.item for each in items]))
    versions = [sorted(filter(None, history.versions_read(SourceKind.FILE.key(name)))) for name in names]
    return SourceFiles(names, digest(versions) if names and all(versions) else None)


def _is_a_source(attempt: Attempt, content_hash: str) -> bool:
    others = (item for each in attempt.state.lineage() for item in each.items)
    versions = ([[sha256_of(attempt.workspace.root / name)] for name in _files_of(item, attempt)] for item in others)
    return content_hash in map(digest, versions)


def _files_of(task: TaskState, attempt: Attempt) -> list[str]:
    """The files that the items around the task stand for: those from `files()`, and paths that have been read."""
    workspace, history = attempt.workspace, attempt.run.sources
    found = []
    for item in task.lineage():
        for value in _leaves(unpack(item.item)) if item.is_item else ():
            path = workspace.key_for(value["path"] if isinstance(value, File) else value)
            if (isinstance(value, File) or history.was_read(path)) and (workspace.root / path).is_file():
                found.append(posixpath.normpath(path))
    return list(dict.fromkeys(found))


def _leaves(value: Json) -> Iterator[File | str]:
    """Lists are passed over: a file that is written for several sources outlives any one of them."""
    if isinstance(value, File | str):
        yield value
    elif isinstance(value, dict):
        for inner in value.values():
            yield from _leaves(inner)


def _may_replace(name: str, rendered: Rendered, attempt: Attempt, on_disk: str) -> bool:
    """Whether the task is told to overwrite the file, or its result was made from the file as it is now."""
    if attempt.task.overwrite:
        return True
    command = {key: value for key, value in rendered.items() if key not in ("write", "artifact")}
    if isinstance(attempt.task.kind, CommandTemplate) and attempt.workspace.name_from_base(name) in as_text(command):
        return True
    key, reads = SourceKind.FILE.key(name), attempt.sources.reads
    readers = attempt.run.sources.readers_of(key, on_disk)
    if reads.get(key) == on_disk or any(each.address in readers for each in attempt.state.lineage()):
        return True
    return bool(readers) and any(each.address in readers for task in _suppliers(attempt) for each in task.walk())


def _suppliers(attempt: Attempt) -> set[TaskState]:
    """In each list around the task, the one that holds it, and those whose results have gone into that one.

    The condition of an `end` task above it counts too, since it decides whether the task runs, as its own `when` does.
    """
    found, around = {attempt.state}, set(attempt.state.lineage())
    found.update(given_to(attempt.task, attempt.state, attempt.namespace))
    wanted: set[str] = set()
    for listed in attempt.namespace.lists:
        by_id = listed.tasks.by_id
        wanted.update(each.name for each in around | found if each.parent is listed.owner)
        wanted.update(name for name, order in listed.tasks.ends.items() if not wanted.isdisjoint(order.after))
        pending, seen = list(wanted & by_id.keys()), set()
        while pending:
            if (name := pending.pop()) in by_id and name not in seen:
                seen.add(name)
                more = [*named("results", by_id[name].uses), *by_id[name].body.context.named]
                wanted.update(more)
                pending += more
        found.update(state for name in seen if (state := listed.get(name)) and state not in around)
        wanted -= seen
    return found
