"""What was said in a task, and how each attempt ended, from its events."""

from collections.abc import Sequence

from ditto.data import Json
from ditto.effects.actions import ModelCall
from ditto.state.events import Event, EventType, timestamp
from ditto.web.rows import passage


def conversation(events: Sequence[Event]) -> list[Json]:
    """Empty unless the task talks to a model."""
    said: list[Json] = []
    prompt: Json = None
    calls: dict[str, Json] = {}  # those of the latest reply that have no result yet, by index
    for event in events:
        data = event.data
        match event.type:
            case EventType.TASK_RENDERED if "prompt" in data["rendered"] and data["rendered"] != prompt:
                prompt = data["rendered"]
                said += [_entry(role, prompt[role]) for role in ("system", "prompt") if prompt.get(role)]
            case EventType.EFFECT_FINISHED if data["kind"] == ModelCall.kind:
                said.append(reply := _reply(data))
                calls = {str(index): call for index, call in enumerate(reply["tool_calls"])}
            case EventType.EFFECT_FINISHED | EventType.TOOL_REFUSED if said:
                _, dot, index = data.get("place", "").rpartition("/")[2].partition(".")
                if dot and index in calls:
                    calls.pop(index)["result"] = _outcome(data)
                elif "stdout" in data["result"]:  # a program that is the agent
                    said.append({"role": "command"} | _outcome(data))
            case EventType.REPLY_REJECTED:
                said.append(_entry("rejection", "\n".join(data["problems"])))
            case EventType.EVIDENCE_GIVEN if said and data["entry"].get("verdict") == "fail":
                said.append(_entry("rejection", "{check}\n{output}".format_map(data["entry"])))
            case EventType.FEEDBACK_GIVEN:
                said.append(_entry("feedback", data["text"]))
            case EventType.CALL_FAILED:
                said.append(_entry("fault", data["message"]))
            case EventType.TASK_RETRYING if said:
                said.append(_entry("retry", "{code}: {message}".format_map(data["error"])))
    return said


def attempts(events: Sequence[Event]) -> list[Json]:
    """A pause, a crash or a wait for approval does not end an attempt."""
    made: list[Json] = []
    current: Json = None
    for event in events:
        if event.type is EventType.TASK_STARTED and (not current or event.data["fresh"]):
            made.append(current := {"started": timestamp(event.time), "ended": None, "outcome": None, "error": None})
        elif current and event.type in _ENDINGS:
            error = event.data.get("error")
            current["ended"], current["outcome"] = timestamp(event.time), _ENDINGS[event.type] or event.data["status"]
            current["error"] = error and passage("{code}: {message}".format_map(error))
            current = None
    return made


_ENDINGS = {
    EventType.TASK_FINISHED: None,
    EventType.TASK_RETRYING: "failed",
    EventType.FEEDBACK_GIVEN: "revised",
    EventType.TASK_WITHDRAWN: "withdrawn",
    EventType.TASK_UNDONE: "withdrawn",
}


def _entry(role: str, text: str) -> dict[str, Json]:
    return {"role": role, "text": passage(text)}


def _reply(data: Json) -> dict[str, Json]:
    result = data["result"]
    return _entry("reply", result.get("text") or "") | {
        "part": data.get("place", "").rpartition("/")[0],  # of the task, if not its main conversation
        "model": result.get("model"),
        "problem": result.get("problem"),
        "seconds": data.get("seconds"),
        "worker": data.get("worker"),
        "tool_calls": [
            {"name": call["name"], "arguments": passage(call["arguments"]), "result": None}
            for call in result.get("tool_calls") or ()
        ],
    }


def _outcome(data: Json) -> dict[str, Json]:
    result = data["result"]
    text = result["stdout"] + result.get("stderr", "") if "stdout" in result else result.get("text", result)
    return {
        "text": passage(result.get("error") or text),
        "failed": bool(result.get("error") or result.get("exit_code") or result.get("http_status", 0) >= 400),
        "seconds": data.get("seconds"),
        "worker": data.get("worker"),
    }
