"""An agent that is a program, such as a coding CLI: the prompt on stdin, the answer on stdout."""

from ditto.data import Json
from ditto.effects.actions import Command
from ditto.errors import Code, Failure
from ditto.kinds import run as command
from ditto.tasks.attempt import Attempt
from ditto.tasks.working_copy import isolated
from ditto.templates.interruptible import interruptible
from ditto.workflow.definitions import Agent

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
