"""A run's events as OpenTelemetry spans, by the GenAI conventions. They hold no prompt, reply or error message."""

from collections.abc import Mapping

from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context
from opentelemetry.util.types import AttributeValue

from ditto.effects.actions import ModelCall
from ditto.effects.models import Usage
from ditto.errors import ErrorInfo
from ditto.state import events, question_events
from ditto.state.envelope import Event
from ditto.state.events import ROOT
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.views.text import one_line

_PROVIDERS = {"google": "gcp.gemini", "azure": "azure.ai.openai", "mistral": "mistral_ai"}
_USAGE = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cached_input_tokens": "gen_ai.usage.cache_read.input_tokens",
    "cost_usd": "ditto.cost_usd",
}


class Spans:
    def __init__(self, tracer: Tracer, state: RunState, caller: Context) -> None:
        self._tracer, self._state, self._caller = tracer, state, caller
        self._open: dict[str, Span] = {}  # by address
        self._tools: dict[str, list[str]] = {}  # by address: the tools that the task's last reply called

    def on_event(self, event: Event) -> None:
        task = self._state.tasks.get(event.task, self._state.root)
        match body := event.body:
            case events.RunStarted():
                attributes = _agent("invoke_workflow", body.workflow)
                attributes |= {"gen_ai.workflow.name": body.workflow, "ditto.run.id": self._state.id}
                self._open[ROOT] = self._start(f"invoke_workflow {body.workflow}", task, event.time, attributes)
            case events.RunFinished():
                for address in [each for each in self._open if each != ROOT]:
                    self._end(address, event, "cut off")
                error = body.error or task.error or {"code": "_OTHER", "message": ""}
                self._end(ROOT, event, body.status, error if body.status == RunStatus.FAILED else None)
            case events.TaskStarted():
                self._end(event.task, event, "cut off")
                agent = task.agent if task.is_leaf else None
                name = f"invoke_agent {agent}" if agent else f"task {_task_id(task)}"
                attributes = _agent("invoke_agent", agent) if agent else {}
                attributes |= {"ditto.task.address": one_line(event.task), "ditto.task.kind": task.kind}
                self._open[event.task] = self._start(name, task, event.time, attributes)
            case events.TaskFinished():
                self._end(event.task, event, body.status, body.error)
            case events.TaskSuspended():
                self._end(event.task, event, body.status)
            case events.TaskRetrying():
                self._end(event.task, event, "retrying", body.error)
            case events.TaskHeld():
                self._end(event.task, event, "awaiting_approval")
            case question_events.QuestionAsked():
                self._end(event.task, event, "awaiting_answer")
            case events.TaskBlocked():
                self._end(event.task, event, "blocked")
            case events.EffectDeferred():
                self._end(event.task, event, "waiting")
            case events.EffectFinished():
                self._effect(task, event, body)
            case events.CallFailed() | events.ReplyRejected() if event.task in self._open:
                usage = _usage(body.usage) if isinstance(body, events.CallFailed) else {}
                self._open[event.task].add_event(f"ditto.{event.type}", usage, _nanoseconds(event.time))

    def _effect(self, task: TaskState, event: Event, effect: events.EffectFinished) -> None:
        kind, result = effect.kind, effect.result
        name, span_kind = kind, SpanKind.INTERNAL
        attributes: dict[str, AttributeValue] = {}
        tools, index = self._tools.get(event.task, []), effect.step.rpartition(".")[2]
        if kind == ModelCall.kind:
            provider, _slash, model = (result.get("model") or "").partition("/")
            self._tools[event.task] = [call["name"] for call in result.get("tool_calls") or ()]
            if result.get("reused"):  # no provider was called
                return
            name, span_kind = f"chat {model}", SpanKind.CLIENT
            attributes = _usage(result.get("usage", {})) | {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
                "gen_ai.request.model": model,
            }
        elif index.isdecimal() and int(index) < len(tools):  # a tool call's step ends with its position in the reply
            name = f"execute_tool {tools[int(index)]}"
            attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tools[int(index)]}
        span = self._start(name, task, event.time - effect.seconds, attributes, span_kind)
        if result.get("error") or result.get("problem"):
            _mark_failed(span, "_OTHER")
        span.end(_nanoseconds(event.time))

    def _start(
        self,
        name: str,
        task: TaskState,
        time: float,
        attributes: Mapping[str, AttributeValue],
        span_kind: SpanKind = SpanKind.INTERNAL,
    ) -> Span:
        parent = next((self._open[each.address] for each in task.lineage() if each.address in self._open), None)
        context = set_span_in_context(parent) if parent else self._caller
        return self._tracer.start_span(one_line(name), context, span_kind, attributes, start_time=_nanoseconds(time))

    def _end(self, address: str, event: Event, status: str, error: ErrorInfo | None = None) -> None:
        self._tools.pop(address, None)
        if span := self._open.pop(address, None):
            span.set_attribute("ditto.status", str(status))
            if error:
                _mark_failed(span, error["code"])
            span.end(_nanoseconds(event.time))


def _task_id(task: TaskState) -> str:
    """Items share one name, so that a tracing tool can compare them."""
    return next((each.name for each in task.lineage() if not each.address.endswith("]")), "")


def _agent(operation: str, name: str) -> dict[str, AttributeValue]:
    return {"gen_ai.operation.name": operation, "gen_ai.agent.name": name}


def _usage(usage: Usage) -> dict[str, AttributeValue]:
    return {_USAGE[key]: amount for key, amount in usage.items() if key in _USAGE and isinstance(amount, int | float)}


def _mark_failed(span: Span, code: str) -> None:
    span.set_attribute("error.type", code)
    span.set_status(StatusCode.ERROR)


def _nanoseconds(seconds: float) -> int:
    return int(seconds * 1e9)
