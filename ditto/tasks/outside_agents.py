"""An agent that is a program, such as a coding CLI: the prompt on stdin, the answer on stdout."""

from ditto.core.data import Json
from ditto.core.effects import Command
from ditto.core.errors import Code, Failure
from ditto.core.workflow import Agent
from ditto.system.interruptible import interruptible
from ditto.tasks import command
from ditto.tasks.attempt import Attempt
from ditto.tasks.bench import isolated

_HEADINGS = {"assistant": "Your earlier answer:\n"}


async def ask(agent: Agent, messages: list[Json], attempt: Attempt) -> str:
    """The program keeps nothing between calls, so each is given the whole conversation."""
    prompt = "\n\n".join(_HEADINGS.get(message["role"], "") + message["content"] for message in messages)
    argv = [await interruptible(attempt.renderer().text, word) for word in agent.command]
    done = await attempt.perform(
        await isolated(Command(argv, {}, prompt, attempt.scope.folder, is_agent=True), agent.grant, attempt),
        queue=agent.queue,
    )
    command.block_if_asked(done, argv[0])
    if done["exit_code"]:
        raise Failure(Code.MODEL_FAILED, f"{argv[0]}: {command.how_it_ended(done)}")
    return str(done["stdout"].removesuffix("\n"))
