"""Artifacts, which are never overwritten, and `write`, which replaces a file."""

import os
import posixpath
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TypeVar

import trio

from ditto.data import Json, sha256
from ditto.errors import Code, Failure
from ditto.files import disk
from ditto.files.artifacts import LIMITED, SUPERSEDED
from ditto.files.workspace import Workspace
from ditto.formats import data_files
from ditto.journal.log import RunLog
from ditto.state.events import ROOT, EventType
from ditto.state.sources import Cause, SourceKind, Version
from ditto.state.task import TaskState

T = TypeVar("T")


class Publisher:
    def __init__(self, log: RunLog, folder: Path, workspace: Workspace, mask: Callable[[Json], Json]) -> None:
        self._mask = mask
        self.folder = folder
        self._log = log
        self._workspace = workspace
        self._missing = set(log.state.intact)  # written by earlier runners, and not yet looked for by this one
        self._writers: dict[tuple[TaskState, str], TaskState] = {}  # fan-out and path → the item that writes it

    def claim(self, record: TaskState, name: str) -> None:
        """Fails if another item of a fan-out that the task is in writes the same file."""
        for item in record.lineage():
            if item.parent and item.parent.is_fan_out:
                first = self._writers.setdefault((item.parent, name), item)
                if first is not item:
                    raise Failure(Code.ARTIFACT_CONFLICT, f"{first.address} also writes {name}", final=True)

    def forget_claims(self) -> None:
        self._writers.clear()

    async def save(self, record: TaskState, rendered: Json, value: Json, *, aside: bool) -> None:
        """With `aside`, what would be written in `workdir` goes to the run's folder."""
        if name := rendered.get("artifact"):
            await self.publish(record, name, data_files.serialize(value, name))
        if (name := rendered.get("write")) and aside:
            await self.publish(record, posixpath.normpath(f"{LIMITED}/{name}"), data_files.serialize(value, name))
        elif name:
            await self._write(record, name, data_files.serialize(value, name))

    async def _write(self, record: TaskState, name: str, content: bytes) -> None:
        path = self._workspace.locate(name, writing=True)
        before = _sha256_of(path)
        if before != sha256(content) and (reader := self._outdated_reader(record, name, before)):
            await self.publish(record, aside := posixpath.normpath(f"{LIMITED}/{name}"), content)
            message = f"{name} changed after {reader} read it, so it was left as it is; the new content is the artifact"
            raise Failure(Code.WRITE_CONFLICT, f"{message} {aside}", final=True)
        former: dict[str, Json] = {"before": before}
        if self._log.state.sources.needs_text_of(before):
            former["was"] = self._mask(path.read_bytes().decode("utf-8", "surrogateescape"))
        self._intend(record, name, content, artifact=False, **former)
        self._missing.discard(name)
        if before != sha256(content):
            await self._log.flush()
            await _on_disk(name, disk.replace, path, content)

    def _outdated_reader(self, writer: TaskState, name: str, on_disk: Version) -> str | None:
        """A task that read the file before a change which the new content cannot have taken into account."""
        state, key = self._log.state, SourceKind.FILE.key(name)
        readers = {
            address: version
            for address, version in state.sources.readers_before(writer.address, key).items()
            if address in state.tasks and version in state.tasks[address].reads.values()
        }
        if writer.address in readers:
            readers = {writer.address: readers[writer.address]}
        # What a command made of the file is accounted for once some task has read it again.
        causes = [Cause.WRITE, Cause.COMMAND] if on_disk in readers.values() else [Cause.WRITE]
        outdated = (
            address for address in readers if not state.sources.leads_to([key], readers[address], on_disk, causes)
        )
        return next((address or "the run" for address in outdated), None)

    async def publish(self, record: TaskState, name: str, content: bytes) -> None:
        state, path = self._log.state, self.folder / name
        if state.withdrawn.get(name, digest := sha256(content)) != digest:
            self.supersede([name])
        rivals = [owner for owner, theirs in state.artifacts.get(name, {}).items() if theirs != digest]
        if not rivals and (not os.path.lexists(path) or await _on_disk(name, disk.holds, path, content)):
            self._intend(record, name, content, artifact=True)
            await self._log.flush()
            if await _on_disk(name, disk.create, path, content):
                return
        by = f", from {rivals[0]}" if rivals and rivals[0] else ""
        raise Failure(Code.ARTIFACT_CONFLICT, f"the artifact {name} already exists with other content{by}", final=True)

    async def restore(self, record: TaskState) -> None:
        """Puts back the files of completed work, which a new CI job's checkout lacks."""
        state = self._log.state
        for inner in record.walk():
            for name, digest in inner.files.items():
                if inner.address in state.artifacts.get(name, ()):
                    path, lost = self.folder / name, not os.path.lexists(self.folder / name)
                elif state.written.get(name) == digest and name in state.overwritten:
                    self.claim(inner, name)
                    path = self._workspace.locate(name, writing=True)
                    lost = name in self._missing and _sha256_of(path) == state.overwritten[name] != digest
                    self._missing.discard(name)
                else:
                    continue
                for value in (inner.output, inner.details.get("stdout")) if lost else ():
                    try:
                        content = data_files.serialize(value, name)
                    except Failure:  # it is no table, so the other is what was written
                        continue
                    if sha256(content) == digest:
                        await _on_disk(name, disk.replace, path, content)

    def undone_writes(self) -> list[str]:
        """The written files that a resume must not put back, since it was the run itself that undid them."""
        state = self._log.state
        doubtful = state.overwritten.keys() - state.intact - self._missing
        return sorted(name for name in doubtful if _sha256_of(self._workspace.root / name) != state.written[name])

    def supersede(self, names: list[str] | None = None) -> None:
        """Moves aside the artifacts that the run no longer stands by. It never moves a file that it did not write."""
        withdrawn = self._log.state.withdrawn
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
            self._log.emit(EventType.FILES_SUPERSEDED, ROOT, names=moved)

    def fingerprint_of(self, name: str) -> str | None:
        return _sha256_of(self._workspace.locate(name, writing=True))

    def _intend(self, record: TaskState, name: str, content: bytes, **more: Json) -> None:
        """To be flushed before the file is written, so that after a crash the journal knows every file as its own."""
        self._log.emit(EventType.FILE_PUBLISHED, record.address, path=name, sha256=sha256(content), **more)


def _sha256_of(path: Path) -> str | None:
    try:
        return sha256(path.read_bytes()) if path.is_file() else None
    except OSError:
        return None


async def _on_disk(name: str, act: Callable[[Path, bytes], T], path: Path, content: bytes) -> T:
    try:
        return await trio.to_thread.run_sync(act, path, content)
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot write {name}: {error.strerror}") from None
