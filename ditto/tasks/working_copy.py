"""A task changes files in a working copy, and the changes reach the workdir only once they have passed."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from ditto.effects.actions import Apply, Command, Sandbox, WorkingCopy
from ditto.effects.changes import Changes
from ditto.errors import Failure
from ditto.files.artifacts import stem_for
from ditto.frozen import replace
from ditto.tasks.attempt import Attempt, OpenCopy
from ditto.templates.interruptible import interruptible
from ditto.workflow.actions import Grant


@contextmanager
def in_working_copy(attempt: Attempt, scope: tuple[str, ...], changes: Changes) -> Iterator[Attempt]:
    copy = WorkingCopy(os.urandom(8).hex(), scope, dict(changes))
    try:
        yield replace(attempt, copy=OpenCopy(copy))
    finally:
        attempt.gate.discard_working_copy(copy.id)


async def isolated(
    command: Command, grant: Grant, attempt: Attempt, *, shared: frozenset[str] = frozenset()
) -> Command:
    """Sandboxes a command that may run a model's code. Drops any `shared` variable that holds a secret."""
    copy = attempt.working_copy
    assert copy
    quotable = attempt.sources.quotable
    own = {name: text for name, text in command.env.items() if name not in shared or quotable(text) == text}
    sandbox = Sandbox((*copy.scope, *grant.writable), isolated=True, network=grant.network)
    granted = await interruptible(attempt.renderer().texts, grant.env)
    return replace(command, env=own | granted, sandbox=sandbox, working_copy=copy)


def diff_of(changes: Changes) -> str:
    return "".join(change["diff"] for change in changes.values())


def record_changes(changes: Changes, attempt: Attempt) -> None:
    for name, change in changes.items():
        status = "deleted" if not change["after"] else "modified" if change["before"] else "added"
        attempt.record_evidence(
            f"change {name}", {"type": "change", "path": name, "status": status, "diff": change["diff"]}
        )


async def apply_changes(changes: Changes, attempt: Attempt) -> None:
    await attempt.log.flush()  # after a crash half way, the journal must hold all that is to be applied
    async with keeping_if_refused(changes, attempt):
        await attempt.perform(Apply(changes))


@asynccontextmanager
async def keeping_if_refused(changes: Changes, attempt: Attempt) -> AsyncIterator[None]:
    try:
        yield
    except Failure as failure:
        raise Failure(failure.code, failure.message + await keep_as_patch(changes, attempt), final=True) from None


async def keep_as_patch(changes: Changes, attempt: Attempt) -> str:
    """Saves changes that were not applied as an artifact. Returns a sentence to add to the task's error."""
    if not changes:
        return ""
    await attempt.host.publish(name := f"{stem_for(attempt.state.address)}.patch", diff_of(changes))
    return f"\nIts changes are kept as the artifact {name}."
