"""Runs a command: plainly, confined to a write scope, or isolated from secrets because it may run a model's code."""

import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import trio

from ditto.data import decode_exact, encode_exact
from ditto.effects.actions import Command, Sandbox
from ditto.effects.origins import FOLDER_VARIABLE
from ditto.effects.results import CommandResult
from ditto.effects.streams import decode_so_far, showing
from ditto.files.workspace import Workspace
from ditto.frozen import replace
from ditto.processes.children import Child
from ditto.processes.spawning import Launch, Processes
from ditto.tools.mcp_specs import McpStdioSpec
from ditto.workflow.settings import Settings

if TYPE_CHECKING:  # most workflows confine nothing
    from ditto.executors.relocation import Relocation
    from ditto.executors.sandboxed import Sandboxes
    from ditto.files.copies.folder import CopyFolder

# The variables that an isolated command inherits. Any other may hold a secret.
_HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TERM|CI|TMPDIR|LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|"
    r"VIRTUAL_ENV|PYTHONPATH|PYENV_(ROOT|VERSION)|CONDA_PREFIX|NODE_PATH|NODE_EXTRA_CA_CERTS|NVM_DIR|"
    r"(JAVA|CARGO|RUSTUP|GEM)_HOME|GO(ROOT|PATH)"
)
# An MCP server gets these too. `ditto mcp` needs the last two, to find shared workflows and to notice recursion.
_FOR_SERVERS = re.compile(r"(https?|all|no)_proxy|XDG_CACHE_HOME|DITTO_MCP_CALLERS", re.IGNORECASE)


class Commands:
    def __init__(self, settings: Settings, workspace: Workspace, processes: Processes) -> None:
        self._settings = settings
        self._workspace = workspace
        self._processes = processes
        self._relocation: Relocation | None = None
        self._relocating = trio.Lock()
        keys = settings.key_variables
        self._inherited = {name: value for name, value in settings.environment.items() if name not in keys}

    async def run(self, command: Command, idempotency_key: str, copy: "CopyFolder | None" = None) -> CommandResult:
        folder = Path(os.path.normpath(self._workspace.root / command.folder))
        inherited = self._harmless if command.sandbox and command.sandbox.isolated else self._inherited
        env = {**inherited, "PWD": str(folder), "DITTO_IDEMPOTENCY_KEY": idempotency_key}
        if command.origin and any(FOLDER_VARIABLE in word for word in command.argv):
            from ditto.executors.scripts import with_scripts

            command, env[FOLDER_VARIABLE] = await with_scripts(command, self._workspace, self._settings, copy)
        stdin = None if command.stdin is None else encode_exact(command.stdin)
        own = dict(command.env)  # these override what a sandbox sets
        if not copy:
            env = await self._relocated(env, own)
            own = {name: env[name] for name in own}
        elif "PYTHONPATH" in own:  # the sandbox adds the copy's editable installs to it
            env["PYTHONPATH"] = own.pop("PYTHONPATH")
        if not command.sandbox:
            return await self._run(Launch(command.argv, folder, env), stdin)
        async with self._sandboxes.around(Launch(command.argv, folder, env), command.sandbox, copy) as made:
            done = await self._run(replace(made.launch, env={**made.launch.env, **own}), stdin)
            made.check_started(done["exit_code"], done["stderr"])
        if copy:
            from ditto.executors.confinement import portable

            done["stdout"], done["stderr"] = await portable(done["stdout"], copy), await portable(done["stderr"], copy)
        if command.origin and command.origin.revision and (scripts := env.get(FOLDER_VARIABLE)) and copy:
            for stream in ("stdout", "stderr"):  # a model may be shown these, and each machine has its own cache
                done[stream] = done[stream].replace(scripts, f"${FOLDER_VARIABLE}")
        if denials := made.denials(done["exit_code"], done["stdout"] + done["stderr"]):
            done["denials"] = denials
        return done

    @asynccontextmanager
    async def serving(
        self, spec: McpStdioSpec, stderr: IO[str], sandbox: Sandbox | None = None, copy: "CopyFolder | None" = None
    ) -> AsyncIterator[Child]:
        """Starts an MCP server, in the working copy if there is one."""
        passed = {name: value for name, value in self._inherited.items() if _FOR_SERVERS.fullmatch(name)}
        inherited = {**self._harmless, **passed}
        env = {**inherited, **spec["env"]} if copy else await self._relocated(inherited, spec["env"])
        launch = Launch(spec["command"], self._workspace.root, env)
        if not sandbox:
            async with self._processes.spawn(launch, piped_stdin=True, stderr=stderr) as server:
                yield server
            return
        async with (
            self._sandboxes.around(launch, sandbox, copy, is_server=True) as made,
            self._processes.spawn(made.launch, piped_stdin=True, stderr=stderr) as server,
        ):
            yield server

    async def _relocated(self, inherited: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
        """The variables of a command that has no working copy. They must not lead it out of a worktree or dry copy."""
        if not (self._workspace.checkout or self._workspace.original):
            return {**inherited, **own}
        from ditto.executors.relocation import Relocation

        async with self._relocating:
            if not self._relocation:
                self._relocation = await trio.to_thread.run_sync(Relocation.prepare, self._workspace, self._inherited)
        return self._relocation.variables(inherited, own)

    async def _run(self, launch: Launch, stdin: bytes | None) -> CommandResult:
        printed = bytearray(), bytearray()
        with (
            showing("stdout", partial(decode_so_far, printed[0])),
            showing("stderr", partial(decode_so_far, printed[1])),
        ):
            exit_code, stdout, stderr = await self._processes.run(launch, stdin, printed)
        return {"stdout": decode_exact(stdout), "stderr": decode_exact(stderr), "exit_code": exit_code}

    @cached_property
    def _harmless(self) -> dict[str, str]:
        return {name: value for name, value in self._inherited.items() if _HARMLESS.fullmatch(name)}

    @cached_property
    def _sandboxes(self) -> "Sandboxes":
        from ditto.executors.sandboxed import Sandboxes

        return Sandboxes(self._settings, self._workspace, self._processes)
