"""How the order of one list's tasks differs between two versions."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise

from ditto.words import listing
from ditto.workflow.definitions import Task, TaskList
from ditto.workflow.order import Edges, in_order


class Reordering:
    """Sets of tasks are bit masks here, since each task of a long list has thousands before it."""

    def __init__(self, old: TaskList, new: TaskList) -> None:
        self._old, self._new = old, new
        self._kept = [name for name in new.by_id if name in old.by_id]
        self._waits = _waits(old), _waits(new)

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {name: 1 << index for index, name in enumerate(self._old.by_id)}

    @cached_property
    def _kept_bits(self) -> int:
        return sum(self._bits[name] for name in self._kept)

    def moved(self) -> set[str]:
        """The tasks whose predecessors have changed, not counting predecessors that were added or removed."""
        moved = set()
        for old, new in (self._waits, (_run_order(self._old), _run_order(self._new))):
            for name, before, after in self._compared(old, new):
                if (before ^ after) & self._kept_bits and set(old[name]) != set(new[name]):
                    moved.add(name)
        return moved

    def waits_removed(self, prefix: str) -> Iterator[str]:
        """A sentence for each task that no longer waits for another.

        A lost wait for an approval or a check is reported for every task downstream. Any other lost wait is reported
        only for a task whose direct dependencies changed.
        """
        old, new = self._waits
        if old == new:
            return
        safeguards = {task.id: words for task in self._old.tasks if (words := _safeguards_of(task))}
        safeguard_bits = sum(self._bits[name] for name in safeguards)
        for name, before, after in self._compared(old, new):
            worth_naming = safeguard_bits | (self._kept_bits if set(old[name]) != set(new[name]) else 0)
            if lost := before & ~after & worth_naming:
                names = sorted(self._names_in(lost), key=lambda other: other not in safeguards)
                tasks = [prefix + other + safeguards.get(other, "") for other in names]
                yield f"{prefix}{name} no longer waits for {listing(tasks)}"

    def _compared(self, old: Edges, new: Edges) -> Iterator[tuple[str, int, int]]:
        """Each task that is in both versions, with the masks of its old and new ancestors."""
        if old != new:
            before, after = _ancestors(old, self._bits), _ancestors(new, self._bits)
            yield from ((name, before[name], after[name]) for name in self._kept)

    def _names_in(self, mask: int) -> list[str]:
        return [task.id for task, bit in zip(self._old.tasks, reversed(f"{mask:b}"), strict=False) if bit == "1"]


def _waits(task_list: TaskList) -> Edges:
    return {task.id: task.waits_for for task in task_list.tasks}


def _run_order(task_list: TaskList) -> Edges:
    """The waits, plus an edge between consecutive serial tasks, which never run at the same time."""
    waits = _waits(task_list)
    serial = [name for name in in_order(waits) if not task_list.by_id[name].parallel]
    return {**waits, **{later: (*waits[later], earlier) for earlier, later in pairwise(serial)}}


def _ancestors(edges: Edges, bits: Mapping[str, int]) -> dict[str, int]:
    masks = dict.fromkeys(edges, 0)
    for name in in_order(edges):
        for other in edges[name]:
            masks[name] |= masks[other] | bits.get(other, 0)
    return masks


def _safeguards_of(task: Task) -> str:
    """Such as " and its approval", or empty."""
    has = {
        "approval": any(each.approval for each in task.walk()),
        "checks": any(each.checks for each in task.walk()),
    }
    return f" and its {' and '.join(word for word in has if has[word])}" if any(has.values()) else ""
