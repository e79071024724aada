"""Which earlier outputs a prompt is given. It depends on the graph alone, never on timing."""

from collections.abc import Callable, Iterable, Iterator

from ditto.core.data import as_text, to_json
from ditto.core.records import Record
from ditto.core.workflow import Plan, Prompt, Task
from ditto.graph.order import reachable
from ditto.tasks.scope import Listed, Scope


def records_for(task: Task, own: Record, scope: Scope) -> list[Record]:
    wanted = task.context
    found = [scope.find(name) for name in wanted.named]
    if wanted.reach == "followed":
        by_id = scope.lists[0].group.by_id
        followed = _above(own, scope.lists[0], lambda each: each.follows)
        found[:0] = [
            each for each in followed if isinstance(by_id[each.name].body.kind, Prompt | Plan) and each not in found
        ]
    elif wanted.reach == "all":
        found = [each for listed in reversed(scope.lists) for each in _above(own, listed, lambda each: each.waits_for)]
    elif wanted.reach == "planned":
        found = [scope.find(name) for name in scope.values["planned_after"]]
    return [record for record in found if record.name not in wanted.mentioned]


def passages(task: Task, own: Record, scope: Scope) -> Iterator[str]:
    for record in records_for(task, own, scope):
        if record.output is not None and not record.secret:
            yield f"Result of the task {to_json(record.name)}:\n{as_text(record.output)}"
        elif record.error:
            yield f"The task {to_json(record.name)} failed:\n{record.error['message']}"


def _above(own: Record, listed: Listed, edges: Callable[[Task], Iterable[str]]) -> list[Record]:
    """What `edges` lead to from the task in `listed` that `own` is, or is inside; in list order."""
    by_id = listed.group.by_id
    name = next(record.name for record in own.lineage() if record.parent is listed.owner)
    names = reachable(edges(by_id[name]), lambda each: edges(by_id[each]))
    return [listed.record(each) for each in sorted(names, key=listed.group.position)]
