"""An agent's tools for one attempt: what the model is offered, and what each call comes to."""

import re
from collections import Counter

import trio

from ditto.data import Json, as_text, digest, from_json
from ditto.effects.actions import Command, Effect, FileEdit, FileRead, FunctionCall, HttpRequest, McpCall, McpListing
from ditto.errors import Blocked, Code, Failure, Paused
from ditto.formats.json_schema import mismatches
from ditto.frozen import frozen
from ditto.kinds import http as request
from ditto.kinds import run as command
from ditto.state.events import EventType
from ditto.tasks.attempt import Attempt
from ditto.tasks.working_copy import isolated
from ditto.templates.interruptible import interruptible
from ditto.tools import pages
from ditto.words import suggest, tail
from ditto.workflow.definitions import Agent, Run
from ditto.workflow.tools import BuiltIn, Declared, Function, Mcp, ToolSpec, is_tool_name
from ditto.workflow.verification import Grant

LONGEST_RESULT = 50_000  # characters
_AT_ONCE = 8
_FETCH_TIMEOUT = 60.0
_SHELL_TIMEOUT, _LONGEST_SHELL_TIMEOUT = 120, 1800


@frozen
class _Served(ToolSpec):
    server: str
    own_name: str


class _Mistake(Exception):
    """The model is told of it, and may try again."""


class _Refusal(_Mistake):
    """A call that was never made."""


class Toolbox:
    def __init__(self, offers: list[ToolSpec], grant: Grant, attempt: Attempt) -> None:
        self._grant = grant
        self.offers = {offer.name: offer for offer in offers}
        self._attempt = attempt

    @classmethod
    async def opened(cls, agent: Agent, attempt: Attempt) -> "Toolbox":
        tools = agent.tools
        own: list[ToolSpec] = [tool for tool in tools if not isinstance(tool, Mcp)]
        served = {
            (each.server, each.own_name): each
            for tool in tools
            if isinstance(tool, Mcp)
            for each in await _served(tool, attempt)
        }
        taken = Counter(offer.name for offer in (*own, *served.values()))
        return cls(
            own + [_renamed(each) if taken[each.name] > 1 else each for each in served.values()], agent.grant, attempt
        )

    async def answer(self, calls: list[Json], turn: int, *, is_news: bool) -> list[Json]:
        """A message for each call, in order. The calls run side by side, unless they may change files."""
        if self._attempt.bench:
            return [await self._answer(call, f"{turn}.{index}", is_news) for index, call in enumerate(calls)]
        messages: list[Json] = [None] * len(calls)
        interruptions: list[Exception] = []
        limiter = trio.CapacityLimiter(_AT_ONCE)

        async def answer_one(index: int, call: Json) -> None:
            try:
                async with limiter:
                    messages[index] = await self._answer(call, f"{turn}.{index}", is_news)
            except (Failure, Blocked, Paused) as interruption:  # the other calls end, and are recorded, first
                interruptions.append(interruption)

        async with trio.open_nursery() as nursery:
            for index, call in enumerate(calls):
                nursery.start_soon(answer_one, index, call)
        if interruptions:
            raise interruptions[0]
        return messages

    async def _answer(self, call: Json, place: str, is_news: bool) -> Json:
        try:
            text, is_error = await self._carry_out(call, place), False
        except _Mistake as mistake:
            text, is_error = f"Error: {mistake}", True
            if is_news and isinstance(mistake, _Refusal):
                self._attempt.emit(
                    EventType.TOOL_REFUSED, place=self._attempt.place + place, result={"error": str(mistake)}
                )
        return {"role": "tool", "id": call["id"], "name": call["name"], "content": cut(text), "is_error": is_error}

    async def _carry_out(self, call: Json, place: str) -> str:
        if not (offer := self.offers.get(call["name"])):
            raise _Refusal(f"there is no tool '{call['name']}'{suggest(call['name'], self.offers)}")
        arguments = await interruptible(_arguments, call["arguments"], offer)
        bench, folder = self._attempt.bench, self._attempt.scope.folder
        match offer:
            case BuiltIn(name="block"):
                raise Blocked(arguments["reason"])
            case BuiltIn(name="fetch"):
                reply = await self._perform(HttpRequest("GET", arguments["url"], {}), place, _FETCH_TIMEOUT)
                if "html" in reply["headers"].get("content-type", ""):  # markup may have hidden a secret until now
                    reply = reply | {"text": self._attempt.gate.mask(pages.text_of(reply["text"]))}
                return _reply_text(reply, ())
            case BuiltIn(name="shell"):
                script = Command(["bash", "-c", arguments["command"]], {}, None, folder)
                timeout = min(max(arguments.get("timeout", _SHELL_TIMEOUT), 1), _LONGEST_SHELL_TIMEOUT)
                done = await self._run(
                    await isolated(script, self._grant, self._attempt), arguments["command"], place, timeout
                )
                return f"{done['stdout']}{done['stderr']}" + f"\n(exit status {done['exit_code']})" * bool(
                    done["exit_code"]
                )
            case BuiltIn(name="write_file" | "edit_file") if bench:
                effect: Effect = FileEdit(arguments, folder, bench.draft)
            case Declared():
                return await self._declared(offer, arguments, place)
            case _Served():
                effect = McpCall(offer.server, offer.own_name, arguments)
            case Function():
                effect = FunctionCall(offer.name, arguments)
            case _:
                effect = FileRead(offer.name, arguments, folder, bench.draft if bench else None)
        return as_text((await self._perform(effect, place))["text"])

    async def _declared(self, tool: Declared, arguments: Json, place: str) -> str:
        attempt, action = self._attempt, tool.action
        renderer = attempt.renderer(attempt.scope.adding(args=arguments))
        try:
            rendered = (
                await interruptible(command.rendered_by, action, renderer)
                if isinstance(action, Run)
                else await interruptible(request.rendered_by, action, renderer)
            )
        except Failure as failure:
            raise _Refusal(attempt.gate.mask(failure.message)) from None
        if not isinstance(action, Run):
            return _reply_text(
                await self._perform(request.request_of(action, rendered), place, tool.timeout, tool.safe), action.status
            )
        effect = command.command_of(rendered, attempt.scope)
        if attempt.bench:  # it may run what the model has written
            effect = await isolated(effect, self._grant, attempt, shared=action.shared)
        done = await self._run(effect, command.as_typed(rendered["run"]), place, tool.timeout, tool.safe)
        if done["exit_code"] in action.exit:
            return str(done["stdout"])
        command.block_if_asked(done, tool.name)
        raise _Mistake(f"exit status {done['exit_code']}\n{done['stdout']}{done['stderr']}")

    async def _run(self, effect: Command, as_typed: str, place: str, timeout: float, safe: bool = False) -> Json:
        attempt, done = self._attempt, await self._perform(effect, place, timeout, safe)
        entry = {
            "command": attempt.gate.mask(as_typed),
            "exit_code": done["exit_code"],
            "output": tail(done["stdout"] + done["stderr"], 2000),
        }
        attempt.testify(attempt.place + place, type="command", **entry)
        return done

    async def _perform(self, effect: Effect, place: str, timeout: float | None = None, safe: bool = False) -> Json:
        result = await self._attempt.perform(effect, place, safe, as_tool=True, timeout=timeout)
        if "error" in result:
            raise _Mistake(result["error"])
        return result


async def _served(tool: Mcp, attempt: Attempt) -> list[_Served]:
    listed = {each["name"]: each for each in (await attempt.perform(McpListing(tool.server)))["tools"]}
    if tool.only and tool.only not in listed:
        message = f"MCP server {tool.server} has no tool '{tool.only}'{suggest(tool.only, listed)}"
        raise Failure(Code.TOOL_FAILED, message, final=True)
    chosen = [listed[tool.only]] if tool.only else listed.values()
    return [
        _Served(_acceptable(each["name"]), each["description"], each["parameters"], tool.server, each["name"])
        for each in chosen
    ]


def _renamed(tool: _Served) -> _Served:
    return _Served(
        _acceptable(f"{tool.server}_{tool.own_name}"), tool.description, tool.parameters, tool.server, tool.own_name
    )


def _acceptable(name: str) -> str:
    if is_tool_name(name):
        return name
    return f"_{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:56]}_{digest(name)[:6]}"


def _arguments(text: str, offer: ToolSpec) -> Json:
    try:
        arguments = from_json(text.strip() or "{}")
    except ValueError as error:
        raise _Refusal(f"the arguments are not valid JSON: {error}") from None
    # A server checks its own tools' arguments, by whatever dialect of schema it speaks.
    if faults := mismatches(arguments, {"type": "object"} if isinstance(offer, _Served) else offer.parameters):
        raise _Refusal(f"the arguments are wrong: {'; '.join(faults)}")
    return arguments


def _reply_text(reply: Json, accepted: tuple[int, ...]) -> str:
    if reply["http_status"] not in (accepted or range(200, 300)):
        raise _Mistake(f"HTTP {reply['http_status']}\n{reply['text']}")
    return str(reply["text"])


def cut(text: str) -> str:
    text = text.encode("utf-8", "replace").decode() or "(nothing)"
    if len(text) <= LONGEST_RESULT:
        return text
    lines = text.count("\n", 0, LONGEST_RESULT)
    return f"{text[:LONGEST_RESULT]}\n[Cut after {lines:,} lines, at {LONGEST_RESULT:,} of {len(text):,} characters.]"
