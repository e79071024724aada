"""`for_each`: the same work for each item."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping

from ditto import limits
from ditto.data import File, Json, as_text, pack, unpack
from ditto.errors import Code, Failure
from ditto.kinds.nested_list import failure_inside
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks import verdicts
from ditto.tasks.attempt import Attempt, InnerTask, Result, Subgraph
from ditto.tasks.namespace import Namespace
from ditto.words import count, shorten
from ditto.workflow.definitions import FanOut, Template
from ditto.workflow.items import default_keys


def render(kind: FanOut, attempt: Attempt) -> dict[str, Json]:
    # Keys come from the whole list, so that an item is called the same with and without --limit.
    keys, items = keyed_items(kind.over, kind.key, attempt)
    return {
        "keys": keys[: attempt.host.limit],
        "items": pack(items[: attempt.host.limit]),
        "product": isinstance(kind.over, dict),
    }


def keyed_items(template: Template, key: Template, attempt: Attempt) -> tuple[list[str], list[Json]]:
    over = attempt.masking_renderer().data(template)
    items = _items(over)
    return default_keys(items, isinstance(over, dict)) if key is None else _own_keys(key, items, attempt), items


async def perform(kind: FanOut, rendered: dict[str, Json], attempt: Attempt) -> Result:
    keys, items = rendered["keys"], rendered["items"]
    outcome = await attempt.host.expand(
        Subgraph(
            keys,
            [kind.body] * len(keys),
            lambda index: attempt.scope.adding(item=unpack(items[index]), index=index),
            kind.on_failure,
            kind.concurrency,
        )
    )
    rejected = {item.name for item in attempt.record.children if item.is_rejected}
    statuses = [status for name, status in outcome.statuses.items() if name not in rejected]
    if outcome.stopped or (status := verdicts.of_items(statuses)) is Status.FAILED:
        raise failure_inside(attempt.record)
    ran = len(statuses) - statuses.count(Status.SKIPPED)
    needed = verdicts.successes_needed(kind.min_success, ran)
    if attempt.host.limit is not None:
        needed = min(needed, ran)
    if (successes := sum(each.succeeded for each in statuses)) < needed:
        message = f"{successes:,} of {count(ran, 'item')} succeeded, and `min_success` asks for {needed:,}"
        raise Failure(Code.TOO_FEW_SUCCESSES, message)
    return Result(None, status=Status.PARTIAL if rejected else status)  # the state gathers the output from the items


def started_inside(
    kind: FanOut, record: TaskState, scope: Namespace, records: Mapping[str, TaskState]
) -> Iterator[InnerTask]:
    for index, item in enumerate((*record.children, *record.departed)):
        yield InnerTask(kind.body, item, scope.adding(item=unpack(item.item), index=index))


def _items(over: Json) -> list[Json]:
    axes = over if isinstance(over, dict) and not isinstance(over, File) else {"": over}
    for name, values in axes.items():
        if not isinstance(values, list):
            what = f"`for_each.{name}`" if name else "`for_each`"
            raise Failure(Code.TEMPLATE_ERROR, f"{what} must be a list, not {shorten(as_text(values), 60)!r}")
    if math.prod(map(len, axes.values())) > limits.TASKS:
        raise Failure(Code.LIMIT_EXCEEDED, f"`for_each` gives more than the limit of {limits.TASKS:,} items")
    if isinstance(over, list) or not over:
        return list(over)
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _own_keys(template: Template, items: list[Json], attempt: Attempt) -> list[str]:
    scopes = (attempt.scope.adding(item=item, index=index) for index, item in enumerate(items))
    keys = [attempt.masking_renderer(scope).text(template) for scope in scopes]
    for key, times in Counter(keys).items():
        if times > 1:
            raise Failure(Code.TEMPLATE_ERROR, f"{times} items have the key {shorten(key)!r}; each needs its own")
    return keys
