"""Replies from other runs. A request is looked up in the recording, and then in the cache."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import cast

from ditto.data import Json, digest
from ditto.effects.actions import ModelCall, identity
from ditto.effects.models import Message, Usage
from ditto.effects.results import AnyResult
from ditto.errors import Code, Failure
from ditto.executors.replies.entries import as_text, entry_for, is_same_reply, reply_in
from ditto.executors.replies.task_names import TaskNames
from ditto.frozen import frozen, replace
from ditto.journal.store import Journal
from ditto.providers.prices import priced
from ditto.state.events import ReplyUsed, RunRequest
from ditto.state.run import RunState
from ditto.state.shapes import ReplyEntry, Unrecorded
from ditto.state.task import TaskState
from ditto.words import shorten
from ditto.workflow.settings import Settings

_MOST_TO_COMPARE = 100  # replies to one request, which a fan-out may make a million times
_TIMING = re.compile(r"\b\d+(\.\d+)? ?(ms|s|secs?|seconds)\b|\b\d\d?:\d\d:\d\d\b|(?<=duration_ms)[: ]+[\d.]+")
_TOP_LEVEL_ID = re.compile(r"\A[^.\[]*")


@frozen
class CacheKey:
    """Identifies a request in the cache and the recording, in a way that is the same in every run."""

    task: str
    key: str  # of the task and its request, since some requests are the same on purpose
    request_key: str  # of the request alone
    server: str  # a hash of where the request goes. A recording ignores it, so as to replay anywhere
    describe: Callable[[], str]  # gives the request as text for a recording
    cached: bool  # whether the cache is used for this request
    model: str | None = None  # the one that the key names
    untimed_key: str | None = None  # as `key`, less the timings that commands printed, if there are any
    is_stand_in: bool = False  # whether the request goes to another model than `model`


class _SameRequest:
    """The replies that tasks of any name have had to one request."""

    def __init__(self, entries: Iterable[ReplyEntry]) -> None:
        self._unclaimed = {entry["key"]: entry for entry in entries}
        self._by_place = {_place(entry["task"]): key for key, entry in self._unclaimed.items()}

    def claim(self, name: str, is_free: Callable[[ReplyEntry], bool]) -> ReplyEntry | None:
        """Takes the free reply whose task's name ends most like `name`, so that each round or item gets its own."""
        same_place = self._unclaimed.get(self._by_place.get(_place(name), ""))
        if same_place and is_free(same_place):
            return self._unclaimed.pop(same_place["key"])
        free = filter(is_free, islice(self._unclaimed.values(), _MOST_TO_COMPARE))
        best = max(free, key=lambda entry: _common_ending(name, entry["task"]), default=None)
        return best and self._unclaimed.pop(best["key"])


class ReplyCache:
    def __init__(
        self,
        request: RunRequest,
        run: RunState,
        settings: Settings,
        recorded: Mapping[str, ReplyEntry],
        journal: Journal,
        root: Path,
        twins: Mapping[str, str],
    ) -> None:
        self.is_recording = request.recording == "record"
        self.is_replaying = request.recording == "replay"
        self.unrecorded: Unrecorded | None = None
        # A reply that led to a failure lets a replay fail alike. Any other run asks again.
        self._recorded = {key: each for key, each in recorded.items() if self.is_replaying or "failed" not in each}
        self._cache = False if self.is_replaying else request.cache  # overrides each task's own choice
        against = request.evaluation and request.evaluation["against"]
        self._record_options = f"--against {against} --record" if against else "--record"
        self._is_eval = bool(request.evaluation)
        self._settings = settings
        self._journal = journal
        self._names = TaskNames(root, twins, sees_all_items=request.limit is None)
        self._cached_by_request: dict[tuple[str, str], _SameRequest | None] = {}
        self._first_choices: dict[str, ReplyEntry] = {}  # by key: what the recording gave, ahead of the cache
        self._to_move: dict[str, tuple[ReplyEntry, bool]] = {}  # key → the entry found, and whether in the cache
        replies = chain.from_iterable(task.attempts.replies.values() for task in run.tasks.values())
        self._claimed = {reply.moved_from for reply in replies}

    def key_for(
        self, task: TaskState, step: str, request: ModelCall | str, wants_cache: bool, *, is_cacheable: bool = True
    ) -> CacheKey | None:
        """None if the run neither reuses nor keeps the reply."""
        cached = is_cacheable and (wants_cache if self._cache is None else self._cache)
        if not (cached or self.is_recording or self.is_replaying):
            self.unrecorded = "uncached"
            return None
        name = self._names.of(task)
        if isinstance(request, str):
            return CacheKey(name, digest(name, step, request), digest(step, request), "", lambda: request, cached)
        # A stand-in's reply is kept as the answer to the request that the next run will make.
        call = replace(request, model=request.in_place_of) if request.in_place_of else request
        essence, server = _essence(call), self._server_of(call) if cached else ""
        key, request_key = digest(name, step, essence), digest(step, essence)
        untimed = _without_timings(essence) if self.is_recording or self.is_replaying else None
        untimed_key = untimed and digest(name, step, untimed)
        return CacheKey(
            name, key, request_key, server, lambda: as_text(call), cached, call.model, untimed_key, call is not request
        )

    def find(self, cache_key: CacheKey, task: TaskState) -> AnyResult | None:
        """The task's own reply, or else the reply that a task which is gone had to the same request."""
        if task.attempts.bypass_cache and not self.is_replaying:
            self.unrecorded = self.unrecorded or "cached"
            return self._second_choice(cache_key)
        entry = self._recorded.get(cache_key.key) or self._claim(self._recorded_for(cache_key), cache_key, task)
        if not entry and self.is_replaying and cache_key.untimed_key:
            return reply_in(found) if (found := self._recorded_by_untimed_key.get(cache_key.untimed_key)) else None
        looks_in_cache = cache_key.cached and not cache_key.is_stand_in
        if entry and looks_in_cache:
            self._first_choices[cache_key.key] = entry
        is_from_cache = not entry and looks_in_cache
        if is_from_cache:
            self.unrecorded = self.unrecorded or "cached"
            entry = self._own_cached(cache_key) or self._claim(self._cached_for(cache_key), cache_key, task)
        if entry and (entry["key"] != cache_key.key or (is_from_cache and "request_key" not in entry)):
            self._to_move[cache_key.key] = entry, is_from_cache
        return self._priced(reply_in(entry), cache_key) if entry else None

    def use(self, cache_key: CacheKey, reply: AnyResult) -> ReplyUsed | None:
        """The event that keeps a reply for other runs, or None if there is nothing to keep."""
        moved, is_in_cache = self._to_move.pop(cache_key.key, (None, False))
        to_cache = cache_key.cached and (is_in_cache or not reply.get("reused"))
        if not (to_cache or self.is_recording):
            return None
        request = cache_key.describe() if self.is_recording else ""
        entry = entry_for(cache_key.task, cache_key.key, cache_key.request_key, request, reply, cache_key.model)
        if cache_key.untimed_key:
            entry["untimed_key"] = cache_key.untimed_key
        used = ReplyUsed(entry, to_cache, server=cache_key.server, stand_in=cache_key.is_stand_in)
        if not moved:
            return used
        return used._replace(moved_from=moved["key"], revised="revised" in moved, stand_in="stand_in" in moved)

    def miss(self, cache_key: CacheKey) -> Failure:
        asked = cache_key.describe().splitlines()
        said = "the recording has nothing for this task"
        if theirs := [request.splitlines() for request in self._requests_by_task.get(cache_key.task, ())]:
            nearest = max(theirs, key=lambda lines: len(set(lines) & set(asked)))
            diff = list(difflib.unified_diff(nearest[:5000], asked[:5000], lineterm="", n=1))[2:]
            lines = "\n".join(shorten(line, 300) for line in diff[:30]) or "only in white space, or in an earlier turn"
            said = f"the request differs from the recorded one:\n{lines}"
        return Failure(Code.REPLAY_MISS, f"{said}\nRecord it again with {self._record_options}.", final=True)

    def _second_choice(self, cache_key: CacheKey) -> AnyResult | None:
        """A recorded reply has just failed. The cache may have the one that an earlier run got on its retry."""
        if not (failed := self._first_choices.pop(cache_key.key, None)):
            return None
        entry = self._own_cached(cache_key)
        return reply_in(entry) if entry and not is_same_reply(entry, failed) else None

    def _own_cached(self, cache_key: CacheKey) -> ReplyEntry | None:
        entry = self._journal.cached_reply(cache_key.request_key, cache_key.server, cache_key.key)
        return entry if entry and self._may_reuse(entry, cache_key) else None

    def _may_reuse(self, cached: ReplyEntry, cache_key: CacheKey) -> bool:
        """An eval measures a model, so it takes no answer from a person or another model, and none of unknown cost."""
        if not (self._is_eval and cache_key.model):
            return True
        return not ("revised" in cached or "stand_in" in cached) and ("spent" in cached or "problem" in cached)

    def _priced(self, reply: AnyResult, cache_key: CacheKey) -> AnyResult:
        """The model may have been given a price since it replied."""
        spent = dict(reply.get("spent", {}))
        if not (self._is_eval and spent.pop("unpriced_calls", 0) and cache_key.model):
            return reply
        usage = priced(self._settings, reply["model"] or cache_key.model, cast(Usage, spent))
        return reply | {"spent": cast(dict[str, float], usage)}

    def _claim(self, same: _SameRequest | None, cache_key: CacheKey, task: TaskState) -> ReplyEntry | None:
        if not same:
            return None
        request = cache(cache_key.describe)

        def is_free(entry: ReplyEntry) -> bool:
            return entry["key"] not in self._claimed and self._names.is_gone(entry["task"], task, request)

        entry = same.claim(cache_key.task, is_free)
        if entry:
            self._claimed.add(entry["key"])
        return entry

    def _recorded_for(self, cache_key: CacheKey) -> _SameRequest | None:
        return self._recorded_by_request.get(cache_key.request_key)

    def _cached_for(self, cache_key: CacheKey) -> _SameRequest | None:
        if (request := (cache_key.request_key, cache_key.server)) not in self._cached_by_request:
            entries = [each for each in self._journal.cached_replies(*request) if self._may_reuse(each, cache_key)]
            self._cached_by_request[request] = _SameRequest(entries) if entries else None
        return self._cached_by_request[request]

    @cached_property
    def _recorded_by_request(self) -> dict[str, _SameRequest]:
        groups = defaultdict(list)
        for entry in self._recorded.values():
            groups[entry.get("request_key", "")].append(entry)
        return {key: _SameRequest(entries) for key, entries in groups.items()}

    @cached_property
    def _recorded_by_untimed_key(self) -> dict[str, ReplyEntry]:
        return {entry["untimed_key"]: entry for entry in self._recorded.values() if "untimed_key" in entry}

    @cached_property
    def _requests_by_task(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for entry in self._recorded.values():
            groups[entry["task"]].append(entry["request"])
        return groups

    def _server_of(self, call: ModelCall) -> str:
        providers = (self._settings.providers.get(model.partition("/")[0]) for model in (call.model, *call.fallback))
        return digest([provider and provider.base_url.rstrip("/") for provider in providers])


def _common_ending(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, reversed(one), reversed(other))))


def _place(name: str) -> str:
    """Where a task is inside its top-level task, which stays the same when that one is renamed."""
    return _TOP_LEVEL_ID.sub("", name)


def _without_timings(essence: Json) -> Json:
    """None if no `shell` command has printed a duration or a time of day. A test runner does, anew in each run."""
    messages = [
        each | {"content": _TIMING.sub("", each["content"])} if each.get("name") == "shell" else each
        for each in essence["messages"]
    ]
    return None if messages == essence["messages"] else essence | {"messages": messages}


def _essence(call: ModelCall) -> Json:
    """What a cache key covers: the request, with gists in place of noisy text and no provider-specific fields."""
    return identity(call) | {"messages": [_essence_of(each) for each in call.messages if not each.get("unkeyed")]}


def _essence_of(message: Message) -> dict[str, object]:
    left_out = ("model", "native", "gist") if "earlier" in message else ("model", "native")
    kept = {key: value for key, value in message.items() if key not in left_out}
    return kept | {"content": message.get("gist", message["content"])}
