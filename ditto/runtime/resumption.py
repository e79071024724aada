"""What has to be taken back before a run goes on: tasks named by --from, and work on sources that have changed."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from ditto.effects.results import Version
from ditto.errors import DittoError
from ditto.executors.sources import SourceReader
from ditto.runtime.mode import Prepared
from ditto.state.events import ROOT, Proposal, RunRequest, SourcesAccepted, TaskWithdrawn
from ditto.state.run import RunState
from ditto.state.sources import OF_TOOLS, SourceKind, describe_source, parse_key
from ditto.state.stand_ins import failed_prompts
from ditto.state.task import TaskState
from ditto.state.transitions import affected_by_from
from ditto.statuses import Status
from ditto.words import listing
from ditto.workflow.settings import Settings

_MOST_NAMED = 5


def opening_events(run: RunState, prepared: Prepared, again: Sequence[str], keep_completed: bool) -> list[Proposal]:
    """The events that begin a resume. `again` holds the addresses given to --from."""
    named = [run.find(address) for address in again]
    sources = _Sources(run, prepared)
    events = [event for task in named for event in _withdrawals_for_from(task, sources)]
    covered = {inner for task in named for inner in affected_by_from(task)}
    if evaluation := prepared.workflow.evaluation:  # what these read was in a copy that has since been renewed
        covered.update(
            inner for task in run.root.children if task.name in evaluation.taking_turns for inner in task.walk()
        )
    conflicts: list[tuple[str, TaskState]] = []
    for task in run.tasks.values():
        if task in covered or task.work.in_flight or not (changed := sources.changed_for(task)):
            continue
        if _holds_completed_work(task, run):
            conflicts += [(key, task) for key in changed]
        elif withdrawal := _withdrawal(changed):
            events.append((task.address, withdrawal))
    if conflicts and not keep_completed:
        what = [f"{describe_source(key)} (read by {task.address})" for key, task in conflicts]
        raise DittoError(
            f"{listing(what)} changed after being read.\n"
            f"Use `ditto resume {run.id}` with {_from_options(task for _, task in conflicts)} to do that work again, "
            "or with --keep-completed to keep its result."
        )
    if conflicts:
        events.append((ROOT, SourcesAccepted({key: sources.now(key) for key, _ in conflicts})))
    return events


def with_model_for_failures(
    request: RunRequest, name: str, run: RunState, settings: Settings
) -> tuple[RunRequest, str]:
    """The request of `resume --failed --model NAME`, and what to tell the user."""
    try:
        model = settings.resolve(name)
    except LookupError as error:
        raise DittoError(f"--model: {error}") from None
    if request.recording == "replay":
        raise DittoError(f"a replay calls no model, so {model} cannot answer; add --record")
    if not (failed := failed_prompts(run)):
        return request, f"No prompt has failed, so there is nothing to retry with {model}."
    stand_ins = {**request.stand_ins, **dict.fromkeys(failed, model)}
    return request._replace(stand_ins=stand_ins), f"{model} takes over {listing(failed)}."


def _withdrawals_for_from(named: TaskState, sources: "_Sources") -> Iterator[Proposal]:
    """A fan-out whose list has changed is named in order to read the list again, so its unchanged items stand."""
    if named.has_items and sources.changed_for(named):
        for task in affected_by_from(named):
            if changed := sources.changed_for(task):
                yield task.address, TaskWithdrawn(f"{describe_source(changed[0])} has changed", inside=False)
    else:
        yield named.address, TaskWithdrawn("you named it with --from", inside=True, afresh=True)


def withdrawal_if_outdated(task: TaskState, run: RunState, prepared: Prepared) -> TaskWithdrawn | None:
    """The same check of sources as at a resume, for one task that an approval or an answer has just woken."""
    goes_on = verdict.approved if (verdict := task.review.verdict) else task.questions.answers
    return _withdrawal(_Sources(run, prepared).changed_for(task)) if goes_on else None


def listings_now(run: RunState, reader: SourceReader) -> dict[str, Version]:
    """The current version of each listing and search that an agent made.

    A runner accepts these as it ends, so that files made by the run's own commands do not block the next resume.
    """
    return {key: reader.version(key) for key in run.sources.keys_read() if key.startswith(OF_TOOLS)}


def _holds_completed_work(task: TaskState, run: RunState) -> bool:
    """Whether a change to the task's sources needs the user's decision. Any other task just reads them again."""
    if task is run.root:
        return False
    # A command may have changed the list of a fan-out that is under way, and then its finished items would drop out.
    is_under_way = task.has_items and run.ended_at < task.basis.since < run.last_command
    return task.ended_as is Status.COMPLETED or (is_under_way and any(item.ended_as for item in task.children))


def _from_options(tasks: Iterable[TaskState]) -> str:
    """The --from options that cover these tasks. If there are too many, names their top-level tasks instead."""
    readers = dict.fromkeys(tasks)
    outermost = [each for each in readers if not any(around in readers for around in list(each.lineage())[1:])]
    if len(outermost) > _MOST_NAMED:
        outermost = list(dict.fromkeys(list(each.lineage())[-2] for each in outermost))
    options = " ".join(f"--from {shlex.quote(each.address)}" for each in outermost[:_MOST_NAMED])
    return f"{options} and so on" if len(outermost) > _MOST_NAMED else options


def _withdrawal(changed: list[str]) -> TaskWithdrawn | None:
    """Withdraws an unfinished task whose sources changed, unless only a tool's listing or search did."""
    key = next((each for each in changed if not each.startswith(OF_TOOLS)), None)
    return TaskWithdrawn(f"{describe_source(key)} has changed", inside=False) if key else None


class _Sources:
    def __init__(self, run: RunState, prepared: Prepared) -> None:
        self._run, self._history, self._workspace = run, run.sources, prepared.workspace
        self.now = cache(SourceReader(prepared.workspace, run.sources, prepared.settings.variables).version)
        self.is_unchanged = cache(self._is_unchanged)

    def changed_for(self, task: TaskState) -> list[str]:
        """The keys of the sources that have changed since the task read them."""
        return [key for key, version in task.work.reads.items() if not self.is_unchanged(key, version)]

    def _is_unchanged(self, key: str, version: Version) -> bool:
        """Ignores changes that the run made itself, and those that have been accepted."""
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
        if path in self._run.files.intact and content == self._run.files.overwritten[path]:
            content = self._run.files.written[path]  # a new checkout lacks the run's write, which the resume restores
        if kind is SourceKind.SIZE:
            return content == self._history.latest[path]
        return self._history.leads_to([key, path], version, content)

    def _same_search_results(self, earlier: Version, now: Version) -> bool:
        """Whether two searches differ only in files that the run changed. A version is a JSON list of matches."""
        differing = set(json.loads(earlier or "[]")) ^ set(json.loads(now or "[]"))
        return differing <= self._history.latest.keys()
