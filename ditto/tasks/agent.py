"""The one agent loop: ask, run the tools that the model calls, and send back an answer that misses its schema."""

from collections.abc import Callable
from dataclasses import dataclass

from ditto.core.data import Json
from ditto.core.effects import ModelCall
from ditto.core.errors import Code, Failure
from ditto.core.events import EventType
from ditto.core.workflow import Agent, Prompt
from ditto.system.schemas import mismatches
from ditto.tasks.answers import extract, without_reasoning
from ditto.tasks.attempt import Attempt
from ditto.tasks.toolbox import Toolbox

REPAIRS = 2
_LAST_TURN = "You can call no more tools. Give your answer now."


@dataclass(frozen=True)
class Expected:
    """An answer that is data."""

    schema: Json  # which the provider may hold the model to
    problems: Callable[[Json], list[str]]
    code: Code = Code.INVALID_MODEL_OUTPUT


def expecting(schema: Json) -> Expected | None:
    return None if schema is None else Expected(schema, lambda answer: mismatches(answer, schema))


async def converse(kind: Prompt, messages: list[Json], expected: Expected | None, attempt: Attempt) -> Json:
    schema = expected and expected.schema
    agent = kind.agent or Agent("")
    toolbox = await Toolbox.opened(agent.tools, attempt)
    offers = [offer.as_json() for offer in toolbox.offers.values()]
    turns_left, repairs_left = agent.max_iterations, REPAIRS
    turn = 0
    while True:
        turn += 1
        reply = await attempt.perform(
            ModelCall(kind.model, messages, agent.params, schema, offers, turns_left > 1, agent.fallback)
        )
        if reply["problem"]:
            raise Failure(Code.MODEL_FAILED, reply["problem"])
        text = without_reasoning(reply["text"])
        said = {key: reply[key] for key in ("tool_calls", "model", "native") if reply.get(key)}
        messages = [*messages, {"role": "assistant", "content": text, **said}]
        if turns_left == 1 and (reply.get("tool_calls") or not text.strip()):
            raise Failure(Code.MAX_ITERATIONS, f"no answer after {agent.max_iterations} turns; raise `max_iterations`")
        if reply.get("tool_calls") and turns_left > 1:
            messages += await toolbox.answer(reply["tool_calls"], turn)
            if (turns_left := turns_left - 1) == 1:
                messages.append({"role": "user", "content": _LAST_TURN})
            continue
        if not text.strip():
            raise Failure(Code.MODEL_FAILED, "the model's reply was empty")
        if not expected:
            return text
        answer, problems = extract(text, expected.problems)
        if not problems:
            return answer
        attempt.emit(EventType.REPLY_REJECTED, problems=problems)
        if (repairs_left := repairs_left - 1) < 0:
            raise Failure(expected.code, f"after {REPAIRS} repairs the reply is still wrong: {'; '.join(problems)}")
        complaint = "\n- ".join(["That reply cannot be used:", *problems])
        messages.append({"role": "user", "content": f"{complaint}\nReply again with only the corrected JSON."})
