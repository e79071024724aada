"""The one agent loop: ask, run the tools that the model calls, and send back an answer that misses its schema."""

from itertools import count

from ditto.core.data import Json
from ditto.core.effects import ModelCall
from ditto.core.errors import Code, Failure
from ditto.core.events import EventType
from ditto.core.workflow import Agent, Prompt
from ditto.tasks.answers import extract, without_reasoning
from ditto.tasks.attempt import Attempt
from ditto.tasks.toolbox import Toolbox

REPAIRS = 2
_LAST_TURN = "You can call no more tools. Give your answer now."


async def converse(kind: Prompt, messages: list[Json], schema: Json, attempt: Attempt) -> Json:
    agent = kind.agent or Agent("")
    toolbox = await Toolbox.opened(agent.tools, attempt)
    offers = [offer.as_json() for offer in toolbox.offers.values()]
    turns_left, repairs_left = agent.max_iterations, REPAIRS
    for turn in count():
        reply = await attempt.perform(
            ModelCall(kind.model, messages, agent.params, schema, offers, turns_left > 1, agent.fallback)
        )
        if reply["problem"]:
            raise Failure(Code.MODEL_FAILED, reply["problem"])
        text = without_reasoning(reply["text"])
        said = {key: reply[key] for key in ("tool_calls", "model", "native") if reply.get(key)}
        messages = [*messages, {"role": "assistant", "content": text, **said}]
        if turns_left == 1 and turn and (reply.get("tool_calls") or not text.strip()):
            raise Failure(Code.MAX_ITERATIONS, f"no answer after {agent.max_iterations} turns; raise `max_iterations`")
        if reply.get("tool_calls") and turns_left > 1:
            messages += await toolbox.answer(reply["tool_calls"], turn)
            if (turns_left := turns_left - 1) == 1:
                messages.append({"role": "user", "content": _LAST_TURN})
            continue
        if not text.strip():
            raise Failure(Code.MODEL_FAILED, "the model's reply was empty")
        answer, problems = (text, []) if schema is None else extract(text, schema)
        if not problems:
            return answer
        attempt.emit(EventType.REPLY_REJECTED, problems=problems)
        if (repairs_left := repairs_left - 1) < 0:
            break
        complaint = "\n- ".join(["That reply cannot be used:", *problems])
        messages.append({"role": "user", "content": f"{complaint}\nReply again with only the corrected JSON."})
    message = f"after {REPAIRS} repairs the reply still misses its schema: {'; '.join(problems)}"
    raise Failure(Code.INVALID_MODEL_OUTPUT, message)
