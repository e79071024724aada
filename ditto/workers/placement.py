"""Tracks which worker each attempt is on, and in whose folder files were changed."""

import os
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from ditto.errors import Code, Failure
from ditto.files.workspace import Workspace
from ditto.frozen import frozen
from ditto.state.events import Body, EffectFinished, FilePublished, TaskStarted
from ditto.state.task import TaskState
from ditto.traits import Children

RUNNER_FOLDER = ""  # the `folders.identity` of the runner's folder
NOT_SHARED_ADVICE = "pass the data as a task's output, or put the project on shared storage (`ditto worker --workdir`)"


class WorkerPlacement:
    """Built from a run's events, as its state is. The keys that stand for tasks are their addresses."""

    def __init__(self) -> None:
        self.pins: dict[str, dict[str, str]] = {}  # task → queue → the worker that its current attempt is on
        self.unshared: dict[str, str] = {}  # path → the worker that last changed it, in a folder of its own
        self._unshared_by_task: dict[str, list[str]] = {}  # task → the paths that it added to `unshared`
        # task → folder → a description of one change there, made by the task or by a task inside it
        self._changes: dict[str, dict[str, str]] = {}

    def observe(self, task: TaskState, event: Body) -> None:
        match event:
            case TaskStarted() if event.starts_over or task.work.rendered is None:
                self._begin_attempt(task)
            case EffectFinished():
                if event.worker and event.site:
                    self.pins.setdefault(task.address, {})[event.site["queue"]] = event.worker
                    self._note_changes(task, event.site["changed"], event.site["folder"], event.worker)
                self._note_changes(task, list(event.result.get("written", ())))
            case FilePublished(artifact=False) if event.before != event.sha256:
                self._note_changes(task, [event.path])

    def changes_before(self, task: TaskState, tasks: Mapping[str, TaskState]) -> dict[str, str]:
        """For each folder, describes one change made there by the task, an earlier round, or a task it waits for."""
        if not self._changes:
            return {}
        before = {task, *(each for each in task.lineage() if each.traits.children is Children.ROUNDS)}
        stack = list(task.lineage())
        while stack:
            each = stack.pop()
            for name in each.outline.waits_for:
                if each.parent and (earlier := tasks.get(each.parent.address_of(name))) and earlier not in before:
                    before.add(earlier)
                    stack.append(earlier)
        return {folder: change for each in before for folder, change in self._changes.get(each.address, {}).items()}

    def _begin_attempt(self, task: TaskState) -> None:
        """Forgets the worker and the changes of the task's previous attempt."""
        self.pins.pop(task.address, None)
        for path in self._unshared_by_task.pop(task.address, ()):
            self.unshared.pop(path, None)
        if task.address in self._changes:
            for each in task.lineage():
                inside = (self._changes.get(child.address, {}) for child in each.children)
                self._changes[each.address] = {
                    folder: change for changes in inside for folder, change in changes.items()
                }

    def _note_changes(self, task: TaskState, paths: list[str], folder: str = RUNNER_FOLDER, worker: str = "") -> None:
        if not paths:
            return
        where = "the folder of `ditto run`" if folder == RUNNER_FOLDER else f"the folder of worker {worker}"
        for each in task.lineage():
            self._changes.setdefault(each.address, {}).setdefault(
                folder, f"{task.address} changed {paths[0]} in {where}"
            )
        if folder == RUNNER_FOLDER:
            for path in paths:
                self.unshared.pop(path, None)
        else:
            self.unshared.update(dict.fromkeys(paths, worker))
            self._unshared_by_task.setdefault(task.address, []).extend(paths)


@frozen
class RunnerWorkspace(Workspace):
    """Refuses to read a file that a worker has changed in a folder of its own, since the runner's copy is stale."""

    unshared: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_behind(self) -> bool:
        return bool(self.unshared)

    def existing(self, name: str) -> Path:
        if self.unshared:
            path = self.locate(name)
            self._check_shared([self.name_of(each) for each in (path, *path.parents)])
        return super().existing(name)

    def glob(self, pattern: str) -> list[str]:
        if self.unshared:
            from_root = os.path.normpath(self.key_for(pattern))
            self._check_shared([*self.at(".").matching(self.unshared, from_root), *map(str, Path(from_root).parents)])
        return super().glob(pattern)

    def _check_shared(self, names: list[str]) -> None:
        if name := next((each for each in names if each in self.unshared), None):
            message = f"{name} was changed in the folder of worker {self.unshared[name]}, which `ditto run` cannot see"
            raise Failure(Code.NOT_SHARED, f"{message}; {NOT_SHARED_ADVICE}", final=True)
