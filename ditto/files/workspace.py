"""The files that a run may touch."""

import os
import posixpath
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ditto.errors import Code, Failure
from ditto.files import disk
from ditto.frozen import frozen
from ditto.words import shorten
from ditto.workflow.write_scopes import covers

if TYPE_CHECKING:
    from ditto.files.ignoring import IgnoreRules


@frozen
class Workspace:
    """Every path here is fully resolved."""

    root: Path
    readable: tuple[Path, ...]  # path inputs, and the folders of included workflows, wherever they are
    private: tuple[Path, ...]  # .env and the state folder
    original: Path | None = None  # what the root is a copy of, in a dry run
    folder: str = "."  # what names are relative to: another file's workflow works in its own
    definitions: frozenset[str] = frozenset()  # the files that say what the run does, relative to the root
    checkout: Path | None = None  # the user's own workdir, if the root is in a worktree that was made for the run
    labelled: frozenset[str] = frozenset()  # an eval's files of labels, relative to the root, which no task may read

    @property
    def base(self) -> Path:
        return self.root if self.folder == "." else Path(os.path.normpath(self.root / self.folder))

    @property
    def is_behind(self) -> bool:
        """Whether files have changed elsewhere, in a way that this disk does not show."""
        return False

    def at(self, folder: str) -> "Workspace":
        return self if folder == self.folder else replace(self, folder=folder)

    def name_from_base(self, key: str) -> str:
        return os.path.relpath(self.root / key, self.base) + "/" * key.endswith("/")

    def mirrored(self, path: Path) -> Path:
        """A copy stands for the original, and a worktree for those files of the checkout that it has."""
        own = self.original or self.checkout
        if not own or not _is_in(path, own) or _is_in(path, self.root):
            return path
        mirror = Path(os.path.realpath(self.root / path.relative_to(own)))
        return path if self.checkout and not os.path.exists(mirror) else mirror

    def key_for(self, name: str) -> str:
        """The name as it is from the root, which is how the journal knows a file."""
        return name if self.folder == "." else os.path.join(self.folder, name)

    def locate(self, name: str, *, writing: bool = False) -> Path:
        if not name.strip() or "\0" in name:
            raise Failure(Code.TEMPLATE_ERROR, f"{shorten(name)!r} is not a path")
        path = self.mirrored(Path(os.path.realpath(os.path.join(self.base, name))))
        allowed = (self.root,) if writing else (self.root, *self.readable)
        if not any(_is_in(path, each) for each in allowed):
            message = f"{name} is outside the workdir; set `workdir` to a folder that holds it"
            raise Failure(Code.OUTSIDE_WORKDIR, message, final=True)
        # Paths often come from data, which must not reach keys, the journal or git's hooks.
        in_git = writing and ".git" in map(str.lower, path.parts[len(self.root.parts) :])
        own = self.checkout if self.checkout and not _is_in(path, self.root) else self.root
        if in_git or any(_is_in(path, each) and not _is_in(own, each) for each in self.private):
            raise Failure(Code.OUTSIDE_WORKDIR, f"{name} is off limits to workflows", final=True)
        return path

    def defines_the_run(self, name: str) -> bool:
        """Whether replacing this file, or this link to a folder, would change the running workflow or its settings."""
        scope = [posixpath.normpath(name)]
        return any(covers(scope, each) for each in self.definitions)

    def holds_labels(self, name: str) -> bool:
        if not self.labelled:
            return False
        path = self.locate(name)
        return any(os.path.relpath(path, root) in self.labelled for root in (self.root, self.original) if root)

    def link_target(self, name: str) -> str | None:
        """The file's own name from the root, if this one leads to it through a link."""
        target = self.name_of(self.locate(name))
        return None if posixpath.normpath(target) == posixpath.normpath(self.key_for(name)) else target

    def read_bytes(self, name: str) -> bytes:
        return disk.read_bytes(self.existing(name), name)

    def existing(self, name: str) -> Path:
        path = self.locate(name)
        if not os.path.exists(path):
            raise Failure(Code.SOURCE_NOT_FOUND, f"{shorten(name)} does not exist")
        if not path.is_file():
            raise Failure(Code.INVALID_SOURCE, f"{name} is not a file")
        return path

    def glob(self, pattern: str) -> list[str]:
        from wcmatch import glob

        found = glob.glob(self._escaped(pattern), root_dir=self.base, flags=glob.GLOBSTAR | glob.BRACE | glob.NODIR)
        return sorted(os.path.normpath(name) for name in found if (self.base / name).is_file())

    def matching(self, names: Collection[str], pattern: str) -> list[str]:
        """Those of the names that `glob` would find, if they were files."""
        from wcmatch import glob

        return glob.globfilter(list(names), self._escaped(pattern), flags=glob.GLOBSTAR | glob.BRACE)

    def literal_start(self, pattern: str) -> str:
        """A leading part that is the name of a real folder or file, such as "notes [v2]", means just that one."""
        parts, literal = pattern.split("/"), 0
        while literal < len(parts) and parts[literal] not in ("*", "**"):
            if not os.path.lexists(os.path.join(self.base, "/".join(parts[: literal + 1]))):
                break
            literal += 1
        return "/".join(parts[:literal])

    def _escaped(self, pattern: str) -> str:
        from wcmatch import glob

        start = self.literal_start(pattern)
        return "/".join(map(glob.escape, start.split("/"))) + pattern[len(start) :]

    def ignored(self, paths: list[Path]) -> set[Path]:
        """Those of these files that git ignores."""
        rules = self._ignore_rules()
        names = {rules.workdir + str(path.relative_to(self.root)): path for path in paths if _is_in(path, self.root)}
        return {names[name] for name in rules.ignored(names)}

    def hides(self, path: Path) -> bool:
        """Whether this is a file of credentials, which no model may see."""
        from ditto.files.ignoring import looks_like_credentials

        if not _is_in(path, self.root):
            return looks_like_credentials(path.name, is_ignored=False)
        name = path.relative_to(self.root)
        if "node_modules" in name.parts or "site-packages" in name.parts:
            return False
        if not any(looks_like_credentials(part, is_ignored=True) for part in name.parts):
            return False
        rules = self._ignore_rules()
        return rules.hides(rules.workdir + str(name), is_ignored=bool(self.ignored([path])))

    def _ignore_rules(self) -> "IgnoreRules":
        from ditto.files.ignoring import IgnoreRules

        return IgnoreRules.around(self.original or self.root)

    def name_of(self, path: Path) -> str:
        """Relative where it can be, so that requests are the same in every checkout."""
        if not _is_in(path, self.root):
            return str(path)
        name = "/".join(path.parts[len(self.root.parts) :]) or "."
        return f"./{name}" if name.startswith("-") else name


def _is_in(path: Path, folder: Path) -> bool:
    """As `is_relative_to`, which took a quarter of the time of a cached run."""
    return f"{path}/".startswith(f"{folder}".rstrip("/") + "/")
