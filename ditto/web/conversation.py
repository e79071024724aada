"""What was said in a task, and how each attempt ended, from its events."""

from collections.abc import Sequence

from ditto.data import Json
from ditto.effects.actions import ModelCall
from ditto.errors import ErrorInfo
from ditto.state import events
from ditto.state.events import Body, Event, timestamp
from ditto.web.rows import passage


def conversation(history: Sequence[Event]) -> list[Json]:
    """Empty unless the task talks to a model."""
    said: list[Json] = []
    prompt: Json = None
    calls: dict[str, Json] = {}  # those of the latest reply that have no result yet, by index
    for event in history:
        match body := event.body:
            case events.TaskRendered() if "prompt" in body.rendered and body.rendered != prompt:
                prompt = body.rendered
                said += [_entry(role, prompt[role]) for role in ("system", "prompt") if prompt.get(role)]
            case events.EffectFinished(kind=ModelCall.kind):
                said.append(reply := _reply(body))
                calls = {str(index): call for index, call in enumerate(reply["tool_calls"])}
            case events.EffectFinished() | events.ToolRefused() if said:
                _, dot, index = body.step.rpartition("/")[2].partition(".")
                if dot and index in calls:
                    calls.pop(index)["result"] = _outcome(body)
                elif "stdout" in body.result:  # a program that is the agent
                    said.append({"role": "command"} | _outcome(body))
            case events.ReplyRejected():
                said.append(_entry("rejection", "\n".join(body.problems)))
            case events.EvidenceGiven(entry=entry) if said and entry["type"] == "check" and entry["verdict"] == "fail":
                said.append(_entry("rejection", f"{entry['check']}\n{entry['output']}"))
            case events.FeedbackGiven():
                said.append(_entry("feedback", body.text))
            case events.CallFailed():
                said.append(_entry("fault", body.message))
            case events.TaskRetrying() if said:
                said.append(_entry("retry", "{code}: {message}".format_map(body.error)))
    return said


def attempts(history: Sequence[Event]) -> list[Json]:
    """A pause, a crash or a wait for approval does not end an attempt."""
    made: list[Json] = []
    current: Json = None
    for event in history:
        if isinstance(event.body, events.TaskStarted) and (not current or event.body.fresh):
            made.append(current := {"started": timestamp(event.time), "ended": None, "outcome": None, "error": None})
        elif current and (ending := _ending(event.body)):
            current["ended"], (current["outcome"], error) = timestamp(event.time), ending
            current["error"] = error and passage("{code}: {message}".format_map(error))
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


def _entry(role: str, text: str) -> dict[str, Json]:
    return {"role": role, "text": passage(text)}


def _reply(event: events.EffectFinished) -> dict[str, Json]:
    result = event.result
    return _entry("reply", result.get("text") or "") | {
        "part": event.step.rpartition("/")[0],  # of the task, if not its main conversation
        "model": result.get("model"),
        "problem": result.get("problem"),
        "seconds": event.seconds,
        "worker": event.worker,
        "tool_calls": [
            {"name": call["name"], "arguments": passage(call["arguments"]), "result": None}
            for call in result.get("tool_calls") or ()
        ],
    }


def _outcome(event: events.EffectFinished | events.ToolRefused) -> dict[str, Json]:
    result, effect = event.result, event if isinstance(event, events.EffectFinished) else None
    text = result["stdout"] + result.get("stderr", "") if "stdout" in result else result.get("text", result)
    return {
        "text": passage(result.get("error") or text),
        "failed": bool(result.get("error") or result.get("exit_code") or result.get("http_status", 0) >= 400),
        "seconds": effect and effect.seconds,
        "worker": effect and effect.worker,
    }
