"""What differs between live, dry and remote runs. A mode is chosen at launch, and nothing else asks which it is.

`Mode` is a live run on this machine. Its subclasses are `DryRun`, `Forecast` and `workers.mode.Remote`.
"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ditto.errors import Problem
from ditto.executors.local import Executor, ExecutorSetup
from ditto.executors.replies.cache import ReplyCache
from ditto.executors.replies.recordings import Recording
from ditto.executors.writing.record import WrittenFiles
from ditto.files.workspace import Workspace
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.journal.store import Journal
from ditto.masking.masker import Masker
from ditto.runtime import needs, recording
from ditto.runtime.recording import Records
from ditto.state.events import RunRequest, RunStarted
from ditto.state.run import RunState
from ditto.statuses import RunStatus
from ditto.tasks.attempt import Attempt
from ditto.tasks.namespace import Namespace
from ditto.tools.mcp_specs import McpSpec
from ditto.workflow.definitions import Workflow
from ditto.workflow.settings import Settings

if TYPE_CHECKING:
    from ditto.files.worktrees import Worktree


@frozen
class Prepared:
    """All that is worked out before a runner starts."""

    mode: "Mode"
    workflow: Workflow
    settings: Settings
    request: RunRequest
    workspace: Workspace
    artifacts: Path
    recording: Path
    masker: Masker
    namespace: Namespace
    models: list[str]  # those that the run may call
    mcp_specs: dict[str, McpSpec]
    setup: RunStarted
    worktree: "Worktree | None"  # with --branch
    notice: str | None = None  # tells the user of edits since the last runner

    def where_now(self, path: Path) -> Path:
        """Where the run finds a file of the user's checkout."""
        return self.worktree.own_path(path) if self.worktree else path

    @property
    def item_limit(self) -> int | None:
        """An eval's --limit is for its cases, and not for the fan-outs inside them."""
        return None if self.workflow.evaluation else self.request.limit


class Mode:
    refuses_side_effects: ClassVar[bool] = False  # unless they are `safe: true`
    delivers: ClassVar[bool] = True
    prunes: ClassVar[bool] = True
    asks_models: ClassVar[bool] = True
    asks_people: ClassVar[bool] = True
    starts_mcp_servers: ClassVar[bool] = True
    sends_batches: ClassVar[bool] = True
    needs_programs: ClassVar[bool] = True  # of `command` agents, on this machine; no stub can take their place

    def secret_value(self, name: str, settings: Settings) -> str:
        return settings.variables.get(name, "")

    def secret_for_templates(self, name: str, value: str, masker: Masker) -> str:
        return value

    def unmet_needs(
        self, workflow: Workflow, settings: Settings, secrets: dict[str, str], models: list[str]
    ) -> list[Problem]:
        return [
            *needs.lacking_keys(workflow, settings, models),
            *needs.lacking_secrets(workflow, secrets),
            *needs.lacking_sandbox(workflow, settings),
        ]

    def workspace(self, original: Workspace, workflow: Workflow, settings: Settings) -> Workspace:
        """The workspace that tasks use, which may be a copy of the original."""
        return original

    def executor(self, setup: ExecutorSetup, prepared: Prepared, log: RunLog, journal: Journal) -> Executor:
        return Executor(setup)

    def close(self, prepared: Prepared) -> None:
        """Called as the runner exits."""

    def adjust(self, attempt: Attempt) -> Attempt:
        """Lets a mode change a task after it is rendered and before it is performed."""
        return attempt

    def records(self, prepared: Prepared, log: RunLog, journal: Journal) -> Records:
        """What the run knows from other runs. `journal` is the project's own, even in a dry run."""
        workflow, workspace = prepared.workflow, prepared.workspace
        root = workspace.original or workspace.checkout or workspace.root
        files = partial(WrittenFiles, journal, log, root, workflow.path, prepared.where_now)
        found = None
        if recording.is_needed(prepared.recording, workflow, prepared.request, journal):
            found = self.open_recording(prepared, log.state, journal, files({}))
        recorded, twins = found.replies if found else {}, workflow.evaluation.twins if workflow.evaluation else {}
        replies = ReplyCache(prepared.request, log.state, prepared.settings, recorded, journal, workspace.root, twins)
        return Records(journal, found, replies, files(found.files if found else {}))

    def open_recording(self, prepared: Prepared, run: RunState, journal: Journal, files: WrittenFiles) -> Recording:
        return recording.begin(prepared.recording, run, prepared.request, journal, files)

    def save_recording(self, prepared: Prepared, records: Records, run: RunState, status: RunStatus) -> None:
        recording.finish(prepared.recording, run, status, records)
