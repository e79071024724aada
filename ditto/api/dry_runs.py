"""Dry replays, for `--check` and `ditto test`; and the forecast that `ditto plan` makes."""

import difflib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ditto.api.launch import Launch
from ditto.api.loops import from_sync
from ditto.api.result import RunResult
from ditto.api.store import Store
from ditto.data import to_json
from ditto.effects.actions import ModelCall
from ditto.errors import DittoError, first_of
from ditto.providers.limits import CHARACTERS_PER_TOKEN
from ditto.providers.prices import priced
from ditto.runtime.dry_run import DryRun
from ditto.runtime.preflight import Prepared
from ditto.runtime.runner import RunOptions
from ditto.state.fold import RunState
from ditto.state.history import History
from ditto.statuses import RunStatus
from ditto.views.plan import Calls
from ditto.workflow.definitions import Plan, Prompt


@dataclass(frozen=True)
class CheckResult:
    result: RunResult
    differences: dict[str, str]  # each file that a run would change, with the diff

    @property
    def passed(self) -> bool:
        return self.result.status == RunStatus.COMPLETED and not self.differences


@contextmanager
def rehearsed(launch: Launch, **rules: Any) -> Iterator[tuple[RunState, Prepared]]:
    """Inside the block, the copy of the workdir is still there to be looked at."""

    async def carry_out(owns_signals: bool) -> tuple[RunState, Prepared]:
        with launch.runner(store, RunOptions(False, owns_signals, lambda doing, done, total: None)) as runner:
            state = store.state
            await runner.run()
        return state, runner.prepared

    with tempfile.TemporaryDirectory(prefix="ditto-") as name:
        folder = Path(name).resolve()
        store = Store(folder / "state")
        options = replace(launch.options, artifacts=str(folder / "artifacts"))
        launch = replace(launch, options=options, run_id="dry", rehearsal=DryRun(folder, **rules))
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
    if launch.options.limit:
        raise DittoError("--check cannot go with --limit, since totals would not be the real ones")
    if not writers:
        raise DittoError("no task has `write`, so there is nothing to check")
    options = replace(launch.options, only=launch.options.only or writers, recording="replay")
    with rehearsed(replace(launch, options=options)) as (state, prepared):
        copy, original = prepared.workspace.root, prepared.workspace.original
        assert original
        diffs = {name: _difference(name, original / name, copy / name) for name in sorted(state.overwritten)}
        return CheckResult(
            RunResult.of(state, prepared.artifacts), {name: diff for name, diff in diffs.items() if diff}
        )


def forecast(launch: Launch, history: History) -> Calls:
    with rehearsed(replace(launch, options=replace(launch.options, recording="record")), is_forecast=True) as (
        state,
        prepared,
    ):
        assert prepared.rehearsal
        unanswered = prepared.rehearsal.unanswered
    costs = [
        priced(prepared.settings, call.model, _likely_usage(call, task, history)).get("cost_usd")
        for task, call in unanswered
    ]
    asking = (Prompt.keyword, Plan.keyword)
    unreached = [
        task for task in prepared.workflow.top.tasks if any(inner.kind.keyword in asking for inner in task.walk())
    ]
    unknown = [task.id for task in unreached if _has_unasked(state, task.id)]
    return Calls(
        state.usage["cached_calls"], len(unanswered), None if None in costs else sum(filter(None, costs)), unknown
    )


def _has_unasked(state: RunState, name: str) -> bool:
    """Whether any part of the task never got as far as its request."""
    return any(
        not record.status.is_clean
        and not record.children
        and not (record.waiting and record.kind in (Prompt.keyword, Plan.keyword))
        for record in state.tasks[name].walk()
        if record.kind == Prompt.keyword or not record.is_leaf
    )


def _likely_usage(call: ModelCall, task: str, history: History) -> dict[str, int]:
    """With no history to go by, an answer is taken to be as long as its question."""
    asked = len(to_json([[each["content"] for each in call.messages], call.tools])) // CHARACTERS_PER_TOKEN
    calls = history.mean(task, "calls")
    answered = round((history.mean(task, "output_tokens") or 0) / calls) if calls else asked
    return {"input_tokens": asked, "output_tokens": min(answered, call.params.get("max_tokens", answered))}


def _difference(name: str, on_disk: Path, wanted: Path) -> str:
    if not wanted.is_file():  # a later task has removed it
        return f"{name} would be removed" * on_disk.exists()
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
    return "\n".join(diff[:40] + ["…"] * (len(diff) > 40)) or f"{name} differs"
