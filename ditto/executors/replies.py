"""Replies from other runs: the recording, and the cache."""

import difflib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import cast

from ditto.data import Json, digest, unpack
from ditto.effects.actions import ModelCall, identity
from ditto.effects.results import AnyResult
from ditto.errors import Code, Failure
from ditto.executors import recordings
from ditto.frozen import frozen, replace
from ditto.state.events import RunRequest
from ditto.state.shapes import RenderedItems, ReplyEntry
from ditto.state.task import TaskState
from ditto.words import shorten
from ditto.workflow.items import natural_key


@frozen
class CacheKey:
    """Identifies a request in the cache and the recording, in a way that is the same in every run."""

    task: str
    key: str
    describe: Callable[[], str]  # gives the request as text for a recording
    cached: bool  # whether the cache is used for this request
    model: str | None = None  # the one that the key names


class ReplyCache:
    def __init__(
        self, request: RunRequest, recorded: Mapping[str, ReplyEntry], look_up: Callable[[str], ReplyEntry | None]
    ) -> None:
        self.is_recording = request.recording == "record"
        self.is_replaying = request.recording == "replay"
        self._recorded = recorded
        self._cache = False if self.is_replaying else request.cache  # overrides each task's own choice
        self._look_up = look_up
        self._item_names: dict[TaskState, dict[TaskState, str]] = {}

    def key_for(self, task: TaskState, step: str, request: ModelCall | str, wants_cache: bool) -> CacheKey | None:
        """None if the run neither reuses nor keeps the reply."""
        cached = wants_cache if self._cache is None else self._cache
        if not (cached or self.is_recording or self.is_replaying):
            return None
        name = self._lasting_name(task)
        if isinstance(request, str):
            return CacheKey(name, digest(name, step, request), lambda: request, cached)
        call = request
        if call.in_place_of:  # a replay must find this reply, but the cache must not pass it off as that model's
            call, cached = replace(call, model=call.in_place_of), False
        return CacheKey(name, digest(name, step, _essence(call)), lambda: recordings.as_text(call), cached, call.model)

    def find(self, cache_key: CacheKey, task: TaskState) -> AnyResult | None:
        if task.attempts.bypass_cache and not self.is_replaying:
            return None
        entry = self._recorded.get(cache_key.key) or (self._look_up(cache_key.key) if cache_key.cached else None)
        return recordings.reply_in(entry) if entry else None

    def miss(self, cache_key: CacheKey) -> Failure:
        asked = cache_key.describe().splitlines()
        theirs = [entry["request"].splitlines() for entry in self._recorded.values() if entry["task"] == cache_key.task]
        said = "the recording has nothing for this task"
        if theirs:
            nearest = max(theirs, key=lambda lines: len(set(lines) & set(asked)))
            diff = list(difflib.unified_diff(nearest[:5000], asked[:5000], lineterm="", n=1))[2:]
            lines = "\n".join(shorten(line, 300) for line in diff[:30]) or "only in white space, or in an earlier turn"
            said = f"the request differs from the recorded one:\n{lines}"
        return Failure(Code.REPLAY_MISS, f"{said}\nRecord it again with --record.", final=True)

    def _lasting_name(self, task: TaskState) -> str:
        """The task's address, but with each item named for its value, so that inserting one disturbs no other."""
        if not task.parent or not task.parent.parent:
            return task.name
        outer = self._lasting_name(task.parent)
        if not task.is_item:
            return f"{outer}[{task.name}]" if task.is_bracketed else f"{outer}.{task.name}"
        if task not in self._item_names.get(task.parent, ()):
            self._item_names[task.parent] = _names_of_items(task.parent)
        return f"{outer}[{self._item_names[task.parent][task]}]"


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


def _essence(call: ModelCall) -> Json:
    """What a cache key covers: the request, with gists in place of noisy text and no provider-specific fields."""
    messages = [
        {key: value for key, value in each.items() if key not in ("model", "native")}
        | {"content": each.get("gist", each["content"])}
        for each in call.messages
    ]
    return identity(call) | {"messages": messages}


def replies_to_cache(succeeded: TaskState) -> Iterator[ReplyEntry]:
    """The replies of rounds and candidates are cached only when the task that holds them succeeds."""
    if any(each.parent and each.parent.defers_caching for each in succeeded.lineage()):
        return
    for task in succeeded.walk() if succeeded.defers_caching else [succeeded]:
        if task is succeeded or task.status.succeeded:
            yield from (reply.entry for reply in task.attempts.replies.values() if reply.to_cache)
