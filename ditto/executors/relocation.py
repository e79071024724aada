"""Makes a command in a worktree, or in a dry run's copy, load the code that is there instead of the user's own."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from ditto.errors import Code, DittoError, Failure
from ditto.files import dependencies, git
from ditto.files.ignoring import holds_dependencies
from ditto.files.listing import readable_entries
from ditto.files.workspace import Workspace
from ditto.frozen import frozen

_PACKAGE_FOLDERS = ("lib/python3*/*-packages", "versions/*/lib/python3*/site-packages")  # the second is pyenv's


@frozen
class Relocation:
    original: Path
    copy: Path
    editable: tuple[Path, ...]  # the folders of the original that Python imports from

    @classmethod
    def prepare(cls, workspace: Workspace, env: Mapping[str, str]) -> Self:
        """A worktree also gets its copy of the installed dependencies."""
        try:
            if workspace.original:
                original, copy = workspace.original, workspace.root
                environments = [Path(each) for each in readable_entries(str(original)) if holds_dependencies(each)]
                environments += workspace.readable  # which has the folders that the copy links to
            else:
                assert workspace.checkout
                original, copy = git.top_of(workspace.checkout), git.top_of(workspace.root)
                dependencies.copy_to_worktree(original, copy)
                environments = [original / name for name in dependencies.installed_in(original)]
            return cls(original, copy, tuple(editable_installs([*environments_in(env), *environments], original)))
        except (OSError, DittoError) as error:
            raise Failure(Code.TASK_EXECUTION_FAILED, f"cannot use the installed dependencies: {error}") from None

    def variables(self, inherited: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
        """A command's `own` variables may hold data, so of those only search paths are changed."""
        env = {name: value if name == "HOME" else self._paths(value) for name, value in inherited.items()}
        env |= {name: self._paths(value) if name.endswith("PATH") else value for name, value in own.items()}
        editable = [found for path in self.editable if (found := self._path(str(path))) != str(path)]
        if editable:
            env["PYTHONPATH"] = ":".join(filter(None, (env.get("PYTHONPATH"), *editable)))
        return env

    def _paths(self, value: str) -> str:
        return ":".join(map(self._path, value.split(":")))

    def _path(self, text: str) -> str:
        """A path stays as it is if the copy lacks it, as a worktree lacks a file that git ignores."""
        if not text.startswith("/") or "\0" in text:
            return text
        path = Path(os.path.realpath(text))
        new = dependencies.moved(path, {self.copy: self.copy, self.original: self.copy})
        return f"{new}{'/' * text.endswith('/')}" if new != path and os.path.exists(new) else text


def environments_in(env: Mapping[str, str]) -> list[Path]:
    """The Python installations that a command with these variables may use, whether or not one is activated."""
    named = [Path(env[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if env.get(name)]
    on_path = [Path(each).parent for each in env.get("PATH", "").split(":") if os.path.isabs(each)]
    return [*named, *on_path, *([Path(env["HOME"], ".local")] if "HOME" in env else [])]


def editable_installs(environments: Iterable[Path], original: Path) -> list[Path]:
    """The folders of the project from which these environments import its code."""
    mention = re.compile(rf"{re.escape(str(original))}(?:/[^'\"\n]*)?(?=['\"\n]|$)")
    found: list[Path] = []
    for environment in dict.fromkeys(environments):
        for packages in (each for pattern in _PACKAGE_FOLDERS for each in sorted(environment.glob(pattern))):
            for pattern, is_finder in (("*.pth", False), ("__editable__*.py", True)):
                for file in sorted(each for each in packages.glob(pattern) if os.access(each, os.R_OK)):
                    paths = map(Path, mention.findall(file.read_text("utf-8", "replace")))
                    found += (path.parent if is_finder and path != original else path for path in paths)
    return list(dict.fromkeys(found))
