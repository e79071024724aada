"""Which files git ignores, and which a model must not see.

A name here is a path from the top of the repository, and a folder's name ends with a slash.
"""

import fnmatch
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from ditto.errors import DittoError
from ditto.files import git
from ditto.files.repository import Repository

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


_CREDENTIALS = _any_of(
    *("*.env", ".env[._-]*", ".envrc", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".git-credentials", ".dev.vars"),
    *(".ssh", ".aws", ".gnupg", ".kube", "*.tfstate", "*.tfstate.*", "id_rsa", "id_ecdsa", "id_ed25519"),
)
# Such a name may be a test's fixture, unless its owner has told git to ignore it.
_CREDENTIALS_IF_IGNORED = _any_of(
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.tfvars", "*.tfvars.json", "kubeconfig", "*.kubeconfig"),
    *("secrets", ".secrets", "credentials", ".credentials", "auth.json", "token.json", "client_secret*.json"),
    *(f"*{stem}.{kind}" for stem in ("secrets", "credentials") for kind in ("json", "yaml", "yml", "toml", "ini")),
    "*service[-_]account*.json",
)
_TEMPLATES = _any_of("*.example", "*.sample", "*.template", "*.dist")


def looks_like_credentials(part: str, *, is_ignored: bool) -> bool:
    """Judges a file or folder by its own name, without the folders above it."""
    matches = _CREDENTIALS.match(part) or (is_ignored and _CREDENTIALS_IF_IGNORED.match(part))
    return bool(matches) and not _TEMPLATES.match(part)


def holds_dependencies(folder: str | os.PathLike[str]) -> bool:
    return os.path.basename(os.path.normpath(folder)) == "node_modules" or any(
        os.path.exists(os.path.join(folder, marker)) for marker in ("pyvenv.cfg", "conda-meta")
    )


def folders_above(name: str) -> Iterator[str]:
    """From the outermost, such as "a/" and then "a/b/" for "a/b/c"."""
    end = 0
    while 0 < (end := name.find("/", end) + 1) < len(name):
        yield name[:end]


class IgnoreRules:
    """Caches and installed dependencies count as ignored everywhere, even in a folder that is not a repository."""

    def __init__(self, top: Path, workdir: str = "") -> None:
        self.top = top
        self.workdir = workdir  # its name, which is empty if it is the top
        self.repositories: dict[str, Repository] = {}  # by the name of each one's folder
        self.tracked: set[str] = set()  # with the folders that hold those files
        self.add_repository("")

    @classmethod
    def around(cls, workdir: Path) -> Self:
        """The rules of the repository that the workdir is part of. One that holds the home folder does not count."""
        if not os.path.lexists(workdir / ".git") and any(os.path.lexists(each / ".git") for each in workdir.parents):
            with suppress(DittoError, ValueError):
                top = git.top_of(workdir)
                if not Path(os.path.realpath(Path.home())).is_relative_to(top):
                    rules = cls(top, f"{workdir.relative_to(top)}/")
                    if not rules.ignored([rules.workdir]):
                        return rules
        return cls(workdir)

    def add_repository(self, folder: str) -> None:
        """Takes in the repository at this folder, if there is one, such as a submodule."""
        if folder in self.repositories or not os.path.lexists(self.top / folder / ".git"):
            return
        if repository := Repository.at(self.top / folder):
            self.repositories[folder] = repository
            files = [folder + name for name in repository.tracked()]
            parents = {name[: name.rfind("/") + 1] for name in files}
            self.tracked.update(files, parents, (above for name in parents for above in folders_above(name)))

    def ignored(self, names: Iterable[str], root: Path | None = None) -> set[str]:
        """Those of the names that are ignored, by the `.gitignore` files in `root`, which may be a copy of the top."""
        root = root or self.top
        untracked = [name for name in names if name not in self.tracked and name.rstrip("/") not in self.tracked]
        folders = {name for name in untracked if name.endswith("/")}.union(*map(folders_above, untracked))
        generated = {
            name
            for name in folders - self.tracked - {self.workdir}
            if os.path.basename(name[:-1]) in CACHES or holds_dependencies(f"{root}/{name}")
        }
        found = {name for name in untracked if name in generated or not generated.isdisjoint(folders_above(name))}
        by_repository: dict[str, dict[str, str]] = defaultdict(dict)
        for name in set(untracked) - found:
            folder = max((each for each in folders_above(name) if each in self.repositories), default="")
            by_repository[folder][name[len(folder) :].rstrip("/")] = name
        for folder, asked in by_repository.items():
            if repository := self.repositories.get(folder):
                found.update(asked[name] for name in repository.ignored(asked, root / folder))
            else:
                found.update(asked[name] for name in _ignored_in_plain_folder(asked, root))
        return found

    def hides(self, name: str, *, is_ignored: bool) -> bool:
        """Whether this is a credential, or is in a folder of them. What git tracks is no secret from its readers."""
        return name not in self.tracked and any(
            looks_like_credentials(os.path.basename(each.rstrip("/")), is_ignored=is_ignored)
            for each in (*folders_above(name), name)
            if each not in self.tracked and not self.workdir.startswith(each)
        )


def _ignored_in_plain_folder(names: Collection[str], root: Path) -> list[str]:
    """Git reads `.gitignore` files only for a repository, so it is lent an empty one."""
    folders = {""}.union(*map(folders_above, names))
    if not shutil.which("git") or not any(os.path.exists(f"{root}/{folder}.gitignore") for folder in folders):
        return []
    with tempfile.TemporaryDirectory(prefix="ditto-") as empty:
        git.git(Path(empty), "init", "--bare", "--template=")
        return Repository(root, Path(empty), Path(empty)).ignored(names, root)
