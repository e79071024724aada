"""One process owns a run at a time. The kernel releases the lock however that process ends."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ditto.errors import AlreadyRunning, JournalError


@contextmanager
def owning(folder: Path, run_id: str) -> Iterator[None]:
    path = _lock(folder, run_id)
    try:
        path.parent.mkdir(0o700, exist_ok=True)
        file = path.open("ab")
    except OSError as error:
        raise JournalError(f"cannot write to {folder}: {error.strerror}") from None
    with file:
        for _ in range(20):  # a reader holds the lock for an instant, to see whether it is free
            if _take(file, fcntl.LOCK_EX):
                break
            time.sleep(0.01)
        else:
            raise AlreadyRunning(
                f"run {run_id} is already running in another process; follow it with `ditto logs {run_id} --follow`"
            )
        yield


def is_owned(folder: Path, run_id: str) -> bool:
    try:
        with _lock(folder, run_id).open("rb") as file:
            return not _take(file, fcntl.LOCK_SH)
    except OSError:
        return False


def owned_runs(folder: Path) -> list[str]:
    return sorted(lock.name for lock in folder.glob("locks/*") if is_owned(folder, lock.name))


def forget(folder: Path, run_id: str) -> None:
    _lock(folder, run_id).unlink(missing_ok=True)


def _lock(folder: Path, run_id: str) -> Path:
    return folder / "locks" / run_id


def _take(file: BinaryIO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
