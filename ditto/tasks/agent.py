"""The one agent loop: ask, and send back an answer that misses its schema."""

from ditto.core.data import Json
from ditto.core.effects import ModelCall
from ditto.core.errors import Code, Failure
from ditto.core.events import EventType
from ditto.core.workflow import Prompt
from ditto.tasks.answers import extract, without_reasoning
from ditto.tasks.attempt import Attempt

REPAIRS = 2


async def converse(kind: Prompt, messages: list[Json], schema: Json, attempt: Attempt) -> Json:
    params = kind.agent.params if kind.agent else {}
    for _ in range(1 + REPAIRS):
        reply = await attempt.perform(ModelCall(kind.model, messages, params, schema))
        if reply["problem"]:
            raise Failure(Code.MODEL_FAILED, reply["problem"])
        if not (text := without_reasoning(reply["text"])).strip():
            raise Failure(Code.MODEL_FAILED, "the model's reply was empty")
        if schema is None:
            return text
        answer, problems = extract(text, schema)
        if not problems:
            return answer
        attempt.emit(EventType.REPLY_REJECTED, problems=problems)
        complaint = (
            "That reply cannot be used:\n- " + "\n- ".join(problems) + "\nReply again with only the corrected JSON."
        )
        messages = [*messages, {"role": "assistant", "content": text}, {"role": "user", "content": complaint}]
    raise Failure(
        Code.INVALID_MODEL_OUTPUT, f"after {REPAIRS} repairs the reply still misses its schema: {'; '.join(problems)}"
    )
