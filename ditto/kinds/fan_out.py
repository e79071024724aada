"""`for_each`: the same work for each item."""

import math
from collections.abc import Iterator, Sequence

from ditto.data import pack, unpack
from ditto.errors import Code, Failure
from ditto.frozen import frozen
from ditto.state.events import ItemsMoved
from ditto.state.item_moves import moved_items
from ditto.state.run import RunState
from ditto.state.shapes import RenderedItems
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.attempt import Attempt, Result, Subgraph
from ditto.tasks.destinations import merged_back_by
from ditto.tasks.items import keyed_items
from ditto.tasks.kind import InnerTask, TaskKind
from ditto.tasks.lists import failure_inside
from ditto.tasks.namespace import Namespace
from ditto.traits import Children
from ditto.words import count
from ditto.workflow.definitions import OnFailure, Task
from ditto.workflow.references import Template, columns_used


@frozen
class FanOutKind(TaskKind[RenderedItems]):
    keyword = "for_each"
    children = Children.ITEMS

    over: Template
    body: Task  # what each item does
    key: Template = None
    on_failure: OnFailure = OnFailure.STOP
    concurrency: int | None = None
    min_success: int | str = 0  # a count, or a percentage such as "80%"
    item_name: str = "item"  # what templates call the item

    @property
    def wrapped(self) -> Task:
        return self.body

    @property
    def accepts_gaps(self) -> bool:
        return bool(self.min_success)

    @property
    def items_template(self) -> Template:
        return self.over

    def render(self, attempt: Attempt) -> RenderedItems:
        # Keys come from the whole list, so that an item has the same name with and without --limit.
        keys, items = keyed_items(self.over, self.key, attempt, self.item_name)
        limit = attempt.host.item_limit
        rendered = RenderedItems(keys=keys[:limit], items=pack(items[:limit]), product=isinstance(self.over, dict))
        if columns := columns_used(self.item_name, self.body.uses):
            rendered["columns"] = columns
        if merge_keys := merged_back_by(attempt):
            rendered["merged_back_by"] = merge_keys
        return rendered

    async def perform(self, rendered: RenderedItems, attempt: Attempt) -> Result:
        keys, items = rendered["keys"], rendered["items"]

        def namespace_of(index: int) -> Namespace:
            return attempt.namespace.for_item(self.item_name, unpack(items[index]), index)

        if moves := moved_items(attempt.state, rendered):
            attempt.emit(ItemsMoved(moves))
        subgraph = Subgraph(keys, [self.body] * len(keys), namespace_of, self.on_failure, self.concurrency)
        outcome = await attempt.host.expand(subgraph)
        rejected = {item.name for item in attempt.state.children if item.is_rejected}
        statuses = [status for name, status in outcome.statuses.items() if name not in rejected]
        if outcome.stopped or (status := _status_of(statuses)) is Status.FAILED:
            raise failure_inside(attempt.state)
        ran = len(statuses) - statuses.count(Status.SKIPPED)
        needed = _successes_needed(self.min_success, ran)
        if attempt.host.item_limit is not None:
            needed = min(needed, ran)
        if (successes := sum(each.succeeded for each in statuses)) < needed:
            message = f"{successes:,} of {count(ran, 'item')} succeeded, and `min_success` asks for {needed:,}"
            raise Failure(Code.TOO_FEW_SUCCESSES, message)
        return Result(None, status=Status.PARTIAL if rejected else status)  # the fold gathers the items' outputs

    def started_inside(self, state: TaskState, namespace: Namespace, run: RunState) -> Iterator[InnerTask]:
        for index, item in enumerate((*state.children, *state.inner.departed)):
            yield InnerTask(self.body, item, namespace.for_item(self.item_name, unpack(item.item), index))


def _successes_needed(min_success: int | str, items: int) -> int:
    if isinstance(min_success, str):
        from fractions import Fraction

        return math.ceil(Fraction(min_success.rstrip("% ")) * items / 100)
    return min_success


def _status_of(statuses: Sequence[Status]) -> Status:
    if all(status.is_clean for status in statuses):
        return Status.COMPLETED
    return Status.PARTIAL if any(status.succeeded for status in statuses) else Status.FAILED
