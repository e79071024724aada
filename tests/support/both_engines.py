"""Which behavioural tests run a second time, with all their work done by two Temporal workers."""

from pathlib import Path

_TESTS = Path(__file__).parent.parent
_SUBJECTS = (
    *("commands", "http", "prompts", "tools", "mcp", "fan_out", "adapting", "leader"),
    *("confinement", "repositories", "budget", "cleanup", "verified", "escalation", "asking_midway"),
)
_MODULES = {_TESTS / f"test_{subject}.py" for subject in _SUBJECTS} | {_TESTS / "evals/test_eval_world.py"}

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
        "test_a_resumed_case_has_the_files_that_it_had_changed",
    ),
    "`secret: true` is refused on workers": ("test_a_completed_run_does_not_make_its_secret_again",),
    "each worker starts its own MCP server": ("test_over_stdio",),
}


def also_runs_on_workers(test):
    return test.path in _MODULES and not any(test.name in names for names in LOCAL_ONLY.values())


def is_on_workers(case):
    return hasattr(case, "callspec") and case.callspec.params.get("where_work_runs") == "workers"


def without_further_cases_on_workers(cases):
    """On workers a parametrised test runs only its first case, which keeps the suite to a few minutes."""
    first = {}
    return [case for case in cases if not is_on_workers(case) or first.setdefault(case.function, case) is case]
