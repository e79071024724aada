"""Works out the write scope that is in force for a task. The scheduler makes overlapping scopes take turns."""

import re

from ditto.errors import Code, Failure
from ditto.frozen import replace
from ditto.tasks.attempt import Attempt
from ditto.tasks.kind import kind_of
from ditto.templates.interruptible import interruptible
from ditto.templates.rendering import is_template
from ditto.words import listing
from ditto.workflow.references import Template
from ditto.workflow.write_scopes import covers, is_private


def takes_turns(attempt: Attempt) -> bool:
    """Whether the task must wait for overlapping scopes: it declares a scope, or inherits one and can write.

    A candidate need not wait for an inherited scope, since it works in its own copy.
    """
    task = attempt.task
    return task.write_scope is not None or (task.kind.writes and not attempt.state.is_candidate)


async def with_write_scope(attempt: Attempt) -> Attempt:
    """Puts the task's own write scope in force, or else the one around it."""
    task, namespace = attempt.task, attempt.namespace
    if task.write_scope is None:
        default = kind_of(task).default_write_scope if namespace.writable is None else None
        return replace(attempt, namespace=replace(namespace, writable=default)) if default else attempt
    writable, workspace = tuple(await _rendered_scope(task.write_scope, attempt)), attempt.workspace
    literal = (each for each in task.write_scope if not is_template(each))
    named = (str(workspace.locate(each, writing=True).relative_to(workspace.root)) for each in literal)
    return replace(
        attempt, namespace=replace(namespace, writable=writable, named_files=namespace.named_files.union(named))
    )


async def _rendered_scope(template: Template, attempt: Attempt) -> list[str]:
    """Each entry is relative to the run's workdir. A folder keeps its final slash."""
    around, workspace, scope = attempt.namespace.writable, attempt.workspace, []
    for entry in await interruptible(attempt.renderer().data, template):
        for given in entry if isinstance(entry, list) else [entry]:
            written = str(given["path"] if isinstance(given, dict) and "path" in given else given)
            name = str(workspace.locate(written, writing=True).relative_to(workspace.root))
            if re.search(r"[*?]", name) or any(map(is_private, name.split("/"))):
                message = f"{written} cannot be a write scope; name files and folders"
                raise Failure(Code.WRITE_SCOPE_VIOLATION, message, final=True)
            if around is not None and not covers(around, name):
                message = f"{written} is outside the scope of the task around it: {listing(around) or 'nothing'}"
                raise Failure(Code.WRITE_SCOPE_VIOLATION, message, final=True)
            scope.append(f"{name}/" if written.endswith("/") and name != "." else name)
    return scope
