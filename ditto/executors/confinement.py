"""Works out what a confined command may reach, and the environment that it gets."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import trio

from ditto.data import encode_exact
from ditto.effects.actions import Sandbox
from ditto.executors.relocation import editable_installs, environments_in
from ditto.files.copies.folder import CopyFolder
from ditto.files.copying import make_folder, make_way
from ditto.files.ignoring import holds_dependencies
from ditto.files.repository import identity_settings
from ditto.files.workspace import Workspace
from ditto.sandbox.policy import Overlay, Place, Policy
from ditto.sandbox.toolchains import SYSTEM, Toolchains
from ditto.sandbox.walls import Wall

_ROOT = Path("/")


class Confinement:
    def __init__(self, workspace: Workspace, env: Mapping[str, str], scratch: Path) -> None:
        self._workspace = workspace
        self._env = env
        self._scratch = scratch

    @cached_property
    def toolchains(self) -> Toolchains:
        return Toolchains(self._env)

    def outside_of(self, copy: CopyFolder, names: Sequence[str]) -> list[str]:
        """The full paths of those granted names that are not in the copy. A hidden file that is named is copied in."""
        workdir, outside = copy.original.path / copy.original.rules.workdir, []
        for name in names:
            path = Path(os.path.normpath(workdir / re.sub("^~(?=/|$)", lambda _: str(self.toolchains.home), name)))
            if path.is_relative_to(copy.original.path):
                copy.reveal(path)
            else:
                outside.append(f"{path}/" if name.endswith("/") else str(path))
        return outside

    def in_copy(
        self, sandbox: Sandbox, copy: CopyFolder, wall: Wall, granted: Sequence[Place], *, is_server: bool
    ) -> Policy:
        """A server outlives the commands that run beside it, and two mounts cannot share an overlay's changes."""
        is_mounted, seen_at = wall is Wall.BUBBLEWRAP, copy.seen_at
        temporary, home = make_folder(copy.holder, "tmp"), self._home_for(copy)
        # The original is hidden, so that a check can never pass by testing it in the copy's place.
        hidden = [copy.original.path, self._workspace.root, self._scratch]
        if sandbox.isolated:
            hidden += [*self._workspace.private, *self.toolchains.secrets, self.toolchains.home]
            tools = self._tools_for(copy)
            places = [Place(home, True, self.toolchains.home), Place(temporary, True, Path("/tmp"))]
            places += map(Place, (*SYSTEM, *tools))
            if not is_mounted:
                self._link_from_home(home, [*tools, *(place.path for place in granted)])
        else:
            places = [Place(_ROOT), Place(temporary, True, temporary)]
        places += granted
        places += [Place(objects, at=link if link != objects else None) for link, objects in copy.borrowed.items()]
        places.append(Place(copy.top, True, seen_at))
        places += [Place(path, at=seen_at / name) for name, path in copy.ignored.shared.items()]
        overlays = [
            Overlay(path, seen_at / name, None if is_server else copy.overlay_folder(name))
            for name, path in copy.ignored.overlays.items()
        ]
        masked = [seen_at / name for name in copy.ignored.masked]
        return Policy(
            tuple(places), tuple(hidden), tuple(overlays), tuple(masked), sandbox.network, not sandbox.isolated
        )

    def variables(
        self, env: Mapping[str, str], copy: CopyFolder, wall: Wall | None, sandbox: Sandbox
    ) -> dict[str, str]:
        # A compiled file is reused if its source has the same size and second, as after a model's quick edit.
        own = {"PYTHONDONTWRITEBYTECODE": "1", "TMPDIR": str(make_folder(copy.holder, "tmp"))}
        isolated = sandbox.isolated
        if not sandbox.network:  # `uv run` takes a copied project for a changed one, and would fetch a tool to build it
            own["UV_NO_SYNC"] = "1"
        if wall is Wall.BUBBLEWRAP:
            return {**env, **own} | ({"TMPDIR": "/tmp", "HOME": str(self.toolchains.home)} if isolated else {})
        if wall and isolated:
            own["HOME"] = str(copy.holder / "home")
        moved = {name: relocated(value, copy) for name, value in env.items()}
        environments = environments_in(env)
        environments += [path.resolve() for path in copy.ignored.environments if path.is_symlink()]
        # An environment inside the project is rewritten when it is copied.
        outside = [each for each in environments if not each.is_relative_to(copy.original.path)]
        editable = [relocated(str(path), copy) for path in editable_installs(outside, copy.original.path)]
        if python_path := ":".join(filter(None, (moved.get("PYTHONPATH"), *editable))):
            moved["PYTHONPATH"] = python_path
        return moved | own

    def _home_for(self, copy: CopyFolder) -> Path:
        """Empty, apart from who the user is to git, which a test that makes a repository needs."""
        if not (home := copy.holder / "home").exists():
            home.mkdir()
            (home / ".gitconfig").write_bytes(encode_exact(self._git_identity))
        return home

    @cached_property
    def _git_identity(self) -> str:
        return identity_settings(self._workspace.root)

    def _tools_for(self, copy: CopyFolder) -> list[Path]:
        """The user's toolchains, the workflow's path inputs, and what the project's own environments lead to."""
        paths = [*self.toolchains.paths, *self._workspace.readable]
        for environment in copy.ignored.environments:
            if environment.is_symlink() and holds_dependencies(real := os.path.realpath(environment)):
                paths += [Path(real), environment.parent / os.readlink(environment)]
            paths += self.toolchains.of_program(Path(os.path.realpath(environment), "bin/python"))
        originals = (copy.original.path, self._workspace.root)
        return self.toolchains.usable([path for path in paths if not any(map(path.is_relative_to, originals))])

    def _link_from_home(self, private_home: Path, paths: Sequence[Path]) -> None:
        """Without mounts, a command's home folder is elsewhere, and has links to what it may use of the user's."""
        linked: list[Path] = []
        for path in sorted(paths):
            is_new = path != self.toolchains.home and not any(map(path.is_relative_to, linked))
            if is_new and path.is_relative_to(self.toolchains.home):
                make_way(private_home, path.relative_to(self.toolchains.home)).symlink_to(path)
                linked.append(path)


def relocated(text: str, copy: CopyFolder) -> str:
    """Points paths into the original at the copy, as commands see it."""
    return re.sub(rf"(?<![\w./-]){re.escape(str(copy.original.path))}(?![\w.-])", lambda _: str(copy.seen_at), text)


def relocated_argument(word: str, copy: CopyFolder) -> str:
    """Only an argument that is itself a path. One inside a script may be text to write or to search for."""
    top = str(copy.original.path)
    return f"{copy.seen_at}{word[len(top) :]}" if f"{word}/".startswith(f"{top}/") else word


async def portable(text: str, copy: CopyFolder) -> str:
    """Makes paths into the copy relative, so that a recording replays in any checkout.

    If one of the project's files holds its full path, that may be what was printed, and so nothing is changed.
    """
    if str(copy.seen_at) not in text or await trio.to_thread.run_sync(copy.mentions_own_path):
        return text
    workdir = copy.seen_at / copy.original.rules.workdir
    for path in (workdir, copy.seen_at):
        text = re.sub(rf"{re.escape(str(path))}(?![\w-]|\.\w)", os.path.relpath(path, workdir), text)
    return text
