"""A task changes files in a working copy, and the changes reach the workdir only once they have passed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ditto.effects.actions import Apply, Command, Sandbox, WorkingCopy
from ditto.effects.changes import Changes
from ditto.errors import Failure
from ditto.files.artifacts import stem_for
from ditto.frozen import replace
from ditto.tasks.attempt import Attempt, OpenCopy
from ditto.templates.interruptible import interruptible
from ditto.workflow.actions import Grant

_MOST_DENIALS = 3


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
    granted = await interruptible(attempt.renderer().texts, grant.env)
    return replace(command, env=own | granted, sandbox=sandbox_for(grant), working_copy=copy)


def sandbox_for(grant: Grant, *, isolated: bool = True) -> Sandbox:
    """The author's own command, which is not `isolated`, keeps its network."""
    if not isolated:
        return Sandbox(grant.writable, readable=grant.readable)
    return Sandbox(grant.writable, True, grant.network, grant.hosts, grant.readable)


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
    try:
        await attempt.perform(Apply(changes))
    except Failure as failure:
        failure.final = True
        raise


async def keep_failed_work(failure: Failure, changes: Changes, attempt: Attempt) -> None:
    """Saves changes that were not applied as an artifact. Adds that, and what the sandbox refused, to the error."""
    if changes and failure.message[-1:].isalnum():
        failure.message += "."
    denials = [each["text"] for each in attempt.state.evidence.values() if each["type"] == "denial"]
    failure.message += "".join(f"\nThe sandbox may be the cause: {each}." for each in denials[-_MOST_DENIALS:])
    if changes and not attempt.task.secret:
        from ditto.files.diffs import as_patch

        name, workspace = f"{stem_for(attempt.state.address)}.patch", attempt.sources.workspace
        await attempt.host.publish(name, as_patch(changes, workspace.root))
        failure.message += f"\nIts changes are kept as the artifact {name}."
