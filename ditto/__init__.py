"""Run teams of LLM agents from a YAML file. Start with `ditto.Team`."""

TYPE_CHECKING = False  # not from `typing`, which takes longer to import than all of this
if TYPE_CHECKING:
    from ditto.api.evals import run_eval
    from ditto.api.result import RunResult, TaskInfo, WorkflowFailed
    from ditto.api.runs import clean_runs, list_runs
    from ditto.api.team import Team
    from ditto.api.testing import run_tests
    from ditto.errors import DittoError, InvalidFile
    from ditto.state.envelope import Event

__all__ = [
    "DittoError",
    "Event",
    "InvalidFile",
    "RunResult",
    "TaskInfo",
    "Team",
    "WorkflowFailed",
    "clean_runs",
    "list_runs",
    "run_eval",
    "run_tests",
]

_HOMES = {
    "ditto.api.evals": ("run_eval",),
    "ditto.api.result": ("RunResult", "TaskInfo", "WorkflowFailed"),
    "ditto.api.runs": ("clean_runs", "list_runs"),
    "ditto.api.team": ("Team",),
    "ditto.api.testing": ("run_tests",),
    "ditto.errors": ("DittoError", "InvalidFile"),
    "ditto.state.envelope": ("Event",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports each name on first use, so that `import ditto` does no work."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(__import__(module, fromlist=[name]), name)
        raise AttributeError(f"module 'ditto' has no attribute '{name}'")
