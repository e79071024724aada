"""What has to be taken back before a run goes on: tasks named by --from, and work on files that have changed."""

import os
from collections.abc import Sequence
from pathlib import Path

from ditto.core.data import sha256
from ditto.core.errors import DittoError, Failure
from ditto.core.events import ROOT, EventType, Proposal
from ditto.core.records import Record
from ditto.core.state import RunState
from ditto.core.statuses import Status
from ditto.core.words import listing
from ditto.system.workspace import Workspace

_CLOCK_SLACK = 0.02  # a file's times come from a coarser clock than ours


def opening_events(state: RunState, workspace: Workspace, again: Sequence[str], keep_completed: bool) -> list[Proposal]:
    named = [state.find(address) for address in again]
    events = [_withdrawal(record, "named by --from", inside=True) for record in named]
    covered = {inner for record in named for inner in record.walk()}
    changed = _changed_from_outside(state, workspace)
    conflicts: dict[str, Record] = {}
    for record in state.tasks.values():
        stale = [path for path, known in record.reads.items() if changed.get(path, known) != known]
        if not stale or record in covered or record.in_flight:
            continue
        if record.status is not Status.COMPLETED or record is state.root:
            events.append(_withdrawal(record, f"{stale[0]} has changed", inside=False))
        else:
            conflicts |= {f"{path} (read by {record.address})": record for path in stale}
    if conflicts and not keep_completed:
        tasks = list(dict.fromkeys(record.address for record in conflicts.values()))
        raise DittoError(
            f"changed since a completed task read it: {listing(conflicts)}\n"
            f"Resume with --from {tasks[0]!r}{' and so on' * (len(tasks) > 1)} to do that work again, "
            "or with --keep-completed to keep its result."
        )
    return events + ([(EventType.SOURCES_ACCEPTED, ROOT, {"files": changed})] if conflicts else [])


def _withdrawal(record: Record, reason: str, *, inside: bool) -> Proposal:
    return EventType.TASK_WITHDRAWN, record.address, {"reason": reason, "inside": inside, "afresh": inside}


def _changed_from_outside(state: RunState, workspace: Workspace) -> dict[str, str | None]:
    """The SHA-256 now of each file that differs from what a task read, other than by the run's own doing."""
    seen: dict[str, set[str | None]] = {}
    for record in state.tasks.values():
        for name, known in record.reads.items():
            seen.setdefault(name, set()).add(known)
    changed = {}
    for name, versions in seen.items():
        try:
            now: str | None = sha256(workspace.read_bytes(name))
        except Failure:
            now = None
        if versions != {now} and not _changed_by_run(state, workspace, name, now):
            changed[name] = now
    return changed


def _changed_by_run(state: RunState, workspace: Workspace, name: str, now: str | None) -> bool:
    path = Path(os.path.realpath(workspace.root / name))
    return changed_by_a_command(state, path, 0) or state.written.get(workspace.name_of(path), "") == now


def changed_by_a_command(state: RunState, path: Path, since: float) -> bool:
    spans = [(start, end) for start, end in state.command_spans if end > since]
    if not os.path.exists(path):  # nothing tells when it went, so any command may have taken it
        return bool(spans)
    when = path.stat().st_ctime
    return any(start - _CLOCK_SLACK <= when <= end for start, end in spans)
