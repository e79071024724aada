"""Which earlier outputs a prompt is given. It depends on the graph alone, never on timing."""

from collections.abc import Iterator

from ditto.core.data import as_text, to_json
from ditto.core.records import Record
from ditto.core.workflow import Prompt, Task
from ditto.graph.order import reachable
from ditto.tasks.scope import Scope


def records_for(task: Task, scope: Scope) -> list[Record]:
    wanted = task.context
    found = {name: scope.find(name) for name in wanted.named}
    if wanted.reach == "followed":
        listed = scope.lists[0]
        by_id = listed.group.by_id
        followed = reachable(by_id[task.id].follows, lambda name: by_id[name].follows)
        prompts = (name for name in followed if isinstance(by_id[name].body.kind, Prompt))
        found = {name: listed.record(name) for name in sorted(prompts, key=listed.group.position)} | found
    elif wanted.reach == "all":
        return [record for record in _ancestors(task.id, scope) if record.name not in wanted.mentioned]
    return [record for name, record in found.items() if name not in wanted.mentioned]


def passages(task: Task, scope: Scope) -> Iterator[str]:
    for record in records_for(task, scope):
        if record.output is not None and not record.secret:
            yield f"<result task={to_json(record.name)}>\n{as_text(record.output)}\n</result>"
        elif record.error:
            yield f"<failure task={to_json(record.name)}>\n{record.error['message']}\n</failure>"


def _ancestors(name: str, scope: Scope) -> list[Record]:
    """In its own list, and those of each task that it is inside."""
    records: list[Record] = []
    for listed in scope.lists:
        by_id = listed.group.by_id
        above = reachable(by_id[name].waits_for, lambda each: by_id[each].waits_for)  # noqa: B023
        records[:0] = [listed.record(each) for each in sorted(above, key=listed.group.position)]
        name = listed.owner_id
    return records
