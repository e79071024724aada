"""A task's conversation with its model, and how each attempt ended, rebuilt from the task's events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict, cast

from ditto.data import as_text
from ditto.effects.actions import ModelCall
from ditto.errors import ErrorInfo
from ditto.state import events
from ditto.state.envelope import Event, timestamp
from ditto.state.events import Body
from ditto.state.question_events import QuestionAnswered, QuestionAsked
from ditto.state.shapes import Rendered
from ditto.views.text import error_line
from ditto.web.rows import display_text

if TYPE_CHECKING:
    from ditto.agent.prompts import RenderedPrompt

Role: TypeAlias = Literal[
    "system", "prompt", "reply", "command", "rejection", "feedback", "fault", "retry", "question", "answer"
]


class ConversationEntry(TypedDict):
    role: Role
    text: str | None


class CallResult(TypedDict):
    text: str | None
    failed: bool
    seconds: float | None
    worker: str | None


class CommandTurn(CallResult):
    role: Role


class ShownToolCall(TypedDict):
    name: str
    arguments: str | None
    result: CallResult | None


class ReplyTurn(ConversationEntry):
    part: str  # the step that the reply belongs to, or "" for the task's main conversation
    model: str | None
    problem: str | None
    seconds: float
    worker: str | None
    tool_calls: list[ShownToolCall]


class AttemptSummary(TypedDict):
    started: str
    ended: str | None
    outcome: str | None
    error: str | None


def as_prompt(rendered: Rendered | None) -> "RenderedPrompt | None":
    return cast("RenderedPrompt", rendered) if rendered and "prompt" in rendered else None


def conversation(history: Sequence[Event]) -> list[ConversationEntry]:
    """Empty unless the task talks to a model."""
    turns: list[ConversationEntry] = []
    last_prompt: RenderedPrompt | None = None
    calls: dict[str, ShownToolCall] = {}  # the latest reply's tool calls that have no result yet, by index
    asked: QuestionAsked | None = None
    for event in history:
        match body := event.body:
            case events.TaskRendered() if (prompt := as_prompt(body.rendered)) and prompt != last_prompt:
                last_prompt = prompt
                if system := prompt.get("system"):
                    turns.append(_turn("system", system))
                if prompt["prompt"]:
                    turns.append(_turn("prompt", prompt["prompt"]))
            case events.EffectFinished(kind=ModelCall.kind):
                turns.append(reply := _reply(body))
                calls = {str(index): call for index, call in enumerate(reply["tool_calls"])}
            case QuestionAsked():
                asked = body
            case QuestionAnswered() if asked and asked.subject == body.subject:
                said = f"(declined) {body.reason or ''}" if body.is_declined else as_text(body.answer)
                turns += [_turn("question", asked.text), _turn("answer", said)]
                if (call := calls.get(asked.step.rpartition(".")[2])) and call["name"] == "ask":
                    call["result"] = {"text": display_text(said), "failed": False, "seconds": None, "worker": None}
            case events.EffectFinished() if "question" in body.result:
                pass  # the call goes on once that is answered
            case events.EffectFinished() | events.ToolRefused() if turns:
                _, dot, index = body.step.rpartition("/")[2].partition(".")
                if dot and index in calls:
                    calls.pop(index)["result"] = _call_result(body)
                elif "stdout" in body.result:  # the agent is a program, rather than a model
                    command: CommandTurn = {"role": "command", **_call_result(body)}
                    turns.append(command)
            case events.ReplyRejected():
                turns.append(_turn("rejection", "\n".join(body.problems)))
            case events.EvidenceGiven(entry=entry) if turns and entry["type"] == "check" and entry["verdict"] == "fail":
                turns.append(_turn("rejection", f"{entry['check']}\n{entry['output']}"))
            case events.FeedbackGiven():
                turns.append(_turn("feedback", body.text))
            case events.CallFailed():
                turns.append(_turn("fault", body.message))
            case events.TaskRetrying() if turns:
                turns.append(_turn("retry", error_line(body.error)))
    return turns


def attempts(history: Sequence[Event]) -> list[AttemptSummary]:
    """A pause, a crash or a wait for approval does not end an attempt."""
    made: list[AttemptSummary] = []
    current: AttemptSummary | None = None
    for event in history:
        if isinstance(event.body, events.TaskStarted) and (not current or event.body.starts_over):
            current = {"started": timestamp(event.time), "ended": None, "outcome": None, "error": None}
            made.append(current)
        elif current and (ending := _ending(event.body)):
            outcome, error = ending
            current["ended"] = timestamp(event.time)
            current["outcome"] = outcome
            current["error"] = display_text(error_line(error)) if error else None
            current = None
    return made


def _ending(event: Body) -> tuple[str, ErrorInfo | None] | None:
    match event:
        case events.TaskFinished():
            return event.status, event.error
        case events.TaskRetrying():
            return "failed", event.error
        case events.FeedbackGiven():
            return "revised", None
        case events.TaskWithdrawn() | events.TaskUndone():
            return "withdrawn", None
    return None


def _turn(role: Role, text: str) -> ConversationEntry:
    return {"role": role, "text": display_text(text)}


def _reply(event: events.EffectFinished) -> ReplyTurn:
    result = event.result
    return {
        **_turn("reply", result.get("text") or ""),
        "part": event.step.rpartition("/")[0],
        "model": result.get("model"),
        "problem": result.get("problem"),
        "seconds": event.seconds,
        "worker": event.worker,
        "tool_calls": [
            {"name": call["name"], "arguments": display_text(call["arguments"]), "result": None}
            for call in result.get("tool_calls") or ()
        ],
    }


def _call_result(event: events.EffectFinished | events.ToolRefused) -> CallResult:
    result, effect = event.result, event if isinstance(event, events.EffectFinished) else None
    text = result["stdout"] + result.get("stderr", "") if "stdout" in result else result.get("text", result)
    return {
        "text": display_text(result.get("error") or text),
        "failed": bool(result.get("error") or result.get("exit_code") or result.get("http_status", 0) >= 400),
        "seconds": effect.seconds if effect else None,
        "worker": effect.worker if effect else None,
    }
