"""Listing and deleting a project's runs."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from ditto.errors import DittoError
from ditto.journal import full_disk, live_output, ownership
from ditto.journal.batches import open_batches
from ditto.journal.database import DiskFull
from ditto.journal.store import Journal, RunSummary
from ditto.statuses import RunStatus
from ditto.workflow.project import AnyPath, find_project


def list_runs(*, config: AnyPath | None = None, state: AnyPath | None = None) -> list[RunSummary]:
    """Newest first."""
    with Journal(find_project(config, state).state) as journal:
        return journal.runs()


def clean_runs(
    runs: Sequence[str] = (),
    *,
    older_than: float | None = None,
    keep: int | None = None,
    cache: bool = False,
    dry_run: bool = False,
    config: AnyPath | None = None,
    state: AnyPath | None = None,
) -> list[str]:
    """Deletes runs with their artifacts and worktrees in the state folder, and returns their ids.

    `older_than` (seconds) and `keep` (how many of the newest runs to spare) choose only among runs that have ended.
    """
    folder = find_project(config, state).state
    with Journal(folder) as journal:
        chosen = [journal.find(name) for name in runs]
        if older_than is not None or keep is not None:
            cutoff = time.time() - (older_than or 0)
            ended = (run for run in journal.runs()[keep:] if run.status.has_ended)
            chosen += [run.id for run in ended if run.started <= cutoff and not _is_in_use(journal, run)]
        chosen = list(dict.fromkeys(chosen))
        for run_id in chosen:
            if journal.is_live(run_id):
                raise DittoError(f"run {run_id} is running; stop it first")
        for run in journal.runs():
            if not run.status.has_ended and run.id in chosen and journal.view(run.id).owes_cleanup:
                raise DittoError(f"run {run.id} has a cleanup that has not run; run `ditto stop {run.id}` first")
            if run.id in chosen and open_batches(journal, run.id):
                verb = "resume" if run.status is RunStatus.COMPLETED else "stop"
                raise DittoError(
                    f"run {run.id} has a batch that is still with the provider; run `ditto {verb} {run.id}` first"
                )
    if (chosen or cache) and not dry_run:
        try:
            _delete(folder, folder, chosen, cache=cache)
        except DiskFull:
            with journal.explained(), full_disk.rebuilt(folder) as spare:
                _delete(folder, spare, chosen, cache=cache)
    return chosen


def _delete(folder: Path, journal_folder: Path, run_ids: list[str], *, cache: bool) -> None:
    from ditto.files import worktrees

    with Journal(journal_folder) as journal:
        journal.erase_what_is_deleted()
        for run_id in run_ids:
            with ownership.owning(folder, run_id):
                shutil.rmtree(folder / "runs" / run_id, ignore_errors=True)
                worktrees.remove(worktrees.folder_for(folder, run_id))
                shutil.rmtree(live_output.folder_of(folder, run_id), ignore_errors=True)
                journal.delete(run_id)
                ownership.forget(folder, run_id)
        if cache:
            journal.clear_cache()
        journal.shrink(is_urgent=journal_folder != folder)


def _is_in_use(journal: Journal, run: RunSummary) -> bool:
    return journal.is_live(run.id) or bool(open_batches(journal, run.id))
