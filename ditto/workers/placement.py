"""Which worker did what, and in whose folder files were changed."""

from collections.abc import Mapping

from ditto.data import Json
from ditto.state.task import TaskState
from ditto.workflow.definitions import Repeat

RUNNERS = ""  # the runner's folder, and that of every worker that shares it
SHARE_OR_OUTPUT = "hand the data on as an output, or put the project on shared storage (`ditto worker --workdir`)"


class WorkerPlacement:
    def __init__(self) -> None:
        self.pins: dict[TaskState, dict[str, str]] = {}  # queue → the worker in whose folder the attempt is
        self.stranded: dict[str, str] = {}  # path → the worker in whose own folder it was last changed
        self._stranded_by: dict[TaskState, list[str]] = {}
        self._changes: dict[TaskState, dict[str, str]] = {}  # folder → one change there, by the task or one inside it

    def begin_attempt(self, record: TaskState) -> None:
        record.workers = ()
        self.pins.pop(record, None)
        for path in self._stranded_by.pop(record, ()):
            self.stranded.pop(path, None)
        if record in self._changes:
            for each in record.lineage():
                inside = (self._changes.get(child, {}) for child in each.children)
                self._changes[each] = {folder: change for changes in inside for folder, change in changes.items()}

    def note_work(self, record: TaskState, worker: str, site: Json) -> None:
        """A `site` is the `queue`, the worker's `folder` and the paths `changed` there."""
        if worker not in record.workers:
            record.workers += (worker,)
        if site:
            self.pins.setdefault(record, {})[site["queue"]] = worker
            self.note_changes(record, site["changed"], site["folder"], worker)

    def note_changes(self, record: TaskState, paths: list[str], folder: str = RUNNERS, worker: str = "") -> None:
        if not paths:
            return
        where = "the runner's folder" if folder == RUNNERS else f"the folder of worker {worker}"
        for each in record.lineage():
            self._changes.setdefault(each, {}).setdefault(folder, f"{record.address} changed {paths[0]} in {where}")
        if folder == RUNNERS:
            for path in paths:
                self.stranded.pop(path, None)
        else:
            self.stranded.update(dict.fromkeys(paths, worker))
            self._stranded_by.setdefault(record, []).extend(paths)

    def changes_before(self, record: TaskState, tasks: Mapping[str, TaskState]) -> dict[str, str]:
        """For each folder, one change that was made there by this attempt or by anything that it comes after."""
        if not self._changes:
            return {}
        before = {record, *(each for each in record.lineage() if each.kind == Repeat.keyword)}
        stack = list(record.lineage())
        while stack:
            task = stack.pop()
            for name in task.waits_for:
                if task.parent and (earlier := tasks.get(task.parent.address_of(name))) and earlier not in before:
                    before.add(earlier)
                    stack.append(earlier)
        return {folder: change for each in before for folder, change in self._changes.get(each, {}).items()}
