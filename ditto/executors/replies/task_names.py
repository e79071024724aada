"""The names that tasks have in a recording and in the cache, which are the same in every run."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import cast

from ditto.data import File, decode_exact, digest, unpack, well_formed
from ditto.state.shapes import RenderedItems
from ditto.state.task import TaskState
from ditto.workflow.items import natural_key

_MOST_TEXTS = 128  # to keep in memory
_STEP = re.compile(r"[.\[]|\Z")  # where the name of an enclosing task may end


class TaskNames:
    def __init__(self, root: Path, twins: Mapping[str, str], *, sees_all_items: bool) -> None:
        """`twins` gives some top-level tasks the names of others."""
        self._root = root
        self._twins = twins
        self._text_of = lru_cache(_MOST_TEXTS)(self._read_text_of)
        self._sees_all_items = sees_all_items
        self._item_names: dict[TaskState, dict[TaskState, str]] = {}
        self._child_names: dict[TaskState, tuple[Sequence[TaskState], dict[str, TaskState]]] = {}

    def of(self, task: TaskState) -> str:
        """The task's address, but with each item named for its value, so that inserting one disturbs no other."""
        if not task.parent or not task.parent.parent:
            return self._twins.get(task.name, task.name)
        outer = self.of(task.parent)
        if not task.is_item:
            return f"{outer}[{task.name}]" if task.is_bracketed else f"{outer}.{task.name}"
        if task not in self._item_names.get(task.parent, ()):
            self._item_names[task.parent] = _names_of_items(task.parent)
        return f"{outer}[{self._item_names[task.parent][task]}]"

    def is_gone(self, name: str, asker: TaskState, request: Callable[[], str]) -> bool:
        """Whether the run has no task of this name, or the name has passed to a file that cannot make the request.

        Only the tasks around `asker` are consulted. They have all started, so the answer never depends on timing.
        """
        enclosing = {name[: step.start()] for step in _STEP.finditer(name)}
        holder = next(each for each in asker.lineage() if not each.parent or well_formed(self.of(each)) in enclosing)
        if holder.defers_caching or (holder.has_items and not self._sees_all_items):
            return False  # its other rounds, candidates or items may be yet to come
        if well_formed(self.of(holder)) == name:
            return False
        inside = self._names_inside(holder)
        owner = next((inside[each] for each in enclosing if each in inside), None)
        if not owner or not holder.has_items:
            return not owner
        ours = next((self._text_of(each) for each in asker.lineage() if each.parent is holder), "")
        if not ours or not (theirs := self._text_of(owner)):
            return False
        asked = request()
        return any(line in asked and line not in theirs for line in map(str.strip, ours.splitlines()))

    def _read_text_of(self, item: TaskState) -> str:
        """The text of the files that an item stands for."""
        value = unpack(item.item)
        parts = value.values() if type(value) is dict else [value]
        try:
            return "\n".join(
                decode_exact((self._root / each["path"]).read_bytes()) for each in parts if isinstance(each, File)
            )
        except OSError:
            return ""

    def _names_inside(self, task: TaskState) -> dict[str, TaskState]:
        children, names = self._child_names.get(task, (None, {}))
        if children is not task.children or len(names) != len(task.children):
            names = {well_formed(self.of(child)): child for child in task.children}
            self._child_names[task] = task.children, names
        return names


def _names_of_items(parent: TaskState) -> dict[TaskState, str]:
    items, is_product = parent.children, cast(RenderedItems, parent.work.rendered)["product"]
    if any(item.name != str(index) for index, item in enumerate(items)):
        return {item: item.name for item in items}
    seen: Counter[str] = Counter()
    names = {}
    for item in items:
        value = unpack(item.item)
        name = natural_key(value, is_product) or digest(value)[:12]
        seen[name] += 1
        names[item] = name if seen[name] == 1 else f"{name} #{seen[name]}"
    return names
