"""An agent's tools for one attempt: what the model is offered, and how each call is carried out."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import trio

from ditto.data import Json, as_text, digest, from_json
from ditto.effects.actions import (
    Command,
    FileEdit,
    FileRead,
    FunctionCall,
    Gives,
    HttpRequest,
    McpCall,
    McpListing,
    Sandbox,
)
from ditto.effects.clipping import cut
from ditto.effects.models import Attachment, ToolCall, ToolMessage
from ditto.effects.results import CommandResult, EffectResult, HttpResult, McpAnswer, ToolResult
from ditto.errors import Code, Failure
from ditto.formats.json_schema import mismatches, validator_for
from ditto.frozen import frozen, replace
from ditto.state import waiting
from ditto.state.events import ToolRefused
from ditto.state.question_events import TEXT
from ditto.state.shapes import CommandEvidence
from ditto.state.waiting import Waiting
from ditto.tasks.asking import ask_person
from ditto.tasks.attempt import Attempt
from ditto.tasks.commands import as_typed, block_if_asked, command_of, render_command
from ditto.tasks.requests import is_accepted, render_request, request_of
from ditto.tasks.working_copy import isolated, sandbox_for
from ditto.templates.interruptible import interruptible
from ditto.words import suggest, tail
from ditto.workflow.actions import Grant, RequestTemplate
from ditto.workflow.agents import Agent
from ditto.workflow.tools import BuiltIn, Declared, Function, Mcp, ToolSpec, is_tool_name

_AT_ONCE = 8
_FETCH_TIMEOUT = 60.0
R = TypeVar("R", bound=EffectResult)
_SHELL_TIMEOUT, _LONGEST_SHELL_TIMEOUT = 120, 1800


@frozen
class _McpTool(ToolSpec):
    server: str
    own_name: str


class _Mistake(Exception):
    """A tool call went wrong. The model is told why, and may try again."""


class _Refusal(_Mistake):
    """A tool call that was rejected before any effect, such as one with invalid arguments."""


class Toolbox:
    def __init__(self, specs: list[ToolSpec], grant: Grant, attempt: Attempt) -> None:
        self._grant = grant
        self.specs = {spec.name: spec for spec in specs}
        self.attachments: dict[str, list[Attachment]] = {}  # what tools gave besides text, by step
        self._lengths: dict[str, int | None] = {}  # by step: of the whole text, where only its start was kept
        self._attempt = attempt

    @classmethod
    async def opened(cls, agent: Agent, attempt: Attempt) -> "Toolbox":
        if not (tools := agent.tools):
            return cls([], agent.grant, attempt)
        own: list[ToolSpec] = [tool for tool in tools if not isinstance(tool, Mcp)]
        served = {
            (each.server, each.own_name): each
            for tool in tools
            if isinstance(tool, Mcp)
            for each in await _mcp_tools(tool, agent.grant, attempt)
        }
        taken = Counter(spec.name for spec in (*own, *served.values()))
        distinct = [_renamed(each) if taken[each.name] > 1 else each for each in served.values()]
        return cls([*own, *distinct], agent.grant, attempt)

    async def answer(self, calls: list[ToolCall], turn: int, *, is_new: bool) -> list[ToolMessage]:
        """A message for each call, in order. The calls run side by side, unless they may change files."""
        if self._attempt.copy:
            return [await self._answer(call, f"{turn}.{index}", is_new) for index, call in enumerate(calls)]
        messages: dict[int, ToolMessage] = {}
        interruptions: dict[int, Exception] = {}
        limiter = trio.CapacityLimiter(_AT_ONCE)

        async def answer_one(index: int, call: ToolCall) -> None:
            try:
                async with limiter:
                    messages[index] = await self._answer(call, f"{turn}.{index}", is_new)
            except (Failure, Waiting) as interruption:  # let the other calls end and be recorded first
                interruptions[index] = interruption

        async with trio.open_nursery() as nursery:
            for index, call in enumerate(calls):
                nursery.start_soon(answer_one, index, call)
        if interruptions:
            raise waiting.combined([interruptions[index] for index in sorted(interruptions)])
        return [messages[index] for index in range(len(calls))]

    async def _answer(self, call: ToolCall, step: str, is_new: bool) -> ToolMessage:
        try:
            text, is_error = await self._carry_out(call, step), False
        except _Mistake as mistake:
            text, is_error = f"Error: {mistake}", True
            if is_new and isinstance(mistake, _Refusal):
                self._attempt.emit(ToolRefused(self._attempt.step + step, {"error": str(mistake)}))
        content = cut(text, self._lengths.pop(step, None))
        content += self._attempt.copy.take_notice() if self._attempt.copy else ""
        return {"role": "tool", "id": call["id"], "name": call["name"], "content": content, "is_error": is_error}

    async def _carry_out(self, call: ToolCall, step: str) -> str:
        if not (spec := self.specs.get(call["name"])):
            raise _Refusal(f"there is no tool '{call['name']}'{suggest(call['name'], self.specs)}")
        arguments = await interruptible(_arguments, call["arguments"], spec)
        copy, folder = self._attempt.working_copy, self._attempt.namespace.folder
        match spec:
            case BuiltIn(name="block"):
                raise waiting.blocked(arguments["reason"])
            case BuiltIn(name="ask"):
                return self._ask(arguments["question"], arguments.get("choices", []), step)
            case BuiltIn(name="fetch"):
                return await self._fetch(arguments["url"], step)
            case BuiltIn(name="shell"):
                return await self._shell(arguments["command"], arguments.get("timeout", _SHELL_TIMEOUT), step)
            case BuiltIn(name="write_file" | "edit_file") if copy:
                effect: Gives[ToolResult] = FileEdit(arguments, folder, copy)
            case Declared():
                return await self._declared(spec, arguments, step)
            case _McpTool():
                effect = McpCall(spec.server, spec.own_name, arguments, _server_sandbox(self._grant), copy)
            case Function():
                effect = FunctionCall(spec.name, arguments)
            case _:
                effect = FileRead(spec.name, arguments, folder, copy)
        result = await (self._call_server(effect, step) if isinstance(effect, McpCall) else self._perform(effect, step))
        self.attachments[step] = result.get("attachments", [])
        self._lengths[step] = result.get("length")
        return as_text(result["text"])

    def _ask(self, question: str, choices: list[str], step: str) -> str:
        if not question.strip():
            raise _Refusal("the question is empty")
        mask = self._attempt.sources.mask  # parsing the arguments may have unescaped a secret
        schema = {"enum": list(dict.fromkeys(mask(choices)))} if choices else TEXT
        asker = f"The agent {self._attempt.state.judge or self._attempt.state.agent}"
        answered = ask_person(self._attempt, mask(question), schema, asker=asker, step=step)
        if answered.is_declined:
            raise _Mistake(": ".join(filter(None, ("the person declined to answer", answered.reason))))
        return as_text(answered.answer)

    async def _call_server(self, call: McpCall, step: str) -> ToolResult:
        """A server that asks a question ends its call. It is called again with the answers, as often as it asks."""
        while "question" in (result := await self._perform(call, step)):
            question, asker = result["question"], f"The MCP server {call.server}"
            try:
                validator_for(question["schema"])
            except Failure as failure:
                raise _Mistake(f"the server asked a question that cannot be answered: {failure.message}") from None
            answered = ask_person(
                self._attempt, question["text"], question["schema"], asker=asker, step=step, number=len(call.answers)
            )
            answer = McpAnswer(question=question["id"], content=None if answered.is_declined else answered.answer)
            call = replace(call, answers=[*call.answers, answer], working_copy=self._attempt.working_copy)
        return result

    async def _fetch(self, url: str, step: str) -> str:
        reply = await self._perform(HttpRequest("GET", url, {}), step, _FETCH_TIMEOUT)
        try:
            from ditto.tools import pages

            text = await interruptible(pages.readable, reply["text"], reply["headers"].get("content-type", ""))
        except Failure as failure:
            raise _Mistake(failure.message) from None
        return _reply_text(reply | {"text": self._attempt.sources.quotable(text)}, ())  # the text may reveal a secret

    async def _shell(self, script: str, timeout: float, step: str) -> str:
        plain = Command(["bash", "-c", script], {}, None, self._attempt.namespace.folder)
        command = await isolated(plain, self._grant, self._attempt)
        done = await self._run(command, script, step, min(max(timeout, 1), _LONGEST_SHELL_TIMEOUT))
        printed = done["stdout"] + done["stderr"]
        return f"{printed}\n(exit status {done['exit_code']})" if done["exit_code"] else printed

    async def _declared(self, tool: Declared, arguments: Json, step: str) -> str:
        attempt, action = self._attempt, tool.action
        renderer = attempt.renderer(attempt.namespace.adding(args=arguments))
        if isinstance(action, RequestTemplate):
            with self._refusing_template_errors():
                request = request_of(action, await interruptible(render_request, action, renderer))
            return _reply_text(await self._perform(request, step, tool.timeout, tool.safe), action.status)
        with self._refusing_template_errors():
            rendered = await interruptible(render_command, action, renderer)
        command = command_of(rendered, attempt.namespace)
        if attempt.copy:  # the command may run what the model has written
            command = await isolated(command, self._grant, attempt, shared=action.shared)
        done = await self._run(command, rendered["run"], step, tool.timeout, tool.safe)
        if done["exit_code"] in action.exit:
            return done["stdout"]
        block_if_asked(done, tool.name)
        raise _Mistake(f"exit status {done['exit_code']}\n{done['stdout']}{done['stderr']}")

    @contextmanager
    def _refusing_template_errors(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            raise _Refusal(self._attempt.sources.quotable(failure.message)) from None

    async def _run(
        self, command: Command, written: str | list[str], step: str, timeout: float, safe: bool = False
    ) -> CommandResult:
        attempt = self._attempt
        done = await self._perform(command, step, timeout, safe)
        entry = CommandEvidence(
            type="command",
            command=as_typed(written, attempt.sources),
            exit_code=done["exit_code"],
            output=tail(done["stdout"] + done["stderr"], 2000),
        )
        attempt.record_evidence(attempt.step + step, entry)
        return done

    async def _perform(self, effect: Gives[R], step: str, timeout: float | None = None, safe: bool = False) -> R:
        result = await self._attempt.perform(effect, step, safe=safe, as_tool=True, timeout=timeout)
        if "error" in result:
            raise _Mistake(result["error"])
        return result


def _server_sandbox(grant: Grant) -> Sandbox:
    """For an MCP server that runs in a working copy. It keeps its network, which it may need to do its job."""
    return sandbox_for(replace(grant, network=True, hosts=None))


async def _mcp_tools(tool: Mcp, grant: Grant, attempt: Attempt) -> list[_McpTool]:
    listing = McpListing(tool.server, _server_sandbox(grant), attempt.working_copy)
    listed = {each["name"]: each for each in (await attempt.perform(listing))["tools"]}
    if tool.only and tool.only not in listed:
        message = f"MCP server {tool.server} has no tool '{tool.only}'{suggest(tool.only, listed)}"
        raise Failure(Code.TOOL_FAILED, message, final=True)
    chosen = [listed[tool.only]] if tool.only else listed.values()
    return [
        _McpTool(_acceptable(each["name"]), each["description"], each["parameters"], tool.server, each["name"])
        for each in chosen
    ]


def _renamed(tool: _McpTool) -> _McpTool:
    """Prefixes the server's name, for a tool whose own name clashes with another's."""
    return _McpTool(
        _acceptable(f"{tool.server}_{tool.own_name}"), tool.description, tool.parameters, tool.server, tool.own_name
    )


def _acceptable(name: str) -> str:
    """A name that providers accept. The hash keeps altered names distinct."""
    if is_tool_name(name):
        return name
    return f"_{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:56]}_{digest(name)[:6]}"


def _arguments(text: str, spec: ToolSpec) -> Json:
    try:
        arguments = from_json(text.strip() or "{}")
    except ValueError as error:
        raise _Refusal(f"the arguments are not valid JSON: {error}") from None
    # A server checks its own tools' arguments, by whatever dialect of schema it speaks.
    if faults := mismatches(arguments, {"type": "object"} if isinstance(spec, _McpTool) else spec.parameters):
        raise _Refusal(f"the arguments are wrong: {'; '.join(faults)}")
    return arguments


def _reply_text(reply: HttpResult, statuses: tuple[int, ...]) -> str:
    if not is_accepted(reply, statuses):
        raise _Mistake(f"HTTP {reply['http_status']}\n{reply['text']}")
    return reply["text"]
