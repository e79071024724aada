"""Tasks whose write scopes overlap take turns, in list order. A task inside another shares its claim."""

import re
from bisect import insort
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile
from typing import NamedTuple

from ditto.errors import Code, Failure
from ditto.files.write_scopes import covers, is_private, overlap
from ditto.state.task import TaskState
from ditto.tasks.attempt import Attempt
from ditto.tasks.namespace import Namespace
from ditto.templates.interruptible import interruptible
from ditto.templates.rendering import is_template
from ditto.words import listing
from ditto.workflow.definitions import BestOf, Run, Task


class _Claim(NamedTuple):
    rank: tuple[int, ...]  # the task's position in each enclosing list
    scope: tuple[str, ...]
    record: TaskState


class Claims:
    def __init__(self) -> None:
        self._held: dict[TaskState, _Claim] = {}
        self._wanted: dict[TaskState, _Claim] = {}
        self._queue: list[_Claim] = []  # those wanted, in list order

    def want(self, record: TaskState, scope: tuple[str, ...], rank: tuple[int, ...]) -> None:
        if record not in self._held:  # it keeps its claim through retries and approvals
            claim = self._wanted[record] = _Claim(rank, scope, record)
            insort(self._queue, claim, key=lambda each: each.rank)

    def take(self, record: TaskState) -> TaskState | None:
        """Gives the task that is in the way, if any; the claim is then granted by a later `release`."""
        if record in self._held:
            return None
        if not (rival := self._rival(claim := self._wanted[record])):
            self._grant(claim)
        return rival

    def release(self, record: TaskState) -> list[TaskState]:
        """Gives the tasks whose turn it now is."""
        if record in self._wanted:
            self._queue.remove(self._wanted[record])
        freed, granted = self._held.pop(record, None) or self._wanted.pop(record, None), []
        for claim in list(self._queue) if freed else ():
            if not self._rival(claim):
                self._grant(claim)
                granted.append(claim.record)
                if freed and claim.scope == freed.scope:
                    break
        return granted

    def _grant(self, claim: _Claim) -> None:
        self._queue.remove(self._wanted.pop(claim.record))
        self._held[claim.record] = claim

    def _rival(self, claim: _Claim) -> TaskState | None:
        """An overlapping claim that is held, or that an earlier task has asked for."""
        own = set(claim.record.lineage())
        earlier: Iterator[_Claim] = takewhile(lambda each: each.rank < claim.rank, self._queue)
        if holders := own.intersection(self._held):  # tasks outside may be waiting for the one around it
            earlier = (each for each in earlier if holders.issubset(each.record.lineage()))
        others = chain(self._held.values(), earlier)
        return next(
            (each.record for each in others if each.record not in own and overlap(claim.scope, each.scope)), None
        )


def is_needed(task: Task, record: TaskState) -> bool:
    """Tasks that only inherit a scope take turns with it if they can write. Candidates each have a copy."""
    can_write = isinstance(task.kind, Run | BestOf) or bool(task.agent and task.agent.needs_bench and record.is_leaf)
    return task.write_scope is not None or (can_write and not record.is_candidate)


async def with_write_scope(attempt: Attempt) -> Namespace:
    """Puts the task's own write scope in force, or else the one around it."""
    writable = await _write_scope(attempt)
    if writable is None:
        return attempt.scope
    workspace = attempt.sources.workspace.at(attempt.scope.folder)
    literal = (each for each in attempt.task.write_scope or () if not is_template(each))
    named = (str(workspace.locate(each, writing=True).relative_to(workspace.root)) for each in literal)
    return replace(attempt.scope, writable=writable, named_files=attempt.scope.named_files.union(named))


async def _write_scope(attempt: Attempt) -> tuple[str, ...] | None:
    """A folder keeps its final slash."""
    around = attempt.scope.writable
    if attempt.task.write_scope is None:
        contested_command = isinstance(attempt.task.kind, BestOf) and isinstance(attempt.task.body.kind, Run)
        return (".",) if around is None and contested_command else around  # each candidate needs a copy
    workspace, scope = attempt.sources.workspace.at(attempt.scope.folder), []
    for entry in await interruptible(attempt.renderer().data, attempt.task.write_scope):
        for given in entry if isinstance(entry, list) else [entry]:
            written = str(given["path"] if isinstance(given, dict) and "path" in given else given)
            path = workspace.locate(written, writing=True)
            name = str(path.relative_to(workspace.root))
            if re.search(r"[*?]", name) or any(map(is_private, name.split("/"))):
                raise Failure(
                    Code.WRITE_SCOPE_VIOLATION, f"{written} cannot be a write scope; name files and folders", final=True
                )
            if around is not None and not covers(around, name):
                message = f"{written} is outside the scope of the task around it: {listing(around) or 'nothing'}"
                raise Failure(Code.WRITE_SCOPE_VIOLATION, message, final=True)
            scope.append(name + "/" * (written.endswith("/") and name != "."))
    return tuple(scope)
