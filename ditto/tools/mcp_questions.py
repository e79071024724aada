"""Questions from an MCP server, which the protocol calls elicitation.

A person may take days to answer, so no call is kept open. A new question is refused, which ends the call, and becomes
its result. The call is later made again with the answers.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import trio
from mcp import MCPError, types

from ditto.data import digest
from ditto.effects.results import McpAnswer, McpQuestion, ToolResult

_NOT_NOW = types.ErrorData(
    code=types.INVALID_REQUEST, message="the user has yet to answer; the call will be made again"
)
_POLL = 0.02  # seconds


@dataclass(eq=False)
class _Call:
    answers: list[McpAnswer]  # those that are yet to be used
    question: McpQuestion | None = None
    must_repeat: bool = False  # it asked at the same time as another call, so its question is unknown


_current_call: ContextVar[_Call | None] = ContextVar("mcp_call", default=None)


class Elicitations:
    """Matches each question on one connection to the call that it belongs to.

    Since the protocol's 2026 version, a question is part of a call's reply. Before, it was a request of its own that
    named no call. So once a server has sent such a request, its calls take turns.
    """

    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._unmatched = 0  # questions whose call is not yet known
        self._takes_turns = False
        self._turn = trio.Lock()

    async def around(self, call_tool: Callable[[], Awaitable[ToolResult]], answers: Sequence[McpAnswer]) -> ToolResult:
        while True:
            call = _Call(list(answers))
            try:
                async with self._under_way(call):
                    result = await call_tool()
            except MCPError:
                if not (call.question or call.must_repeat):
                    raise
            if call.question:
                return {"text": "", "question": call.question}
            if not call.must_repeat:
                return result

    async def respond(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult | types.ErrorData:
        if not isinstance(params, types.ElicitRequestFormParams):
            return types.ErrorData(code=types.INVALID_PARAMS, message="only forms are supported")
        call = _current_call.get() or await self._only_call()
        if not call:
            return _NOT_NOW
        text, schema = params.message, params.requested_schema
        question = McpQuestion(id=digest(text, schema), text=text, schema={**schema, "additionalProperties": False})
        if not (answer := next((each for each in call.answers if each["question"] == question["id"]), None)):
            call.question = call.question or question
            return _NOT_NOW
        call.answers.remove(answer)
        if answer["content"] is None:
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content=answer["content"])

    @asynccontextmanager
    async def _under_way(self, call: _Call) -> AsyncIterator[None]:
        if self._takes_turns:
            async with self._turn:
                while self._calls:
                    await trio.sleep(_POLL)
        self._calls.append(call)
        token = _current_call.set(call)
        try:
            yield
        finally:
            _current_call.reset(token)
            self._calls.remove(call)

    async def _only_call(self) -> _Call | None:
        """Waits until each call under way has ended or asked. If several have asked, they are made again in turn."""
        self._takes_turns = True
        self._unmatched += 1
        try:
            while self._unmatched < len(self._calls) and not any(each.must_repeat for each in self._calls):
                await trio.sleep(_POLL)
        finally:
            self._unmatched -= 1
        if len(self._calls) == 1 and not self._calls[0].must_repeat:
            return self._calls[0]
        for each in self._calls:
            each.must_repeat = True
        return None
