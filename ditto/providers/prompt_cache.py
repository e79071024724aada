"""Asks Anthropic to cache the start of a request, if that start will be sent again.

Writing to the cache costs a quarter more than plain input, and reading costs a tenth or less. So a start is marked only
when there is reason to expect it again: the conversation is likely to go on, or other calls begin in the same way.
"""

import json
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio

from ditto.data import Json, digest
from ditto.effects.actions import ModelCall

SHORTEST = 4000  # characters. Most models cache nothing under 1,024 tokens
_LIFETIME = 300.0  # seconds for which Anthropic keeps an entry after its last use
_WAIT_FOR_SIBLINGS = 0.05  # seconds, so that the first item of a fan-out learns that there are others
_MOST_PREFIXES = 20_000
_SETTINGS = ("model", "thinking", "output_config", "tool_choice")  # a change in one of these misses the cache


@dataclass(eq=False, repr=False)
class _Prefix:
    expires: float = 0
    requests: int = 0
    written: trio.Event | None = None  # made by the first request that marks the prefix


class PromptCache:
    def __init__(self) -> None:
        self._prefixes: OrderedDict[str, _Prefix] = OrderedDict()  # least recently used first

    @asynccontextmanager
    async def marking(self, body: Json, call: ModelCall) -> AsyncIterator[Callable[[], None]]:
        """Marks the body of a Messages request. Yields a function to call once its reply has begun."""
        if "cache_control" in body or len(json.dumps(body)) < SHORTEST:  # the user has chosen, or it is too short
            yield lambda: None
            return
        questions = [message["content"][-1] for message in body["messages"] if message["role"] == "user"]
        if call.may_call_tools and (call.tools or len(questions) > 1):
            for block in questions[-2:]:  # the earlier mark finds what the last turn wrote, and the later one adds
                _mark(body, block)
        prefixes = list(self._note_prefixes(body)) if len(questions) == 1 else []
        begun = trio.Event()
        try:
            await self._mark_shared(body, prefixes, begun)
            yield begun.set
        finally:
            for _, prefix in () if begun.is_set() else prefixes:  # a retry must not pass for another call
                prefix.requests -= 1
                if prefix.written is begun:
                    prefix.written = None
            begun.set()

    async def _mark_shared(self, body: Json, prefixes: list[tuple[Json, _Prefix]], begun: trio.Event) -> None:
        """An entry can be read only once its writer's reply has begun, so the other calls wait for that."""
        if prefixes and prefixes[0][1].requests == 1:
            await trio.sleep(_WAIT_FOR_SIBLINGS)
        if shared := [(block, prefix) for block, prefix in prefixes if prefix.requests > 1]:
            block, prefix = shared[-1]
            _mark(body, block)
            while prefix.written is not None and not prefix.written.is_set():
                await prefix.written.wait()
            if prefix.written is None:
                prefix.written = begun

    def _note_prefixes(self, body: Json) -> Iterator[tuple[Json, _Prefix]]:
        """Each start of the request that is long enough to cache, with its last block."""
        now, known = trio.current_time(), self._prefixes
        while known and (len(known) > _MOST_PREFIXES or next(iter(known.values())).expires < now):
            known.popitem(last=False)
        key, length = digest([body.get(name) for name in _SETTINGS]), 0
        for block in (*body.get("tools", ()), *filter(None, [body.get("system")]), *body["messages"][0]["content"]):
            content = block if isinstance(block, str) else json.dumps(block | {"cache_control": None}, sort_keys=True)
            key, length = digest(key, content), length + len(content)
            if length >= SHORTEST:
                prefix = known.setdefault(key, _Prefix())
                known.move_to_end(key)
                prefix.expires, prefix.requests = now + _LIFETIME, prefix.requests + 1
                yield block, prefix


def _mark(body: Json, block: Json) -> None:
    if isinstance(block, str):  # the system prompt
        block = {"type": "text", "text": block}
        body["system"] = [block]
    block["cache_control"] = {"type": "ephemeral"}


def sections(text: str) -> Iterator[str]:
    """Cuts a long prompt into blocks, since only whole blocks can be cached.

    A cut depends only on the text before it. So prompts that start alike are cut alike, and a conversation's opening
    is the same in every turn, as models that check their history require. Cuts fall between paragraphs, or else lines.
    """
    start = 0
    while len(text) >= SHORTEST:
        earliest = start + max(SHORTEST // 4, start // 8)
        if (found := text.find("\n\n", earliest, earliest + SHORTEST)) >= 0:
            end = found + 2
        else:
            end = text.find("\n", earliest + SHORTEST) + 1
        if not end or not text[start:end].strip() or not text[end:].strip():  # the API refuses a blank block
            break
        yield text[start:end]
        start = end
    yield text[start:]
