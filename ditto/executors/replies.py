"""Replies from other runs: the recording, and the cache."""

import difflib
from collections import Counter
from collections.abc import Callable, Mapping

from ditto.data import Json, digest, unpack
from ditto.effects.actions import ModelCall, identity
from ditto.errors import Code, Failure
from ditto.executors import recordings
from ditto.frozen import frozen
from ditto.state.task import TaskState
from ditto.words import shorten
from ditto.workflow.items import natural_key


@frozen
class CacheKey:
    """A request, as other runs would know it."""

    task: str
    key: str
    describe: Callable[[], str]
    cached: bool  # the cache may answer it, and may keep its answer


class ReplyCache:
    def __init__(
        self, mode: str | None, recorded: Mapping[str, Json], cache: bool | None, look_up: Callable[[str], Json]
    ) -> None:
        """`mode` is "record" or "replay". `cache` overrides each task's own choice."""
        self.mode = mode
        self.recorded = recorded
        self._cache = False if mode == "replay" else cache
        self._look_up = look_up
        self._item_names: dict[TaskState, dict[TaskState, str]] = {}

    def question(self, record: TaskState, place: str, request: ModelCall | str, wants_cache: bool) -> CacheKey | None:
        """None if the run neither reuses nor keeps it."""
        cached = wants_cache if self._cache is None else self._cache
        if not (self.mode or cached):
            return None
        task = self._lasting_name(record)
        if isinstance(request, str):
            return CacheKey(task, digest(task, place, request), lambda: request, cached)
        return CacheKey(task, digest(task, place, _essence(request)), lambda: recordings.as_text(request), cached)

    def find(self, question: CacheKey, record: TaskState) -> Json:
        """A task that has failed, or is named by --from, asks again if it can: the old reply may be the trouble."""
        if record.distrusts_replies and self.mode != "replay":
            return None
        entry = self.recorded.get(question.key) or (self._look_up(question.key) if question.cached else None)
        return entry and recordings.reply_in(entry)

    def miss(self, question: CacheKey) -> Failure:
        asked = question.describe().splitlines()
        theirs = [entry["request"].splitlines() for entry in self.recorded.values() if entry["task"] == question.task]
        said = "the recording has nothing for this task"
        if theirs:
            nearest = max(theirs, key=lambda lines: len(set(lines) & set(asked)))
            diff = list(difflib.unified_diff(nearest[:5000], asked[:5000], lineterm="", n=1))[2:]
            lines = "\n".join(shorten(line, 300) for line in diff[:30]) or "only in white space, or in an earlier turn"
            said = f"the request differs from the recorded one:\n{lines}"
        return Failure(Code.REPLAY_MISS, f"{said}\nRecord it again with --record.", final=True)

    def _lasting_name(self, record: TaskState) -> str:
        """Its address, but with each item called by what it is, so that inserting one disturbs no other."""
        if not record.parent or not record.parent.parent:
            return record.name
        outer = self._lasting_name(record.parent)
        if not record.is_item:
            return f"{outer}[{record.name}]" if record.is_bracketed else f"{outer}.{record.name}"
        if record not in self._item_names.get(record.parent, ()):
            self._item_names[record.parent] = _names_of(record.parent)
        return f"{outer}[{self._item_names[record.parent][record]}]"


def _names_of(fan_out: TaskState) -> dict[TaskState, str]:
    items, is_product = fan_out.children, fan_out.rendered["product"]
    if any(item.name != str(index) for index, item in enumerate(items)):
        return {item: item.name for item in items}
    seen: Counter[str] = Counter()
    names = {}
    for item in items:
        value = unpack(item.item)
        name = natural_key(value, is_product) or digest(value)[:12]
        seen[name] += 1
        names[item] = name + f" #{seen[name]}" * (seen[name] > 1)
    return names


def _essence(call: ModelCall) -> Json:
    """The whole request, less the noise of a failed check and the provider's own form of earlier replies."""
    messages = [
        {key: value for key, value in each.items() if key not in ("model", "native")}
        | {"content": each.get("gist", each["content"])}
        for each in call.messages
    ]
    return identity(call) | {"messages": messages}
