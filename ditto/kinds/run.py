"""`run`: a program, or a bash script."""

import shlex
import signal
from dataclasses import replace

from ditto.data import Json
from ditto.effects.actions import Command, Sandbox
from ditto.errors import Blocked, Code, Failure
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming, parsed
from ditto.tasks.namespace import Namespace
from ditto.templates.rendering import Renderer
from ditto.words import shorten
from ditto.workflow.definitions import Run

TRY_LATER = 75  # EX_TEMPFAIL


def render(kind: Run, attempt: Attempt) -> dict[str, Json]:
    return rendered_by(kind, attempt.renderer())


def rendered_by(kind: Run, renderer: Renderer) -> dict[str, Json]:
    return {
        "run": kind.command if isinstance(kind.command, str) else [renderer.text(word) for word in kind.command],
        "env": renderer.texts(kind.env),
        "stdin": None if kind.stdin is None else renderer.text(kind.stdin),
    }


def command_of(rendered: dict[str, Json], scope: Namespace) -> Command:
    run = rendered["run"]
    argv = ["bash", "-eo", "pipefail", "-c", run] if isinstance(run, str) else run
    return Command(argv, rendered["env"], rendered["stdin"], scope.folder)


async def perform(kind: Run, rendered: dict[str, Json], attempt: Attempt) -> Result:
    command, scope = command_of(rendered, attempt.scope), attempt.scope.writable
    if scope is not None:
        command = replace(command, sandbox=Sandbox(scope), draft=attempt.bench.draft if attempt.bench else None)
    done = {key: value for key, value in (await attempt.perform(command)).items() if key != "changes"}
    if done["exit_code"] not in kind.exit:
        block_if_asked(done, "the command")
        raise Failure(Code.TASK_EXECUTION_FAILED, how_it_ended(done), details=done)
    if "schema" in rendered:
        return Result(await conforming(parsed(done["stdout"], done), rendered["schema"]), done)
    return Result(done["stdout"].removesuffix("\n"), done, saved=done["stdout"])


def as_typed(run: str | list[str]) -> str:
    return run if isinstance(run, str) else shlex.join(run)


def block_if_asked(done: Json, who: str) -> None:
    if done["exit_code"] == TRY_LATER:
        raise Blocked(_last_words(done) or f"{who} exited with status {TRY_LATER}")


def how_it_ended(done: Json) -> str:
    code = done["exit_code"]
    ending = f"exit status {code}" if code >= 0 else f"ended by a signal ({signal.strsignal(-code)})"
    if code == 128 + signal.SIGPIPE:
        return (
            f"{ending}: a pipe was closed early, which `pipefail` counts as failure; for `head -n 3`, use `sed -n 1,3p`"
        )
    return f"{ending}: {_last_words(done)}".removesuffix(": ")


def _last_words(done: Json) -> str:
    lines = (done["stderr"].strip() or done["stdout"].strip())[-2000:].splitlines()
    return "\n".join(shorten(line, 300) for line in lines[-5:])
