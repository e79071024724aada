"""Artifacts, which are never overwritten, and `write`, which replaces a file."""

import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NoReturn, TypeVar

import trio

from ditto.data import Json, decode_exact, sha256
from ditto.effects.actions import FileWrite
from ditto.effects.results import Version
from ditto.errors import Code, Failure
from ditto.executors.gate import Gate
from ditto.files import disk
from ditto.files.artifacts import LIMITED, SUPERSEDED
from ditto.files.workspace import Workspace
from ditto.formats import data_files
from ditto.journal.log import RunLog
from ditto.state.events import ROOT, FilePublished, FilesSuperseded
from ditto.state.shapes import Rendered
from ditto.state.sources import Cause, SourceKind
from ditto.state.task import TaskState

T = TypeVar("T")


class Publisher:
    def __init__(self, log: RunLog, folder: Path, workspace: Workspace, gate: Gate) -> None:
        self._gate = gate
        self.folder = folder
        self._log = log
        self._workspace = workspace
        self._missing = set(log.state.files.intact)  # files that earlier runners wrote, not yet checked by this one
        self._edited = self._edited_since_last_runner()
        self._writers: dict[tuple[TaskState, str], TaskState] = {}  # fan-out and path → the item that writes it

    def _edited_since_last_runner(self) -> dict[str, str]:
        """The written files that someone else has changed, each with its hash now. A new checkout is no such change."""
        files = self._log.state.files
        now = {name: _sha256_of(self._workspace.root / name) for name in files.intact}
        return {
            name: digest
            for name, digest in now.items()
            if digest and digest not in (files.written[name], files.overwritten[name])
        }

    def claim(self, task: TaskState, name: str) -> None:
        """Fails if another item of a fan-out that the task is in writes the same file."""
        for item in task.lineage():
            if item.parent and item.parent.has_items:
                first = self._writers.setdefault((item.parent, name), item)
                if first is not item:
                    raise Failure(Code.ARTIFACT_CONFLICT, f"{first.address} also writes {name}", final=True)

    def forget_claims(self) -> None:
        self._writers.clear()

    async def save(self, task: TaskState, rendered: Rendered, value: Json, *, aside: bool) -> None:
        """Saves a task's `artifact` and `write`. With `aside`, the `write` becomes an artifact instead."""
        if name := rendered.get("artifact"):
            await self.publish(task, name, data_files.serialize(value, name))
        if (name := rendered.get("write")) and aside:
            await self.publish(task, _aside(name), data_files.serialize(value, name))
        elif name:
            await self._write(task, name, data_files.serialize(value, name))

    async def _write(self, task: TaskState, name: str, content: bytes) -> None:
        path = self._workspace.root / name
        before, after = _sha256_of(path), sha256(content)
        if before != after:
            self._workspace.locate(name, writing=True)  # a link may have appeared since the name was rendered
            if reader := self._outdated_reader(task, name, before):
                await self._conflict(task, name, content, f"changed after {reader} read it")
            if self._would_lose_an_edit(task, name, before):
                if after == self._log.state.files.written[name]:  # the task has nothing new to write
                    return
                await self._conflict(task, name, content, "was edited after this run wrote it (--from replaces it)")
        was = decode_exact(path.read_bytes()) if self._log.state.sources.needs_text_of(before) else None
        self._log.emit(task.address, FilePublished(name, after, artifact=False, before=before, was=was))
        self._missing.discard(name)
        if before != after:
            await self._log.flush()
            with _writing(name):
                await self._gate.write(task, FileWrite(name, content))

    async def _conflict(self, task: TaskState, name: str, content: bytes, cause: str) -> NoReturn:
        await self.publish(task, aside := _aside(name), content)
        message = f"{name} {cause}, so it was left as it is; the new content is the artifact {aside}"
        raise Failure(Code.WRITE_CONFLICT, message, final=True)

    def _would_lose_an_edit(self, task: TaskState, name: str, on_disk: Version) -> bool:
        """A task that has read the edit, that --from names, or whose write a person has approved, may replace it."""
        if name not in self._edited or self._edited[name] != on_disk:
            return False
        has_read_it = on_disk in self._log.state.sources.versions_read(SourceKind.FILE.key(name))
        return not (has_read_it or task.review.verdict or any(each.footprint.may_repeat for each in task.lineage()))

    def _outdated_reader(self, writer: TaskState, name: str, on_disk: Version) -> str | None:
        """The address of a task that read the file before someone else changed it. Writing would lose that change."""
        state, key = self._log.state, SourceKind.FILE.key(name)
        readers = {
            address: version
            for address, version in state.sources.readers_before(writer.address, key).items()
            if address in state.tasks and version in state.tasks[address].work.reads.values()
        }
        if writer.address in readers:
            readers = {writer.address: readers[writer.address]}
        # A change by one of the run's commands may be overwritten only if a task has read the changed file.
        causes = [Cause.WRITE, Cause.COMMAND] if on_disk in readers.values() else [Cause.WRITE]
        outdated = (
            address for address in readers if not state.sources.leads_to([key], readers[address], on_disk, causes)
        )
        return next((address or "the run" for address in outdated), None)

    async def publish(self, task: TaskState, name: str, content: bytes) -> None:
        state, path = self._log.state, self.folder / name
        digest = sha256(content)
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

    async def restore(self, task: TaskState) -> None:
        """Puts back the files of completed work, which a new CI job's checkout lacks."""
        for each in task.walk():
            for name, digest in each.footprint.files.items():
                await self._restore_file(each, name, digest)

    async def _restore_file(self, task: TaskState, name: str, digest: str) -> None:
        files = self._log.state.files
        if task.address in files.artifacts.get(name, ()):
            if not os.path.lexists(self.folder / name) and (content := _saved_content(task, name, digest)) is not None:
                await _on_disk(name, disk.replace, self.folder / name, content)
        elif files.written.get(name) == digest and name in files.overwritten:
            self.claim(task, name)
            path = self._workspace.locate(name, writing=True)
            is_lost = name in self._missing and _sha256_of(path) == files.overwritten[name] != digest
            self._missing.discard(name)
            if is_lost and (content := _saved_content(task, name, digest)) is not None:
                with _writing(name):
                    await self._gate.write(task, FileWrite(name, content))

    def undone_writes(self) -> list[str]:
        """The written files that a resume must not put back, since it was the run itself that undid them."""
        state = self._log.state
        doubtful = state.files.overwritten.keys() - state.files.intact - self._missing
        now = {name: _sha256_of(self._workspace.root / name) for name in doubtful}
        return sorted(
            name for name in doubtful if now[name] not in (state.files.written[name], self._edited.get(name, ""))
        )

    def supersede(self, names: list[str] | None = None) -> None:
        """Moves aside the artifacts of withdrawn results. Leaves any file whose content is not what the run wrote."""
        withdrawn = self._log.state.files.withdrawn
        moved = []
        for name in names or list(withdrawn):
            path = self.folder / name
            try:
                if _sha256_of(path) == withdrawn[name]:
                    targets = (self.folder / SUPERSEDED / str(number) / name for number in count(1))
                    target = next(each for each in targets if not os.path.lexists(each))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    path.rename(target)
            except OSError as error:
                raise Failure(Code.WRITE_FAILED, f"cannot move {name} to {SUPERSEDED}/: {error.strerror}") from None
            moved.append(name)
        if moved:
            self._log.emit(ROOT, FilesSuperseded(moved))

    def version_of(self, name: str) -> str | None:
        return _sha256_of(self._workspace.locate(name, writing=True))


def _aside(name: str) -> str:
    """The artifact that takes what `write` did not put in the workdir."""
    return posixpath.normpath(f"{LIMITED}/{name}")


def _saved_content(task: TaskState, name: str, digest: str) -> bytes | None:
    """What a task wrote to a file, which is its output or else what its command printed."""
    for value in (task.output, task.details.get("stdout")):
        with suppress(Failure):  # the value does not fit the file's format
            if sha256(content := data_files.serialize(value, name)) == digest:
                return content
    return None


def _sha256_of(path: Path) -> str | None:
    try:
        return sha256(path.read_bytes()) if path.is_file() else None
    except OSError:
        return None


async def _on_disk(name: str, act: Callable[[Path, bytes], T], path: Path, content: bytes) -> T:
    with _writing(name):
        return await trio.to_thread.run_sync(act, path, content)


@contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot write {name}: {error.strerror}") from None
