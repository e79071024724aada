"""`write` with `merge`. A merge starts from the file as it is at that moment, so repeating one does no harm."""

import fcntl
import json
import os
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from ditto.data import Json, decode_exact, sha256
from ditto.effects.actions import FileWrite
from ditto.errors import Code, Failure
from ditto.executors.gate import Gate
from ditto.executors.publishing import writing
from ditto.executors.writing import WriteOptions, Writer
from ditto.executors.written import SourceFiles, WrittenFiles
from ditto.files import disk
from ditto.files.workspace import Workspace
from ditto.formats import data_files, ledgers
from ditto.formats.ledgers import Cells, OnClash
from ditto.journal.log import RunLog
from ditto.state.events import FileNoted, FilePublished
from ditto.state.shapes import FileNote, Written
from ditto.state.task import TaskState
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
        self._on_clash = options.edits
        self._turns: defaultdict[str, trio.Lock] = defaultdict(trio.Lock)
        self._at_start: dict[str, tuple[str, Written]] = {}  # each file's hash and record before this runner changed it

    async def merge(self, task: TaskState, name: str, key: str, rows: Json, *, overwrite: bool) -> None:
        async with self._turn_at(name) as old:
            before = None if old is None else sha256(old)
            record = self._record.base_of(name, before or "")
            on_clash: OnClash = "overwrite" if overwrite else self._on_clash
            try:
                merged = await interruptible(ledgers.merge, old, rows, key, name, _cells_in(record), on_clash)
            except Failure as failure:
                if failure.code is not Code.WRITE_CONFLICT:
                    raise
                aside = await self._writer.set_aside(task, name, data_files.serialize(rows, name))
                advice = "Run with --keep-edits to keep edited cells, or with --overwrite to take the new values"
                message = (
                    f"in {name}, {failure.message}. Nothing was merged; the rows are the artifact {aside}. {advice}"
                )
                raise Failure(Code.WRITE_CONFLICT, message, final=True) from None
            if old and merged.may_lose_edits:
                await self._writer.keep_copy(name, old)
                self._log.emit(task.address, FileNoted(name, FileNote.REPLACED))
            was = decode_exact(old) if old is not None and self._log.state.sources.needs_text_of(before) else None
            self._log.emit(task.address, FilePublished(name, sha256(merged.content), False, before, was, key))
            if merged.content != old:
                await self._log.flush()
                await self._put(task, name, merged.content)
                if before:  # if the file comes back as it was, as in a new checkout, its old values are no edits
                    self._at_start.setdefault(name, (before, record or _as_record({})))
            self._record.remember(name, _as_record(merged.own), SourceFiles([], None), self._at_start.get(name))

    async def restore(self) -> None:
        """Merges again the rows of completed work, where a file is as it was before the run, as in a new CI job."""
        state = self._log.state
        for name in state.files.merges.keys() & state.files.intact:
            async with self._turn_at(name) as content:
                before = None if content is None else sha256(content)
                if before != state.files.overwritten[name] or before == state.files.written[name]:
                    continue
                own = _cells_in(self._record.base_of(name, before or ""))
                for address, key in state.files.merges[name].items():
                    if (task := state.tasks.get(address)) and task.status.succeeded:
                        content, own, _ = await interruptible(
                            ledgers.merge, content, task.output, key, name, own, "keep"
                        )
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


def _as_record(own: Cells) -> Written:
    """A line for each row, so that a recording's diff shows which rows changed."""
    text = "".join(json.dumps([key, cells]) + "\n" for key, cells in own.items())
    return Written(sha256=sha256(text.encode()), text=text)


def _cells_in(record: Written | None) -> Cells:
    with suppress(ValueError, TypeError):  # the file was last written whole, without `merge`
        return {
            key: dict(cells) for key, cells in map(json.loads, record.get("text", "").splitlines() if record else ())
        }
    return {}
