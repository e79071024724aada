"""What chooses the paths that a workflow writes, which says whether a file that a run leaves out is still wanted."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from ditto.data import Json, digest
from ditto.state.run import RunState
from ditto.state.sources import SourceKind, parse_key
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.templates.rendering import compile_template, is_template, strings_in
from ditto.workflow.definitions import Task, TaskList
from ditto.workflow.references import Template

# A path that comes of one of these may be new in each run, as a dated one is.
_CHANGING = frozenset({"tasks", "run", "env", "secrets", "previous", "upstream"})

Ids = tuple[str, ...]  # of a task and those around it, outermost first


class PathChoices:
    def __init__(self, top: TaskList, inputs: Mapping[str, Json]) -> None:
        self._top = top
        self._inputs = inputs  # those that the run was given, without defaults

    def chosen_by(self, task: TaskState) -> str | None:
        """Two runs that agree on this write the same paths for a source, unless the project has changed.

        It is "workflow", or a hash of the inputs if they have a say. None if a path may differ in any run.
        """
        return self._writers.get(_ids_of(task))

    def has_written_all(self, run: RunState) -> bool:
        """Whether a run that has completed has reached every `write`."""
        if run.setup.request.limit or (run.has_failed and run.root.failures()):
            return False
        holders = {ids[:length] for ids in self._writers for length in range(1, len(ids) + 1)}
        skipped = (task for task in run.tasks.values() if task.status is Status.SKIPPED and not task.is_candidate)
        return not any(_ids_of(task) in holders for task in skipped)

    @cached_property
    def _writers(self) -> dict[Ids, str | None]:
        found: dict[Ids, str | None] = {}
        for task in (*self._top.tasks, *self._top.left_out):
            found.update(self._writers_in(task, (), set(), _CHANGING))
        return found

    def _writers_in(
        self, task: Task, around: Ids, used: set[str], changing: frozenset[str]
    ) -> Iterator[tuple[Ids, str | None]]:
        ids = (*around, task.id)
        if not any(each.write is not None for each in task.walk()):
            return
        used = used | _names_in([[layer.kind.items_template, layer.write] for layer in task.layers])
        if any(layer.write is not None for layer in task.layers):
            yield ids, None if used & changing else digest(self._inputs) if "inputs" in used else "workflow"
        if task.body.kind.keyword == "workflow":  # an included file's inputs may come from anywhere
            changing |= {"inputs"}
        for inner in task.body.inner:
            yield from self._writers_in(inner, ids, used, changing)


def read_by_fan_outs(run: RunState, kind: SourceKind) -> set[str]:
    """The files or patterns that fan-outs have looked at to choose their items."""
    keys = (parse_key(key) for task in run.tasks.values() if task.has_items for key in task.work.reads)
    return {subject for each, subject in keys if each is kind}


def _ids_of(task: TaskState) -> Ids:
    return tuple(each.name for each in task.lineage() if each.parent and not each.is_bracketed)[::-1]


def _names_in(template: Template) -> set[str]:
    texts = (text for _, text in strings_in(template) if is_template(text))
    return {reference[0] for text in texts for reference in compile_template(text).references}
