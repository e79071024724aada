"""Commands, for whoever runs one: a task, a tool, a check, a cleanup, or an agent that is a program."""

import shlex
import signal

from ditto.effects.actions import Command
from ditto.effects.results import CommandResult
from ditto.state import waiting
from ditto.state.shapes import Rendered
from ditto.tasks.namespace import Namespace
from ditto.tasks.sources import Sources
from ditto.templates.rendering import Renderer
from ditto.words import shorten
from ditto.workflow.actions import CommandTemplate

TRY_LATER = 75  # EX_TEMPFAIL
NOT_FOUND = 127


class RenderedCommand(Rendered):
    run: str | list[str]  # a script, or argv
    env: dict[str, str]
    stdin: str | None


def render_command(template: CommandTemplate, renderer: Renderer) -> RenderedCommand:
    command = template.command
    return {
        "run": command if isinstance(command, str) else [renderer.text(word) for word in command],
        "env": renderer.texts(template.env),
        "stdin": None if template.stdin is None else renderer.text(template.stdin),
    }


def command_of(rendered: RenderedCommand, namespace: Namespace) -> Command:
    run = rendered["run"]
    argv = ["bash", "-eo", "pipefail", "-c", run] if isinstance(run, str) else run
    return Command(argv, rendered["env"], rendered["stdin"], namespace.folder, origin=namespace.origin)


def as_typed(run: str | list[str], sources: Sources) -> str:
    """A command as a person would type it, with secrets masked. The text goes into prompts, and so into cache keys."""
    if isinstance(run, str):
        return sources.quotable(run)
    # Mask before quoting, which could split a secret. The mask itself is no reason to quote a word.
    words = [word if shlex.quote(word) == word else shlex.quote(sources.quotable(word)) for word in run]
    return sources.quotable(" ".join(words))


def block_if_asked(done: CommandResult, who: str) -> None:
    if done["exit_code"] == TRY_LATER:
        raise waiting.blocked(_last_lines(done) or f"{who} exited with status {TRY_LATER}")


def how_it_ended(done: CommandResult) -> str:
    code = done["exit_code"]
    ending = f"exit status {code}" if code >= 0 else f"ended by a signal ({signal.strsignal(-code)})"
    if code == 128 + signal.SIGPIPE:
        return (
            f"{ending}: a pipe was closed early, which `pipefail` counts as failure; for `head -n 3`, use `sed -n 1,3p`"
        )
    return f"{ending}: {_last_lines(done)}".removesuffix(": ")


def _last_lines(done: CommandResult) -> str:
    lines = (done["stderr"].strip() or done["stdout"].strip())[-2000:].splitlines()
    return "\n".join(shorten(line, 300) for line in lines[-5:])
