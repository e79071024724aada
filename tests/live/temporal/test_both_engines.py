"""The behavioural tests of the local engine, run again with all their work done by two workers."""

import runpy
from pathlib import Path

import pytest
from support.temporal import Staffed

pytestmark = pytest.mark.live

MODULES = (
    *("commands", "http", "prompts", "tools", "mcp", "fan_out", "adapting", "leader", "verified", "confinement"),
    *("budget", "cleanup"),
)
LOCAL_ONLY = {
    "a timeout this short can pass while the job is still queued": ("test_a_timeout_ends_every_descendant",),
    "a missing key or model is found by the worker, once the run has begun": (
        "test_a_missing_local_model_is_found_before_anything_runs",
        "test_another_file_is_checked_at_load",
    ),
    "work outlives a killed runner, so that the next one can attach to it": (
        "test_a_server_does_not_outlive_a_killed_runner",
        "test_kill_9_inside_repeats_no_recorded_work",
    ),
    "each worker starts its own MCP server": ("test_over_stdio",),
}


@pytest.fixture
def kind_of_project():
    return Staffed


for module in MODULES:
    for name, value in runpy.run_path(Path(__file__).parents[2] / f"test_{module}.py").items():
        if name.startswith("test_") and not any(name in names for names in LOCAL_ONLY.values()):
            globals()[f"test_{module}_{name.removeprefix('test_')}"] = value
        elif type(value) is type(kind_of_project):  # a fixture
            globals()[name] = value
