"""Where a task's files are changed: in a draft, which reaches the workdir only once it has passed."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ditto.data import Json
from ditto.effects.actions import Command, Sandbox, WorkingCopy
from ditto.files.changes import merged
from ditto.templates.interruptible import interruptible
from ditto.workflow.verification import Grant

if TYPE_CHECKING:
    from ditto.tasks.attempt import Attempt


@dataclass
class Bench:
    scope: tuple[str, ...]
    changes: dict[str, Json] = field(default_factory=dict)
    id: str = field(default_factory=lambda: os.urandom(8).hex())

    @property
    def draft(self) -> WorkingCopy:
        return WorkingCopy(self.id, self.scope, self.changes)

    def note(self, result: Json) -> None:
        self.changes = merged(self.changes, result.get("changes", {}))


@contextmanager
def on_a_bench(attempt: "Attempt", scope: tuple[str, ...], changes: Mapping[str, Json]) -> Iterator["Attempt"]:
    bench = Bench(scope, dict(changes))
    try:
        yield replace(attempt, bench=bench)
    finally:
        attempt.gate.discard(bench.id)


async def isolated(
    command: Command, grant: Grant, attempt: "Attempt", *, shared: frozenset[str] = frozenset()
) -> Command:
    """As code that a model wrote must be run. `shared` names the variables that every command gets."""
    assert attempt.bench
    own = {name: text for name, text in command.env.items() if name not in shared or attempt.gate.mask(text) == text}
    sandbox = Sandbox((*attempt.bench.scope, *grant.writable), isolated=True, network=grant.network)
    granted = await interruptible(attempt.renderer().texts, grant.env)
    return replace(command, env=own | granted, sandbox=sandbox, draft=attempt.bench.draft)


def diff_of(changes: Mapping[str, Json]) -> str:
    return "".join(change["diff"] for change in changes.values())
