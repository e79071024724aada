"""`write`, which puts a result in the workdir without losing what a person has done to the file."""

import posixpath
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from ditto.data import Json, decode_exact, encode_exact, sha256
from ditto.effects.actions import FileWrite
from ditto.effects.results import Version
from ditto.errors import Code, Failure
from ditto.executors.contents import content_for, is_csv_data, saved_contents
from ditto.executors.gate import Gate
from ditto.executors.publishing import Publisher, sha256_of, writing
from ditto.executors.writing.edit_merging import Outcome, merged_with_edits
from ditto.executors.writing.moves import Moves
from ditto.executors.writing.on_disk import OnDisk
from ditto.executors.writing.orphans import note_orphans
from ditto.executors.writing.path_choices import PathChoices
from ditto.executors.writing.record import Former, SourceFiles, WrittenFiles
from ditto.files import merging
from ditto.files.artifacts import REPLACED, UNWRITTEN
from ditto.files.diffs import hunks
from ditto.files.workspace import Workspace
from ditto.formats.separators import separated_like, separator_of
from ditto.formats.table_edits import is_resaved
from ditto.journal.log import RunLog
from ditto.masking.masker import Masker
from ditto.state.events import ROOT, FileNoted, FilePublished
from ditto.state.shapes import FileNote, Written
from ditto.state.sources import Cause, SourceKind
from ditto.state.task import TaskState
from ditto.templates.interruptible import interruptible

# Each is a cause, and what to do about it.
_CLASH = (
    "has an edit that conflicts with the new content",
    ". Resume with --keep-edits to keep the edited lines and update the rest, or with --overwrite to replace it",
)
_ALL_OR_NOTHING = (
    "has an edit that cannot be merged with the new content",
    ". Resume with --keep-edits to keep it and give up the new content for good, or with --overwrite to replace it",
)
_FOR_ANOTHER_ITEM = (
    "has edits that were made when another item had its `index`",
    ". Move the edits by hand, and resume with --overwrite. To prevent this, name each file by a column of its item",
)
_NOT_UTF8 = (
    "was edited and not saved as UTF-8",
    '. Save it as UTF-8 ("CSV UTF-8" in Excel) and resume, or resume with --overwrite to replace it',
)
_MARKED = "has git's conflict markers", ". Resolve them by hand, or resume with --overwrite to replace the file"


class WriteOptions(NamedTuple):
    """What the user has chosen for this runner. A resume does not inherit it."""

    edits: Literal["merge", "keep", "overwrite"] = "merge"
    delete_orphans: bool = False


class Write(NamedTuple):
    name: str
    content: bytes
    sources: SourceFiles
    may_replace: Callable[[str], bool]  # given an edited file's hash, says whether the task may discard the edit
    is_a_source: Callable[[str], bool]  # whether any item around the task stands for files with this `content_hash`
    is_csv_data: bool = False


class Writer:
    def __init__(
        self,
        log: RunLog,
        workspace: Workspace,
        gate: Gate,
        publisher: Publisher,
        record: WrittenFiles,
        masker: Masker,
        options: WriteOptions,
        choices: PathChoices,
    ) -> None:
        self._log = log
        self._workspace = workspace
        self._gate = gate
        self._publisher = publisher
        self._record = record
        self._masker = masker
        self._options = options
        self._choices = choices
        self._disk = OnDisk(workspace, record)
        self._moves = Moves(record, self._disk.read_if_in_the_workdir, self._disk.hash_of)
        self._followed: dict[str, Former] = {}  # the files whose place another has taken, by name
        self._claimed: set[str] = set()
        self._writers: dict[tuple[TaskState, str], TaskState] = {}  # fan-out and path → the item that writes it
        self._changed_while_idle: set[str] = set()
        gate.activity.on_start = self._look_before_commands
        files = log.state.files
        # Files that an earlier runner wrote, and that are as they were before, as in a new CI job's checkout.
        self._lost = {
            name for name in files.intact if self._disk.hash_of(name) == files.overwritten[name] != files.written[name]
        }

    def claim(self, task: TaskState, name: str) -> None:
        """Fails if another item of a fan-out that the task is in writes the same file."""
        self._claimed.add(name)
        for item in task.lineage():
            if item.parent and item.parent.has_items:
                first = self._writers.setdefault((item.parent, name), item)
                if first is not item:
                    raise Failure(Code.ARTIFACT_CONFLICT, f"{first.address} also writes {name}", final=True)

    def forget_claims(self) -> None:
        self._writers.clear()

    def version_of(self, name: str) -> Version:
        return sha256_of(self._workspace.locate(name, writing=True))

    def diff_to(self, task: TaskState, name: str, value: Json) -> str | None:
        """What writing the value would change, for a person who approves it. Empty if the file would stay as it is.

        None if there is no file, or if the change cannot be shown: it is not text, or only a secret differs.
        """
        with suppress(Failure, UnicodeError):  # a value that does not fit the file is reported when it is written
            if (old := self._disk.read(name)) is not None:
                new = content_for(task, value, name)
                if (new := separated_like(new, old) if is_csv_data(value, name) else new) == old:
                    return ""
                before, after = (each.decode("utf-8-sig") for each in (old, new))
                return hunks(self._masker.mask(before), self._masker.mask(after), name, name) or None
        return None

    async def set_aside(self, task: TaskState, name: str, content: bytes) -> str:
        """Publishes content that may not go to the workdir. Returns the artifact's name."""
        await self._publisher.publish(task, aside := posixpath.normpath(f"{UNWRITTEN}/{name}"), content)
        return aside

    async def write(self, task: TaskState, write: Write) -> None:
        old = self._disk.read(write.name)
        if write.is_csv_data:
            write = write._replace(content=separated_like(write.content, old))
        name, content = write.name, write.content
        before = None if old is None else sha256(old)
        outcome = Outcome(content)
        if old != content:
            self._workspace.locate(name, writing=True)  # a link may have appeared since the name was rendered
            if reader := self._outdated_reader(task, name, before):
                raise await self._conflict(task, name, content, f"changed after {reader} read it")
            outcome = await self._follow(task, write, old) or await self._reconcile(task, write, old)
        is_change = outcome.content != old
        if is_change and old is not None and outcome.note:
            await self.keep_copy(name, old)
        was = decode_exact(old) if old is not None and self._log.state.sources.needs_text_of(before) else None
        self._log.emit(task.address, FilePublished(name, sha256(outcome.content), False, before, was))
        self._lost.discard(name)
        if outcome.note:
            self._log.emit(task.address, FileNoted(name, outcome.note))
        if before and old != content:
            self._record.note_version(name, before, is_unedited=is_change and not outcome.base)
        if is_change:
            # Noted first, so that no run takes the new content for an edit, even after a kill.
            self._record.note_version(name, sha256(content), is_unedited=True)
            await self._log.flush()
            self._moves.note_replacing(name, old)
            await self._put(task, name, outcome.content)
        self._changed_while_idle.discard(name)
        edit = (before, outcome.base) if is_change and before and outcome.base else None
        sources = write.sources._replace(chosen_by=self._choices.chosen_by(task) if write.sources.names else None)
        self._record.remember(name, self._as_remembered(content), sources, edit)

    async def _follow(self, task: TaskState, write: Write, old: bytes | None) -> Outcome | None:
        """Brings the record up to date if the file has been moved. Gives an outcome if only its source has been."""
        name, moves, record = write.name, self._moves, self._record
        is_strange = old is not None and not record.is_unedited(name, sha256(old))
        if old is not None and is_strange and (moved := moves.moved_to(name, old, write.sources)):
            record.adopt(name, moved, write.sources)
            self._followed[moved.name] = moved
        if not (former := moves.left_behind(name, sha256(write.content), write.sources, is_missing=old is None)):
            return None
        if old is not None and not record.knows(name):  # it was copied
            self._followed[former.name] = former
            record.adopt(name, former, write.sources)
            return None
        # Any file that is here now belongs to the source that had this name before.
        base = record.base_of(name, sha256(old)) if old is not None and self._disk.is_edited(name, old) else None
        is_stranded = base and not write.is_a_source(record.sources_hash(name) or "")
        if old is not None and is_stranded and not self._may_discard(write, sha256(old)):
            cause = "has edits for the source that had this name before"
            advice = ". Move the file to where its source has gone, or resume with --overwrite"
            raise await self._conflict(task, name, write.content, cause, advice)
        self._followed[former.name] = former
        theirs = moves.content_of(former.name)
        if theirs is not None and self._has_edits_to_carry(former, theirs, write):
            return Outcome(theirs, FileNote.KEPT, base)
        return Outcome(write.content, FileNote.REPLACED if base else None, base)

    def _has_edits_to_carry(self, former: Former, content: bytes, write: Write) -> bool:
        on_disk, entry = sha256(content), former.entry
        if on_disk in (entry["sha256"], entry.get("left")) or self._record.is_unedited(former.name, on_disk):
            return False
        if (lines := merging.lines_of(content)) is not None and lines == merging.lines_of(write.content):
            return False
        return not self._may_discard(write, on_disk)

    def _may_discard(self, write: Write, on_disk: str) -> bool:
        return self._options.edits == "overwrite" or write.may_replace(on_disk)

    async def _reconcile(self, task: TaskState, write: Write, old: bytes | None) -> Outcome:
        if old is None:
            return Outcome(write.content)
        name, new, on_disk = write.name, write.content, sha256(old)
        if self._record.is_latest(name, on_disk):
            return Outcome(new)
        is_unedited = self._record.is_unedited(name, on_disk)
        if is_unedited and self._record.is_put_back(name, on_disk, sha256(new), task.work.reads):
            is_unedited = False
        if is_unedited or self._is_changed_by_a_command(name):
            return Outcome(new, FileNote.REPLACED)
        base = self._record.base_of(name, on_disk)
        if not base or self._may_discard(write, on_disk):
            return Outcome(new, FileNote.REPLACED, base)
        if write.is_csv_data and "text" in base:  # a change of separator is not an edit of every row
            was = base["text"].encode()
            base = self._as_remembered(separated_like(was, old, separator_of(was)))
        if await interruptible(is_resaved, old, name, base["sha256"], base.get("text")):
            return Outcome(old) if base["sha256"] == sha256(new) else Outcome(new, FileNote.REPLACED, base)
        if base["sha256"] != sha256(new):
            if "text" in base and merging.lines_of(old) is None:
                raise await self._conflict(task, name, new, *_NOT_UTF8)
            if self._is_for_another_item(write) and self._options.edits != "keep":
                raise await self._conflict(task, name, new, *_FOR_ANOTHER_ITEM)
        merge = partial(merged_with_edits, name, base, old, new, self._record.on_both_branches(name))
        try:
            if outcome := await merge(edits_win=self._options.edits == "keep"):
                return outcome
            if (if_kept := await merge(edits_win=True)) is None:
                cause, advice = _MARKED
            else:
                cause, advice = _ALL_OR_NOTHING if if_kept.content == old else _CLASH
        except OSError as error:
            cause, advice = f"was edited, and git cannot be run to merge it ({error.strerror})", ""
        raise await self._conflict(task, name, new, cause, advice)

    def _is_for_another_item(self, write: Write) -> bool:
        item = None if write.sources.names else write.sources.content_hash
        return bool(item) and self._record.sources_hash(write.name) not in (None, item)

    async def _conflict(self, task: TaskState, name: str, content: bytes, cause: str, advice: str = "") -> Failure:
        aside = await self.set_aside(task, name, content)
        message = f"{name} {cause}, so it was left as it is; the new content is the artifact {aside}{advice}"
        return Failure(Code.WRITE_CONFLICT, message, final=True)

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

    def _is_changed_by_a_command(self, name: str) -> bool:
        """Whether the run wrote the file, and only its own commands have changed it since."""
        files = self._log.state.files
        has_an_edit = name in self._changed_while_idle or files.notes.get(name) in (FileNote.KEPT, FileNote.MERGED)
        if has_an_edit or name not in files.overwritten:
            return False
        with writing(name):
            return self._gate.activity.covers((self._workspace.root / name).stat().st_ctime)

    def _look_before_commands(self) -> None:
        files = self._log.state.files
        self._changed_while_idle.update(
            name for name in files.intact if self._disk.hash_of(name) != files.written[name]
        )

    def _as_remembered(self, content: bytes) -> Written:
        """Only the hash is kept of content that is not text, or that holds a secret."""
        with suppress(UnicodeDecodeError):
            if b"\0" not in content and not self._masker.names_in(text := content.decode()):
                return Written(sha256=sha256(content), text=text)
        return Written(sha256=sha256(content))

    # Resuming

    async def restore(self, task: TaskState) -> None:
        """Puts back the files of completed work, which a new CI job's checkout lacks."""
        files = self._log.state.files
        for each in task.walk():
            for name, digest in each.footprint.files.items():
                if name in files.merges:  # `RowMerger` puts those back
                    continue
                if files.written.get(name) == digest and name in files.overwritten:
                    self.claim(each, name)
                    if name in self._lost and self.version_of(name) == files.overwritten[name]:
                        await self._restore_file(each, name, digest)
                    self._lost.discard(name)

    async def _restore_file(self, task: TaskState, name: str, digest: str) -> None:
        old = self._disk.read(name)
        base = self._record.base_of(name, sha256(old)) if old else None
        for saved in saved_contents(task, name):
            content = separated_like(saved, old) if is_csv_data(task.output, name) else saved
            if old and base and self._log.state.files.notes.get(name) == FileNote.MERGED:
                with writing(name):
                    sides = self._record.on_both_branches(name)
                    outcome = await merged_with_edits(name, base, old, content, sides, edits_win=True)
                    content = outcome.content if outcome else content
            if sha256(content) == digest:
                return await self._put(task, name, content)
        return None

    # As the runner ends

    def note_changes_by_commands(self) -> list[str]:
        """Returns the written files that have changed since, which a resume must not put back."""
        files = self._log.state.files
        now = {name: self._disk.hash_of(name) for name in files.overwritten.keys() - files.intact - self._lost}
        changed = sorted(name for name in now if now[name] != files.written[name])
        for name in changed:
            if (on_disk := now[name]) and self._is_changed_by_a_command(name):
                self._record.note_left(name, on_disk)
        if self._log.state.last_command:
            self._record.drop_lost_sources()
        return changed

    def look_for_orphans(self, *, has_completed: bool) -> None:
        is_whole = has_completed and self._choices.has_written_all(self._log.state)
        delete = self._options.delete_orphans
        note_orphans(self._log, self._disk, self._claimed, self._followed, is_whole=is_whole, delete=delete)

    def note_rejected_files(self) -> None:
        """Notes the files of tasks that were rejected after writing them. The person may prefer those, so they stay."""
        run = self._log.state
        rejected = (each for task in run.tasks.values() if task.review.rejection for each in task.walk())
        for name, digest in sorted({file for task in rejected for file in task.footprint.files.items()}):
            if run.files.written.get(name) == digest and self._disk.hash_of(name):
                self._log.emit(ROOT, FileNoted(name, FileNote.REJECTED))

    # Files

    async def _put(self, task: TaskState, name: str, content: bytes) -> None:
        with writing(name):
            await self._gate.write(task, FileWrite(name, content))

    async def keep_copy(self, name: str, content: bytes, folder: str = REPLACED) -> None:
        """The run's folder may be uploaded, so the copy has its secrets masked."""
        masked = encode_exact(self._masker.mask(decode_exact(content)))
        await self._publisher.keep_copy(posixpath.normpath(f"{folder}/{name}"), masked)
