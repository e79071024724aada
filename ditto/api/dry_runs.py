"""Dry replays, for `--check`, `ditto test` and `ditto plan`."""

import difflib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ditto.api.launch import Launch
from ditto.api.loops import from_sync
from ditto.api.result import RunResult
from ditto.api.store import Store
from ditto.errors import Code, DittoError, first_of
from ditto.files.conflicts import left_by_git
from ditto.runtime.dry_run import DryRun
from ditto.runtime.mode import Prepared
from ditto.runtime.runner import RunOptions
from ditto.state.events import Body, TaskRendered
from ditto.state.run import RunState
from ditto.state.shapes import FileNote
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.workflow.definitions import Task

_ALWAYS_OUT_OF_DATE = {
    FileNote.WITHHELD: "{} cannot be brought up to date, because an item that its content depends on failed",
    FileNote.ORPHAN: "{} is no longer written by the workflow; `run --delete-orphans` deletes it",
    FileNote.EDITED_ORPHAN: "{} is no longer written by the workflow, but was edited, so delete it by hand",
}


@dataclass(frozen=True)
class CheckResult:
    result: RunResult
    differences: dict[str, str]  # each file that a run would change, with the diff
    is_whole: bool  # whether the replay got as far as every file
    stale: list[str]  # those of the files that need a reply which the recording lacks

    @property
    def passed(self) -> bool:
        return self.is_whole and not self.differences


@contextmanager
def dry_run(
    launch: Launch,
    make_mode: Callable[[Path], DryRun] = DryRun,
    observers: Sequence[Callable[[TaskState, Body], None]] = (),
) -> Iterator[tuple[RunState, Prepared]]:
    """Runs on a copy of the workdir, which lasts until the block ends. `make_mode` is given a temporary folder."""

    async def carry_out(owns_signals: bool) -> tuple[RunState, Prepared]:
        with launch.runner(store, RunOptions(False, owns_signals, lambda doing, done, total: None)) as runner:
            state = store.state
            state.observers += observers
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
    targets: dict[TaskState, str] = {}

    def note_target(task: TaskState, event: Body) -> None:  # a task forgets its path when it ends
        if isinstance(event, TaskRendered) and "write" in event.rendered:
            targets[task] = event.rendered["write"]

    with dry_run(replace(launch, request=request), observers=[note_target]) as (state, prepared):
        copy, original = prepared.workspace.root, prepared.workspace.original
        assert original
        diffs = {name: _difference(name, original / name, copy / name) for name in sorted(state.files.overwritten)}
        notes = state.files.notes.items()
        diffs |= {name: _ALWAYS_OUT_OF_DATE[note].format(name) for name, note in notes if note in _ALWAYS_OUT_OF_DATE}
        diffs |= {
            name: f"{name} has git's conflict markers" for name in state.files.merges if _is_marked(original / name)
        }
        stale = sorted(_stale_files(state, targets))
        diffs |= {name: f"{name} needs a reply that the recording lacks" for name in stale}
        differences = {name: diff for name, diff in sorted(diffs.items()) if diff}
        return CheckResult(RunResult.of(state, prepared.artifacts), differences, _is_whole(state, prepared), stale)


def _stale_files(run: RunState, targets: Mapping[TaskState, str]) -> set[str]:
    """The files of the tasks that missed a reply, or that hold or have used such a task."""
    missed = (run.tasks[each["task"] or ""] for each in run.root.failures() if each["code"] == Code.REPLAY_MISS)
    affected = {each for task in missed for each in task.lineage()}
    affected.update(
        task for task in run.tasks.values() if task.result.gap and run.tasks.get(task.result.gap) in affected
    )
    return {name for task, name in targets.items() if task in affected}


def _is_marked(path: Path) -> bool:
    return path.is_file() and left_by_git(path.read_bytes(), b"")


def _is_whole(run: RunState, prepared: Prepared) -> bool:
    """A failure that the recording holds does not count, unless it has kept a file from being written."""
    if run.status is not RunStatus.PARTIAL:
        return run.status is RunStatus.COMPLETED
    if any(each["code"] in (Code.REPLAY_MISS, Code.NOT_SAFE, Code.WRITE_CONFLICT) for each in run.root.failures()):
        return False
    return _has_written(prepared.workflow.root, run.root)


def _has_written(task: Task, state: TaskState) -> bool:
    if task.optional or not any(each.write is not None for each in task.walk()):
        return True
    if not state.status.succeeded:
        return state.status.is_clean
    if task.kind.accepts_gaps:
        return True
    if wrapped := task.kind.wrapped:
        return all(_has_written(wrapped, each) for each in state.children)
    by_id = {each.id: each for each in task.inner}
    return all(_has_written(by_id[each.name], each) for each in state.children if each.name in by_id)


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
