"""A task in its run: its definition, its state, and what its templates can see."""

from ditto.files.workspace import Workspace
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.state.events import Body, EvidenceGiven
from ditto.state.run import RunState
from ditto.state.shapes import Evidence
from ditto.state.task import TaskState
from ditto.tasks.namespace import Namespace
from ditto.tasks.sources import Sources
from ditto.templates.rendering import Renderer
from ditto.workflow.definitions import Task


@frozen
class TaskContext:
    task: Task
    state: TaskState
    namespace: Namespace
    sources: Sources
    log: RunLog

    @property
    def run(self) -> RunState:
        return self.log.state

    @property
    def workspace(self) -> Workspace:
        """The workspace, with paths relative to the workdir of the task's own workflow file."""
        return self.sources.workspace.at(self.namespace.folder)

    def renderer(self, namespace: Namespace | None = None) -> Renderer:
        return self.sources.renderer(namespace or self.namespace)

    def masking_renderer(self, namespace: Namespace | None = None) -> Renderer:
        return self.sources.masking_renderer(namespace or self.namespace)

    def emit(self, event: Body) -> None:
        self.log.emit(self.state.address, event)

    def record_evidence(self, key: str, entry: Evidence) -> None:
        """Skips an entry that is already recorded, as happens when an attempt carries on from the journal."""
        if self.state.evidence.get(key) != entry:
            self.emit(EvidenceGiven(key, entry))
