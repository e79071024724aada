"""Dry replays, for `--check` and `ditto test`; and the forecast that `ditto plan` makes."""

import difflib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ditto.api.launch import Launch
from ditto.api.loops import from_sync
from ditto.api.result import RunResult
from ditto.api.store import Store
from ditto.effects.models import Usage
from ditto.errors import DittoError, first_of
from ditto.executors.dry import UnansweredCall
from ditto.providers.limits import CHARACTERS_PER_TOKEN
from ditto.providers.prices import priced
from ditto.runtime.dry_run import DryRun, Forecast
from ditto.runtime.mode import Prepared
from ditto.runtime.runner import RunOptions
from ditto.state.history import History
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.views.plan import Calls


@dataclass(frozen=True)
class CheckResult:
    result: RunResult
    differences: dict[str, str]  # each file that a run would change, with the diff

    @property
    def passed(self) -> bool:
        return self.result.status == RunStatus.COMPLETED and not self.differences


@contextmanager
def dry_run(launch: Launch, make_mode: Callable[[Path], DryRun] = DryRun) -> Iterator[tuple[RunState, Prepared]]:
    """Runs on a copy of the workdir, which lasts until the block ends. `make_mode` is given a temporary folder."""

    async def carry_out(owns_signals: bool) -> tuple[RunState, Prepared]:
        with launch.runner(store, RunOptions(False, owns_signals, lambda doing, done, total: None)) as runner:
            state = store.state
            await runner.run()
        return state, runner.prepared

    with tempfile.TemporaryDirectory(prefix="ditto-") as name:
        folder = Path(name).resolve()
        store = Store(folder / "state")
        request = launch.request._replace(artifacts=str(folder / "artifacts"))
        launch = replace(launch, request=request, run_id="dry", mode=make_mode(folder))
        try:
            state, prepared = from_sync(carry_out)
        except BaseExceptionGroup as group:
            raise first_of(group) from None
        if state.status is RunStatus.INTERRUPTED:
            raise KeyboardInterrupt
        yield state, prepared


def check(launch: Launch) -> CheckResult:
    assert launch.loaded
    writers = [task.id for task in launch.loaded[0].top.tasks if any(inner.write is not None for inner in task.walk())]
    if launch.request.limit:
        raise DittoError("--check cannot go with --limit, since totals would not be the real ones")
    if not writers:
        raise DittoError("no task has `write`, so there is nothing to check")
    request = launch.request._replace(only=launch.request.only or writers, recording="replay")
    with dry_run(replace(launch, request=request)) as (state, prepared):
        copy, original = prepared.workspace.root, prepared.workspace.original
        assert original
        diffs = {name: _difference(name, original / name, copy / name) for name in sorted(state.files.overwritten)}
        return CheckResult(
            RunResult.of(state, prepared.artifacts), {name: diff for name, diff in diffs.items() if diff}
        )


def forecast(launch: Launch, history: History) -> Calls:
    with dry_run(replace(launch, request=launch.request._replace(recording="record")), Forecast) as (state, prepared):
        calls: list[tuple[str, UnansweredCall]] = [
            (top.name, deferred.handle)
            for top in state.root.children
            for task in top.walk()
            for deferred in task.work.deferred.values()
            if deferred.handle
        ]
    costs = [
        priced(prepared.settings, call["model"], _likely_usage(call, task, history)).get("cost_usd")
        for task, call in calls
    ]
    asking = [task.id for task in prepared.workflow.top.tasks if any(each.kind.asks_model for each in task.walk())]
    unknown = [name for name in asking if any(map(_has_yet_to_ask, state.tasks[name].walk()))]
    return Calls(state.usage["cached_calls"], len(calls), None if None in costs else sum(filter(None, costs)), unknown)


def _has_yet_to_ask(task: TaskState) -> bool:
    """Whether the task, or a task inside it, may make a model call that the forecast did not reach."""
    if task.status.is_clean or task.children:
        return False
    return not task.progress.waiting if task.traits.asks_model else not task.is_leaf


def _likely_usage(call: UnansweredCall, task: str, history: History) -> Usage:
    """With no history to go by, an answer is taken to be as long as its question."""
    asked, calls = call["characters"] // CHARACTERS_PER_TOKEN, history.mean(task, "calls")
    answered = round((history.mean(task, "output_tokens") or 0) / calls) if calls else asked
    return {"input_tokens": asked, "output_tokens": min(answered, call["max_tokens"] or answered)}


def _difference(name: str, on_disk: Path, wanted: Path) -> str:
    """Empty if the run would leave the file as it is."""
    if not wanted.is_file():  # a later task has removed it
        return f"{name} would be removed" if on_disk.exists() else ""
    if not on_disk.is_file():
        return f"{name} is missing"
    # Git may check a file out with either line ending.
    old, new = (
        path.read_bytes().replace(b"\r\n", b"\n").decode("utf-8", "backslashreplace").split("\n")
        for path in (on_disk, wanted)
    )
    if old == new:
        return ""
    diff = list(
        difflib.unified_diff(old[:20_000], new[:20_000], f"{name} (on disk)", f"{name} (from a run)", lineterm="")
    )
    if len(diff) > 40:
        diff = [*diff[:40], "…"]
    return "\n".join(diff) or f"{name} differs"
