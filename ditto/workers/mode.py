"""The mode of a run whose effects go to workers. Workers have their own keys, secrets, sandbox and MCP servers."""

import importlib.util

from ditto.errors import DittoError, InvalidFile, Problem
from ditto.executors.local import Executor, ExecutorSetup
from ditto.files.workspace import Workspace
from ditto.journal.log import RunLog
from ditto.journal.store import Journal
from ditto.masking.masker import Masker
from ditto.runtime.mode import Mode, Prepared
from ditto.state.run import RunState
from ditto.words import needs_extra
from ditto.workers.placeholders import masked_placeholder
from ditto.workers.placement import WorkerPlacement
from ditto.workflow.definitions import Workflow
from ditto.workflow.settings import Settings


class Remote(Mode):
    starts_mcp_servers = False
    needs_programs = False

    def secret_for_templates(self, name: str, value: str, masker: Masker) -> str:
        return masked_placeholder(name, masker)

    def unmet_needs(
        self, workflow: Workflow, settings: Settings, secrets: dict[str, str], models: list[str]
    ) -> list[Problem]:
        """The runner needs no keys, secrets or sandbox. A worker reports what it lacks when a job needs it."""
        return []

    def workspace(self, original: Workspace, workflow: Workflow, settings: Settings) -> Workspace:
        check_temporal_extra()
        if original.checkout and not original.root.is_relative_to(settings.home.resolve()):
            raise DittoError("with workers, --branch needs the state folder to be in the folder of ditto.yaml")
        if not original.root.is_relative_to(settings.home.resolve()):
            message = "workers find the workdir by its place in the project, so it must be in the folder of ditto.yaml"
            raise InvalidFile([workflow.problem(("workdir",), message)])
        return original

    def executor(self, setup: ExecutorSetup, prepared: Prepared, log: RunLog, journal: Journal) -> Executor:
        from ditto.workers.executor import TemporalExecutor

        # The run's state is loaded already, so replay the journal into a spare one for the placement to observe.
        placement, earlier = WorkerPlacement(), RunState(log.state.id)
        earlier.observers.append(placement.observe)
        journal.replay(earlier.id, earlier)
        log.state.observers.append(placement.observe)
        assert prepared.setup.nonce
        return TemporalExecutor(setup, log, placement, prepared.setup.nonce, prepared.namespace.values["secrets"])


def check_temporal_extra() -> None:
    if not importlib.util.find_spec("temporalio"):
        raise DittoError(needs_extra("`engine`", "temporal"))
