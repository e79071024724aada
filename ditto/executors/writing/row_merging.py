"""`write` with `merge`. A merge starts from the file as it is at that moment, so repeating one does no harm."""

import fcntl
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from ditto.data import Json, decode_exact, sha256
from ditto.effects.actions import FileWrite
from ditto.executors.gate import Gate
from ditto.executors.publishing import writing
from ditto.executors.writing.record import SourceFiles, WrittenFiles
from ditto.executors.writing.writer import WriteOptions, Writer
from ditto.files import disk
from ditto.files.artifacts import UNWRITTEN
from ditto.files.workspace import Workspace
from ditto.formats import data_files
from ditto.formats.ledgers import Merged, OpenLedger
from ditto.journal.log import RunLog
from ditto.state.events import FileNoted, FilePublished
from ditto.state.shapes import FileNote, Written
from ditto.state.task import TaskState
from ditto.templates.deadline import leave_event_loop
from ditto.templates.interruptible import interruptible

_POLL_SECONDS = 0.02


class RowMerger:
    def __init__(
        self, log: RunLog, workspace: Workspace, gate: Gate, writer: Writer, record: WrittenFiles, options: WriteOptions
    ) -> None:
        self._log = log
        self._workspace = workspace
        self._gate = gate
        self._writer = writer
        self._record = record
        self._overwrites = options.edits == "overwrite"
        self._open: dict[str, OpenLedger] = {}  # as the last merge left each, so that the next need not parse it
        self._turns: defaultdict[str, trio.Lock] = defaultdict(trio.Lock)
        self._at_start: dict[str, tuple[str, Written]] = {}  # each file's hash and record before this runner changed it
        self._as_read: dict[str, bytes] = {}  # the files that a fan-out has taken its items from
        self._open_as_read: dict[str, OpenLedger] = {}

    def note_read(self, name: str) -> None:
        """Keeps the file as it is now, so that merging its rows back does not undo what a person changes meanwhile."""
        self._open_as_read.pop(name, None)
        if (path := self._workspace.locate(name, writing=True)).is_file():
            self._as_read[name] = disk.read_bytes(path, name)

    async def merge(self, task: TaskState, name: str, key: str, rows: Json, *, overwrite: bool) -> None:
        async with self._turn_at(name) as old:
            before = None if old is None else sha256(old)
            record = self._record.base_of(name, before or "")
            ledger = await self._opened(name, key, old, record)
            as_read = await self._earlier_version(name, key, old)
            merged = await interruptible(_merge, ledger, rows, overwrite or self._overwrites, as_read)
            if old and merged.has_lost_edits:
                await self._writer.keep_copy(name, old)
                self._log.emit(task.address, FileNoted(name, FileNote.REPLACED))
            was = decode_exact(old) if old is not None and self._log.state.sources.needs_text_of(before) else None
            self._log.emit(task.address, FilePublished(name, sha256(merged.content), False, before, was, key))
            if merged.clashes:
                listed = data_files.serialize([each._asdict() for each in merged.clashes], "clashes.csv")
                await self._writer.keep_copy(f"{name}.clashes.csv", listed, UNWRITTEN)
                self._log.emit(task.address, FileNoted(name, FileNote.CLASHED))
            if merged.content != old:
                await self._log.flush()
                await self._put(task, name, merged.content)
                if before:  # if the file comes back as it was, as in a new checkout, its old values are no edits
                    self._at_start.setdefault(name, (before, record or _as_record("")))
            self._record.remember(name, _as_record(ledger.record), SourceFiles([], None), self._at_start.get(name))
            self._open[name] = ledger

    async def check_keys(self, name: str, key: str, identities: Collection[str]) -> None:
        """Fails now if a merge of rows with these keys would, before anything is paid for them."""
        async with self._turn_at(name) as content:
            if content is not None:
                ledger = await self._opened(name, key, content, self._record.base_of(name, sha256(content)))
                await interruptible(ledger.check_keys, identities)
                self._open[name] = ledger

    async def _opened(self, name: str, key: str, content: bytes | None, record: Written | None) -> OpenLedger:
        if (ledger := self._open.pop(name, None)) and (ledger.key, ledger.content) == (key, content):
            return ledger
        return await interruptible(OpenLedger, content, key, name, record.get("text", "") if record else "")

    async def _earlier_version(self, name: str, key: str, content: bytes | None) -> OpenLedger | None:
        """The file as a fan-out read it, if it has changed since."""
        if content is None or (read := self._as_read.get(name, content)) == content:
            return None
        if not (ledger := self._open_as_read.get(name)) or ledger.key != key:
            ledger = self._open_as_read[name] = await interruptible(OpenLedger, read, key, name)
        return ledger

    async def restore(self) -> None:
        """Merges again the rows of completed work, where a file is as it was before the run, as in a new CI job."""
        state = self._log.state
        for name in state.files.merges.keys() & state.files.intact:
            async with self._turn_at(name) as content:
                before = None if content is None else sha256(content)
                if before != state.files.overwritten[name] or before == state.files.written[name]:
                    continue
                record = self._record.base_of(name, before or "")
                overwrite = state.files.notes.get(name) is FileNote.REPLACED
                for address, key in state.files.merges[name].items():
                    if (task := state.tasks.get(address)) and task.status.succeeded:
                        ledger = await self._opened(name, key, content, record)
                        content = (await interruptible(_merge, ledger, task.output, overwrite)).content
                        record, self._open[name] = _as_record(ledger.record), ledger
                if content is not None:
                    await self._put(state.root, name, content)

    @asynccontextmanager
    async def _turn_at(self, name: str) -> AsyncIterator[bytes | None]:
        """Yields the file's content, and keeps out other tasks and other runs that merge."""
        path = self._workspace.locate(name, writing=True)
        async with self._turns[name], _locked(path.parent if path.parent.is_dir() else self._workspace.root):
            yield disk.read_bytes(path, name) if path.exists() else None

    async def _put(self, task: TaskState, name: str, content: bytes) -> None:
        with writing(name):
            await self._gate.write(task, FileWrite(name, content))


@asynccontextmanager
async def _locked(folder: Path) -> AsyncIterator[None]:
    """The lock is on the folder, since each write replaces the file."""
    with writing(str(folder)):
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        while not _try_lock(descriptor):
            await trio.sleep(_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # a file system without locks can still be written to
        return not isinstance(error, BlockingIOError)
    return True


def _merge(ledger: OpenLedger, rows: Json, overwrite: bool, as_read: OpenLedger | None = None) -> Merged:
    leave_event_loop()  # before the ledger changes, since `interruptible` starts again
    return ledger.merge(rows, overwrite=overwrite, as_read=as_read)


def _as_record(text: str) -> Written:
    return Written(sha256=sha256(text.encode()), text=text)
