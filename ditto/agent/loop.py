"""The one agent loop: ask, run the tools that the model calls, and send back an answer that misses its schema."""

from collections.abc import Callable

from ditto.agent import programs as outside_agents
from ditto.agent.answers import answer_in, extract, without_reasoning
from ditto.agent.toolbox import Toolbox
from ditto.data import Json
from ditto.effects.actions import ModelCall
from ditto.errors import Code, Failure
from ditto.formats.json_schema import mismatches
from ditto.frozen import frozen
from ditto.state.events import EventType
from ditto.tasks.attempt import Attempt
from ditto.tasks.working_copy import on_a_bench
from ditto.templates.interruptible import interruptible
from ditto.workflow.definitions import Agent, Prompt

REPAIRS = 2
_LAST_TURN = "You can call no more tools. Give your answer now."


@frozen
class Expected:
    """An answer that is data."""

    schema: Json  # which the provider may hold the model to
    problems: Callable[[Json], list[str]]
    code: Code = Code.INVALID_MODEL_OUTPUT


def expecting(schema: Json) -> Expected | None:
    return None if schema is None else Expected(schema, lambda answer: mismatches(answer, schema))


async def converse(kind: Prompt, messages: list[Json], expected: Expected | None, attempt: Attempt) -> Json:
    """One question and its answer. With no bench of its own, an agent that runs commands can write nothing."""
    if attempt.bench or not (kind.agent and kind.agent.needs_bench):
        return await Conversation(kind, messages, expected, attempt).answer()
    with on_a_bench(attempt, (), {}) as benched:
        return await Conversation(kind, messages, expected, benched).answer()


class Conversation:
    def __init__(self, kind: Prompt, messages: list[Json], expected: Expected | None, attempt: Attempt) -> None:
        self._model, self._agent = kind.model, kind.agent or Agent("")
        self._messages = list(messages)
        self._expected = expected
        self._attempt = attempt
        self._turn = 0

    def tell(self, text: str, gist: str | None = None) -> None:
        """`gist` stands for the text where replies are reused, if the text has noise in it."""
        self._messages.append({"role": "user", "content": text, **({"gist": gist} if gist else {})})

    async def answer(self) -> Json:
        toolbox = await Toolbox.opened(self._agent, self._attempt)
        turns_left, repairs_left = self._agent.max_iterations, REPAIRS
        while True:
            recorded = len(self._attempt.record.effects)
            text, calls = await self._ask(toolbox, may_call_tools=turns_left > 1)
            is_news = len(self._attempt.record.effects) > recorded  # and not a turn replayed from the journal
            if turns_left == 1 and (calls or not text.strip()):
                raise Failure(
                    Code.MAX_ITERATIONS, f"no answer after {self._agent.max_iterations} turns; raise `max_iterations`"
                )
            if calls:
                self._messages += await toolbox.answer(calls, self._turn, is_news=is_news)
                if (turns_left := turns_left - 1) == 1:
                    self.tell(_LAST_TURN)
                continue
            if not text.strip():
                raise Failure(Code.MODEL_FAILED, "the model's reply was empty")
            if not self._expected:
                return text
            answer, problems = await interruptible(extract, text, self._expected.problems)
            if not problems:
                return answer
            if is_news:
                self._attempt.emit(EventType.REPLY_REJECTED, problems=problems)
            if (repairs_left := repairs_left - 1) < 0:
                raise Failure(
                    self._expected.code, f"after {REPAIRS} repairs the reply is still wrong: {'; '.join(problems)}"
                )
            self.tell(
                "\n- ".join(["That reply cannot be used:", *problems]) + "\nReply again with only the corrected JSON."
            )

    async def _ask(self, toolbox: Toolbox, *, may_call_tools: bool) -> tuple[str, list[Json]]:
        agent, messages = self._agent, list(self._messages)
        self._turn += 1
        if agent.command:
            reply: Json = {"text": await outside_agents.ask(agent, messages, self._attempt)}
        else:
            schema = self._expected and self._expected.schema
            offers = [offer.as_json() for offer in toolbox.offers.values()]
            reply = await self._attempt.perform(
                ModelCall(self._model, messages, agent.params, schema, offers, may_call_tools, agent.fallback),
                queue=agent.queue,
            )
            if reply["problem"]:
                raise Failure(Code.MODEL_FAILED, reply["problem"])
        said = {key: reply[key] for key in ("tool_calls", "model", "native") if reply.get(key)}
        self._messages.append({"role": "assistant", "content": without_reasoning(reply["text"]), **said})
        return answer_in(reply["text"]), said.get("tool_calls", [])
