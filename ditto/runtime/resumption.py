"""What has to be taken back before a run goes on: tasks named by --from, and work on sources that have changed."""

import json
import os
import shlex
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ditto.errors import DittoError
from ditto.executors.sources import SourceReader
from ditto.runtime.preflight import Prepared
from ditto.state.events import ROOT, EventType, Proposal
from ditto.state.fold import RunState
from ditto.state.sources import SourceKind, Version, describe_source, parse_key
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.words import listing

_MOST_NAMED = 5
_OF_TOOLS = (SourceKind.LISTING, SourceKind.SEARCH)


def opening_events(state: RunState, prepared: Prepared, again: Sequence[str], keep_completed: bool) -> list[Proposal]:
    named = [state.find(address) for address in again]
    events = [_withdrawal(record, "named by --from", inside=True) for record in named]
    covered = {inner for record in named for inner in record.walk()}
    sources = _Sources(state, prepared)
    conflicts: list[tuple[str, TaskState]] = []
    for record in state.tasks.values():
        if record in covered or record.in_flight:
            continue
        changed = [key for key, version in record.reads.items() if not sources.is_unchanged(key, version)]
        if changed and _holds_completed_work(record, state):
            conflicts += [(key, record) for key in changed]
        elif changed := [key for key in changed if not key.startswith(_OF_TOOLS)]:
            events.append(_withdrawal(record, f"{describe_source(changed[0])} has changed", inside=False))
    if conflicts and not keep_completed:
        what = [f"{describe_source(key)} (read by {record.address})" for key, record in conflicts]
        raise DittoError(
            f"changed since a completed task read it: {listing(what)}\n"
            f"Resume with {_from_options(record for _, record in conflicts)} to do that work again, "
            "or with --keep-completed to keep its result."
        )
    accepted = {key: sources.now(key) for key, _ in conflicts}
    return events + ([(EventType.SOURCES_ACCEPTED, ROOT, {"files": accepted})] if accepted else [])


def listings_now(state: RunState, reader: SourceReader) -> dict[str, Version]:
    """For the end of a runner whose commands ran: an agent's look at a whole folder is not outdated by their output."""
    return {key: reader.version(key) for key in state.sources.keys_read() if key.startswith(_OF_TOOLS)}


def _holds_completed_work(record: TaskState, state: RunState) -> bool:
    """Any other task simply reads the source again."""
    if record is state.root:
        return False
    # A command may have changed the list of a fan-out that is under way, and then its finished items would drop out.
    is_under_way = record.is_fan_out and state.ended_at < record.since < state.last_command
    return record.outcome is Status.COMPLETED or (is_under_way and any(item.outcome for item in record.children))


def _from_options(records: Iterable[TaskState]) -> str:
    readers = dict.fromkeys(records)
    outermost = [each for each in readers if not any(around in readers for around in list(each.lineage())[1:])]
    if len(outermost) > _MOST_NAMED:
        outermost = list(dict.fromkeys(list(each.lineage())[-2] for each in outermost))
    options = " ".join(f"--from {shlex.quote(each.address)}" for each in outermost[:_MOST_NAMED])
    return options + " and so on" * (len(outermost) > _MOST_NAMED)


def _withdrawal(record: TaskState, reason: str, *, inside: bool) -> Proposal:
    return EventType.TASK_WITHDRAWN, record.address, {"reason": reason, "inside": inside, "afresh": inside}


class _Sources:
    def __init__(self, state: RunState, prepared: Prepared) -> None:
        self._state, self._history, self._workspace = state, state.sources, prepared.workspace
        self.now = cache(SourceReader(prepared.workspace, state.sources, prepared.settings.variables).version)
        self.is_unchanged = cache(self._is_unchanged)

    def _is_unchanged(self, key: str, version: Version) -> bool:
        """Apart from what the run did itself, and what has been accepted."""
        kind, subject = parse_key(key)
        if self._history.leads_to([key], version, now := self.now(key)):
            return True
        if kind is SourceKind.SEARCH:
            earlier = self._history.versions_after(key, version)
            return any(self._same_search_results(each, now) for each in earlier)
        if kind not in (SourceKind.FILE, SourceKind.SIZE):
            return False
        path = self._workspace.name_of(Path(os.path.realpath(self._workspace.root / subject))).removeprefix("./")
        if path not in self._history.latest:
            return False
        content = self.now(SourceKind.FILE.key(subject))
        if path in self._state.intact and content == self._state.overwritten[path]:
            content = self._state.written[path]  # a new checkout lacks it, and the resume will put it back
        if kind is SourceKind.SIZE:
            return content == self._history.latest[path]
        return self._history.leads_to([key, path], version, content)

    def _same_search_results(self, earlier: Version, now: Version) -> bool:
        """Each version lists the files that matched."""
        differing = set(json.loads(earlier or "[]")) ^ set(json.loads(now or "[]"))
        return differing <= self._history.latest.keys()
