"""Artifacts: the files in a run's folder, which are never overwritten."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TypeVar

import trio

from ditto.data import sha256
from ditto.errors import Code, Failure
from ditto.executors.contents import saved_contents
from ditto.files import disk
from ditto.files.artifacts import SUPERSEDED
from ditto.journal.log import RunLog
from ditto.state.events import ROOT, FilePublished, FilesSuperseded
from ditto.state.task import TaskState

T = TypeVar("T")
C = TypeVar("C", bound=disk.Content)


class Publisher:
    def __init__(self, log: RunLog, folder: Path) -> None:
        self.folder = folder
        self._log = log

    async def publish(self, task: TaskState, name: str, content: disk.Content) -> None:
        state, path = self._log.state, self.folder / name
        digest = _sha256_of_content(content)
        if name in state.files.withdrawn and state.files.withdrawn[name] != digest:
            self.supersede([name])
        rivals = [owner for owner, theirs in state.files.artifacts.get(name, {}).items() if theirs != digest]
        if not rivals and (not os.path.lexists(path) or await _on_disk(name, disk.holds, path, content)):
            self._log.emit(task.address, FilePublished(name, digest, artifact=True))
            await self._log.flush()
            if await _on_disk(name, disk.create, path, content):
                return
        by = f", from {rivals[0]}" if rivals and rivals[0] else ""
        raise Failure(Code.ARTIFACT_CONFLICT, f"the artifact {name} already exists with other content{by}", final=True)

    async def keep_copy(self, name: str, content: bytes) -> None:
        """Saves a file that belongs to no task's result. If the name is taken, it gets a number at its end."""
        for number in count():
            if await _on_disk(name, disk.create, self.folder / (f"{name}.{number}" if number else name), content):
                return

    async def restore(self, task: TaskState) -> None:
        """Puts back the artifacts of completed work, which a new CI job lacks."""
        for each in task.walk():
            for name, digest in each.footprint.files.items():
                is_its_own = each.address in self._log.state.files.artifacts.get(name, ())
                if is_its_own and not os.path.lexists(self.folder / name):
                    await self._restore_file(each, name, digest)

    async def _restore_file(self, task: TaskState, name: str, digest: str) -> None:
        for content in saved_contents(task, name):
            if sha256(content) == digest:
                return await _on_disk(name, disk.replace, self.folder / name, content)
        return None

    def supersede(self, names: list[str] | None = None) -> None:
        """Moves aside the artifacts of withdrawn results. Leaves any file whose content is not what the run wrote."""
        withdrawn = self._log.state.files.withdrawn
        moved = []
        for name in names or list(withdrawn):
            path = self.folder / name
            try:
                if sha256_of(path) == withdrawn[name]:
                    targets = (self.folder / SUPERSEDED / str(number) / name for number in count(1))
                    target = next(each for each in targets if not os.path.lexists(each))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    path.rename(target)
            except OSError as error:
                raise Failure(Code.WRITE_FAILED, f"cannot move {name} to {SUPERSEDED}/: {error.strerror}") from None
            moved.append(name)
        if moved:
            self._log.emit(ROOT, FilesSuperseded(moved))


def sha256_of(path: Path) -> str | None:
    try:
        return sha256(path.read_bytes()) if path.is_file() else None
    except OSError:
        return None


def _sha256_of_content(content: disk.Content) -> str:
    hashed = hashlib.sha256()
    for piece in disk.pieces_of(content):
        hashed.update(piece)
    return hashed.hexdigest()


async def _on_disk(name: str, act: Callable[[Path, C], T], path: Path, content: C) -> T:
    with writing(name):
        return await trio.to_thread.run_sync(act, path, content)


@contextmanager
def writing(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot write {name}: {error.strerror}") from None
