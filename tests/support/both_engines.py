"""Runs the local engine's behavioural tests again, with all their work done by two workers."""

import importlib

import pytest

from support.temporal import Staffed

LOCAL_ONLY = {
    "a timeout this short can pass while the job is still queued": ("test_a_timeout_ends_every_descendant",),
    "a missing key, model or sandbox is found by the worker, once the run has begun": (
        "test_a_missing_local_model_is_found_before_anything_runs",
        "test_another_file_is_checked_at_load",
        "test_without_the_kernels_help_nothing_starts",
    ),
    "work outlives a killed runner, so that the next one can attach to it": (
        "test_a_server_does_not_outlive_a_killed_runner",
        "test_kill_9_inside_repeats_no_recorded_work",
        "test_a_draft_survives_a_crash_and_leaves_nothing_behind",
        "test_after_kill_9_the_resume_cleans_up",
    ),
    "each worker starts its own MCP server": ("test_over_stdio",),
}


@pytest.fixture
def kind_of_project():
    return Staffed


@pytest.fixture
def inside(inside, project):
    project.hire()


def borrowed(*modules):
    """Their tests and fixtures, as a test module's globals."""
    found = {"pytestmark": pytest.mark.live, "kind_of_project": kind_of_project, "inside": inside}
    for module in modules:
        for name, value in vars(importlib.import_module(f"test_{module}")).items():
            if name.startswith("test_") and not any(name in names for names in LOCAL_ONLY.values()):
                found[f"test_{module}_{name.removeprefix('test_')}"] = value
            elif type(value) is type(inside):
                found[name] = value
    return found
