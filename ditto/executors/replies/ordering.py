"""The order of a recording's replies, which keeps its diffs small.

Replies are sorted by task name. An item that is named by a hash of its value, such as a piece of a page, would move
whenever it was edited, so such items keep the order that their `for_each` gave them.
"""

import heapq
import re
from collections.abc import Iterable, Mapping

from ditto.state.shapes import ReplyEntry

_HASHED_ITEM = re.compile(r"\[[0-9a-f]{12}( #\d+)?\]")


def by_task(entries: Iterable[ReplyEntry]) -> list[ReplyEntry]:
    """Sorts as far as names can, and leaves the rest in order."""
    return sorted(entries, key=_sortable_name)


def combined(latest: Mapping[str, ReplyEntry], others: Mapping[str, ReplyEntry]) -> dict[str, ReplyEntry]:
    """The `latest` replies in their own order, with each of the others after the reply that it followed before."""
    positions: dict[str, int] = {}

    def numbered(entry: ReplyEntry) -> str:
        name = entry["task"]
        return _HASHED_ITEM.sub(lambda item: f"[{positions.setdefault(name[: item.end()], len(positions)):09}]", name)

    shared = latest.keys() & others.keys()
    new = _after_shared(by_task(sorted(latest.values(), key=numbered)), shared)
    old = _after_shared(by_task(others.values()), shared)
    entries = []
    for key, following in new.items():
        if key:
            entries.append(latest[key])
        # Names decide between unrelated replies, so it does not matter which of two runs finishes first.
        entries += heapq.merge(following, old[key], key=lambda entry: (_sortable_name(entry), entry["task"]))
    return {entry["key"]: entry for entry in entries}


def _after_shared(entries: list[ReplyEntry], shared: set[str]) -> dict[str, list[ReplyEntry]]:
    """The entries that follow each shared key. Those at the start are under the empty key."""
    groups: dict[str, list[ReplyEntry]] = {"": []}
    group = groups[""]
    for entry in entries:
        if entry["key"] in shared:
            group = groups[entry["key"]] = []
        else:
            group.append(entry)
    return groups


def _sortable_name(entry: ReplyEntry) -> str:
    item = _HASHED_ITEM.search(entry["task"])
    return entry["task"][: item.start() + 1] if item else entry["task"]
