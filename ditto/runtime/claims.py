"""Tasks whose write scopes overlap take turns. A task inside another shares its claim."""

import re

from ditto.core.errors import Code, Failure
from ditto.core.records import Record
from ditto.core.scopes import covers, is_private, overlap
from ditto.core.words import listing
from ditto.core.workflow import BestOf, Run, Task
from ditto.tasks.attempt import Attempt


class Claims:
    def __init__(self) -> None:
        self._held: dict[Record, tuple[str, ...]] = {}
        self._wanted: dict[Record, tuple[str, ...]] = {}

    def take(self, record: Record, scope: tuple[str, ...]) -> Record | None:
        """Gives the task that is in the way, if any; the claim is then granted by a later `release`."""
        if rival := self._rival(record, scope):
            self._wanted[record] = scope
        else:
            self._held[record] = scope
        return rival

    def release(self, record: Record) -> list[Record]:
        """Gives the tasks whose turn it now is."""
        self._wanted.pop(record, None)
        freed, granted = self._held.pop(record, None), []
        for waiting, scope in self._wanted.items() if freed else ():
            if not self._rival(waiting, scope):
                self._held[waiting] = scope
                granted.append(waiting)
                if scope == freed:
                    break
        for each in granted:
            del self._wanted[each]
        return granted

    def _rival(self, record: Record, scope: tuple[str, ...]) -> Record | None:
        own = set(record.lineage())
        return next(
            (other for other, theirs in self._held.items() if other not in own and overlap(scope, theirs)), None
        )


def is_needed(task: Task, record: Record) -> bool:
    """Tasks that only inherit a scope take turns with it if they can write. Candidates each have a copy."""
    can_write = isinstance(task.kind, Run | BestOf) or bool(task.agent and task.agent.needs_bench and record.is_leaf)
    return task.write_scope is not None or (can_write and not record.is_candidate)


def scope_of(attempt: Attempt) -> tuple[str, ...] | None:
    """The task's own write scope or else the one around it. A folder keeps its final slash."""
    around, renderer = attempt.scope.writable, attempt.renderer()
    if attempt.task.write_scope is None:
        contested_command = isinstance(attempt.task.kind, BestOf) and isinstance(attempt.task.body.kind, Run)
        return (".",) if around is None and contested_command else around  # each candidate needs a copy
    workspace, scope = attempt.sources.workspace.at(attempt.scope.folder), []
    for entry in renderer.data(attempt.task.write_scope):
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
