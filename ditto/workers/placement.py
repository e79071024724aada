"""Which worker did what, and in whose folder files were changed."""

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

RUNNERS = ""  # the runner's folder, and that of every worker that shares it
SHARE_OR_OUTPUT = "hand the data on as an output, or put the project on shared storage (`ditto worker --workdir`)"


class WorkerPlacement:
    """A fold over a run's events, beside its state. Tasks are known by their addresses."""

    def __init__(self) -> None:
        self.pins: dict[str, dict[str, str]] = {}  # task → queue → the worker in whose folder its attempt is
        self.stranded: dict[str, str] = {}  # path → the worker in whose own folder it was last changed
        self._stranded_by: dict[str, list[str]] = {}
        self._changes: dict[str, dict[str, str]] = {}  # task → folder → a change there, by it or a task inside it

    def observe(self, task: TaskState, event: Body) -> None:
        match event:
            case TaskStarted() if event.fresh or task.work.rendered is None:
                self._begin_attempt(task)
            case EffectFinished():
                if event.worker and event.site:
                    self.pins.setdefault(task.address, {})[event.site["queue"]] = event.worker
                    self._note_changes(task, event.site["changed"], event.site["folder"], event.worker)
                self._note_changes(task, list(event.result.get("written", ())))
            case FilePublished(artifact=False) if event.before != event.sha256:
                self._note_changes(task, [event.path])

    def changes_before(self, task: TaskState, tasks: Mapping[str, TaskState]) -> dict[str, str]:
        """For each folder, one change that was made there by this attempt or by anything that it comes after."""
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
        self.pins.pop(task.address, None)
        for path in self._stranded_by.pop(task.address, ()):
            self.stranded.pop(path, None)
        if task.address in self._changes:
            for each in task.lineage():
                inside = (self._changes.get(child.address, {}) for child in each.children)
                self._changes[each.address] = {
                    folder: change for changes in inside for folder, change in changes.items()
                }

    def _note_changes(self, task: TaskState, paths: list[str], folder: str = RUNNERS, worker: str = "") -> None:
        if not paths:
            return
        where = "the runner's folder" if folder == RUNNERS else f"the folder of worker {worker}"
        for each in task.lineage():
            self._changes.setdefault(each.address, {}).setdefault(
                folder, f"{task.address} changed {paths[0]} in {where}"
            )
        if folder == RUNNERS:
            for path in paths:
                self.stranded.pop(path, None)
        else:
            self.stranded.update(dict.fromkeys(paths, worker))
            self._stranded_by.setdefault(task.address, []).extend(paths)


@frozen
class RunnersWorkspace(Workspace):
    """Refuses to read a file that a worker has changed in a folder of its own, since the copy here is stale."""

    stranded: Mapping[str, str] = field(default_factory=dict)

    def existing(self, name: str) -> Path:
        if self.stranded:
            path = self.locate(name)
            self._refuse([self.name_of(each) for each in (path, *path.parents)])
        return super().existing(name)

    def glob(self, pattern: str) -> list[str]:
        if self.stranded:
            from_root = os.path.normpath(self.key_for(pattern))
            self._refuse([*self.at(".").matching(self.stranded, from_root), *map(str, Path(from_root).parents)])
        return super().glob(pattern)

    def _refuse(self, names: list[str]) -> None:
        if name := next((each for each in names if each in self.stranded), None):
            message = f"{name} was changed in the folder of worker {self.stranded[name]}, which the runner cannot see"
            raise Failure(Code.NOT_SHARED, f"{message}; {SHARE_OR_OUTPUT}", final=True)
