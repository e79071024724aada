"""Puts a wall around one command, for as long as it runs."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import trio

from ditto.effects.actions import Sandbox
from ditto.errors import Code, Failure, first_of
from ditto.executors.confinement import Confinement, relocated_argument
from ditto.files.copies.folder import CopyFolder
from ditto.files.workspace import Workspace
from ditto.frozen import replace
from ditto.network.proxies import proxy_for
from ditto.processes.spawning import Launch, Processes
from ditto.sandbox import bubblewrap, landlock_wall, proxy
from ditto.sandbox.denials import denials_in
from ditto.sandbox.policy import Place, Policy
from ditto.sandbox.walls import Wall, chosen_wall
from ditto.workflow.settings import Settings

_MOST_DENIALS = 5


@dataclass
class Sandboxed:
    launch: Launch
    status: IO[bytes] | None = None  # bubblewrap's report
    refused_hosts: Sequence[str] = ()
    explain: Callable[[str], Iterator[str]] = lambda printed: iter(())

    def check_started(self, exit_code: int, stderr: str) -> None:
        """Bubblewrap's own failure must not pass for the command's, which a check may even be hoping for."""
        if self.status and exit_code == 1 and b"exit-code" not in os.pread(self.status.fileno(), 4096, 0):
            raise Failure(Code.TOOL_FAILED, f"the sandbox did not start: {stderr.strip()}")

    def denials(self, exit_code: int, printed: str) -> list[str]:
        found = [f"{host} is not in `sandbox.network`" for host in self.refused_hosts]
        return list(dict.fromkeys([*found, *(self.explain(printed) if exit_code else ())]))[:_MOST_DENIALS]


class Sandboxes:
    def __init__(self, settings: Settings, workspace: Workspace, processes: Processes) -> None:
        self._settings = settings
        self._workspace = workspace
        self._scratch = processes.scratch()
        self._confinement = Confinement(workspace, settings.environment, self._scratch)

    @asynccontextmanager
    async def around(
        self, launch: Launch, sandbox: Sandbox, copy: CopyFolder | None, *, is_server: bool = False
    ) -> AsyncIterator[Sandboxed]:
        """`launch` has the paths of the user's own files, and the one that is given back has those of the copy."""
        wall = chosen_wall(self._settings.sandbox, in_place=not copy, needs_hosts=sandbox.hosts is not None)
        try:
            async with AsyncExitStack() as stack:
                if copy:
                    made, policy = self._in_copy(launch, sandbox, copy, wall, is_server, stack)
                else:
                    made, policy = self._in_place(launch, sandbox, stack)
                if policy and wall is Wall.LANDLOCK:
                    made.launch = replace(made.launch, starter=partial(landlock_wall.confined, policy))
                elif policy and wall is Wall.BUBBLEWRAP:
                    await self._add_bubblewrap(made, policy, sandbox.hosts, stack)
                yield made
        except ExceptionGroup as group:  # from the proxy's nursery
            raise first_of(group) from None

    def _in_place(self, launch: Launch, sandbox: Sandbox, stack: AsyncExitStack) -> tuple[Sandboxed, Policy]:
        temporary = tempfile.mkdtemp(dir=self._scratch)
        stack.callback(shutil.rmtree, temporary, ignore_errors=True)
        names = [os.path.join(self._workspace.root, os.path.expanduser(name)) for name in sandbox.writable]
        writable = stack.enter_context(_existing([*names, temporary]))
        policy = Policy((Place(Path("/")), *(Place(path, writable=True) for path in writable)))
        return Sandboxed(replace(launch, env={**launch.env, "TMPDIR": temporary})), policy

    def _in_copy(
        self,
        launch: Launch,
        sandbox: Sandbox,
        copy: CopyFolder,
        wall: Wall | None,
        is_server: bool,
        stack: AsyncExitStack,
    ) -> tuple[Sandboxed, Policy | None]:
        confinement = self._confinement
        readable = [*map(Path, confinement.outside_of(copy, sandbox.readable))]
        readable += self._named_by(launch.argv if is_server else launch.argv[:1], copy)
        writable = stack.enter_context(_existing(confinement.outside_of(copy, sandbox.writable)))
        name = os.path.join(copy.original.rules.workdir, os.path.relpath(launch.cwd, self._workspace.root))
        folder = Path(os.path.normpath(copy.seen_at / name))
        env = confinement.variables(launch.env, copy, wall, sandbox) | {"PWD": str(folder)}
        made = Sandboxed(Launch([relocated_argument(word, copy) for word in launch.argv], folder, env))
        if not wall:
            return made, None
        granted = [*map(Place, readable), *(Place(path, writable=True) for path in writable)]
        policy = confinement.in_copy(sandbox, copy, wall, granted, is_server=is_server)
        home, top = confinement.toolchains.home, copy.original.path

        def explain(printed: str) -> Iterator[str]:
            printed = printed.replace(str(copy.holder / "home"), str(home))
            return denials_in(printed, policy, wall, top / name, home, top, copy.original.hidden)

        made.explain = explain
        return made, policy

    def _named_by(self, words: Sequence[str], copy: CopyFolder) -> list[Path]:
        """The author's command may name a program, and then a server's script or folder, by its full path."""
        toolchains = self._confinement.toolchains
        found: list[Path] = []
        for position, path in enumerate(map(Path, words)):
            if path.is_absolute() and os.path.exists(path) and not path.is_relative_to(copy.original.path):
                of_file = toolchains.of_script if position else toolchains.of_program
                found += [path] if path.is_dir() else of_file(path)
        return toolchains.usable(found)

    def _upstream_for(self, host: str, port: int) -> str | None:
        return proxy_for("http" if port == 80 else "https", host, port, self._settings.variables)

    async def _add_bubblewrap(
        self, made: Sandboxed, policy: Policy, hosts: Sequence[str] | None, stack: AsyncExitStack
    ) -> None:
        made.status = stack.enter_context(tempfile.TemporaryFile(dir=self._scratch))  # noqa: SIM115
        argv, descriptors = made.launch.argv, [made.status.fileno()]
        if hosts and not policy.network:
            way_out = proxy.Proxy(hosts, self._upstream_for)
            stack.callback(way_out.close)
            nursery = await stack.enter_async_context(trio.open_nursery())
            stack.callback(nursery.cancel_scope.cancel)
            nursery.start_soon(way_out.serve)
            argv, made.refused_hosts = way_out.in_front_of(argv), way_out.refused
            descriptors.append(way_out.inner.fileno())
            toolchains = self._confinement.toolchains
            needed = toolchains.usable([*toolchains.of_program(proxy.PYTHON), proxy.LISTENER])
            policy = replace(policy, places=(*map(Place, needed), *policy.places))
        argv = bubblewrap.command_line(policy, argv, made.launch.cwd, descriptors[0])
        made.launch = replace(made.launch, argv=argv, cwd=self._scratch, descriptors=descriptors)


@contextmanager
def _existing(names: Sequence[str]) -> Iterator[list[Path]]:
    """Creates missing paths, since a wall can allow only what exists. Removes such a file if nothing wrote to it."""
    paths, made = [Path(os.path.normpath(name)) for name in names], []
    try:
        for name, path in zip(names, paths, strict=True):
            if not path.exists():
                (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
                if not name.endswith("/"):
                    path.touch()
                    os.utime(path, (0, 0))  # any write will change this time
                    made.append(path)
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot make {error.filename}: {error.strerror}") from None
    try:
        yield paths
    finally:
        for path in made:
            with suppress(OSError):
                if not path.stat().st_mtime:
                    path.unlink()
