"""A git repository of the user's. No git command here runs a hook or a monitor, or reads a working copy's `.git`."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from ditto.data import decode_exact, encode_exact
from ditto.errors import DittoError
from ditto.files.git import git
from ditto.frozen import frozen

# The settings that a working copy's git needs. Others may hold a token, or name a program that it cannot reach.
_SHARED_SETTING = re.compile(
    r"core\.(filemode|autocrlf|eol|ignorecase|symlinks|precomposeunicode|sparsecheckout\w*)|extensions\.objectformat|"
    r"user\.(name|email)|remote\..+\.(url|fetch)|branch\..+\.(remote|merge)|submodule\..+\.(url|active)|filter\.lfs\.\w+"
)
_DEFAULT_SETTINGS = (
    ("core.repositoryformatversion", "1"),
    ("core.checkstat", "minimal"),  # with the next, lets git trust the copied index without reading every file
    ("core.trustctime", "false"),
    ("gc.auto", "0"),
    ("user.name", "ditto"),
    ("user.email", "ditto@localhost"),
)
# The index, and what git keeps of a merge, rebase or cherry-pick that is under way.
_WORK_IN_PROGRESS = re.compile(r"index|sharedindex\..*|(?!FETCH)\w+_HEAD|MERGE_\w+|rebase-\w+|sequencer")
_HOOK_MANAGERS = (".husky", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml")


@frozen
class Repository:
    top: Path
    git_dir: Path
    common_dir: Path  # differs from `git_dir` in a linked worktree

    @classmethod
    def at(cls, top: Path) -> Self | None:
        """None if the folder has no usable `.git`, or git is not installed."""
        try:
            found = git(top, "--git-dir=.git", "rev-parse", "--git-dir", "--git-common-dir")
        except DittoError:
            return None
        return cls(top, *(Path(os.path.realpath(top / name)) for name in decode_exact(found).splitlines()))

    def run(self, *arguments: str, work_tree: Path | None = None, stdin: bytes = b"", may_exit: int = 0) -> str:
        folder = work_tree or self.top
        location = (f"--git-dir={self.git_dir}", f"--work-tree={folder}")
        return decode_exact(git(folder, *location, *arguments, stdin=stdin, may_exit=may_exit))

    def tracked(self) -> list[str]:
        return self.run("ls-files", "-z").split("\0")[:-1]

    def ignored(self, names: Iterable[str], work_tree: Path) -> list[str]:
        """Those of the names that match a pattern, with the `.gitignore` files that are in `work_tree`."""
        asked = encode_exact("".join(f"./{name}\0" for name in names))  # a leading colon would be special
        found = self.run("check-ignore", "--no-index", "--stdin", "-z", work_tree=work_tree, stdin=asked, may_exit=1)
        return [name.removeprefix("./") for name in found.split("\0")[:-1]]

    def hook_paths(self) -> set[Path]:
        """The files and folders that say what the user's git runs. They may be among the tracked files."""
        paths = [*(self.top / name for name in _HOOK_MANAGERS), *self.common_dir.glob("hooks/*")]
        for origin, key, value in self._settings():
            if key == "core.hookspath":
                paths.append(self.top / os.path.expanduser(value))
            elif re.fullmatch(r"include(if\..*)?\.path", key):
                paths.append((self.top / origin).parent / os.path.expanduser(value))
        return {Path(os.path.realpath(path)) for path in paths}

    def object_folders(self) -> list[Path]:
        """The repository's own, and then those that it borrows from."""
        folders = [self.common_dir / "objects"]
        for folder in folders:
            with suppress(FileNotFoundError):
                listed = (folder / "info/alternates").read_text().splitlines()
                folders += {Path(os.path.realpath(folder / line)) for line in listed if line.strip()} - {*folders}
        return folders

    def copy_to(self, target: Path, objects: Path) -> None:
        """Makes a `.git` with the same refs and index, which borrows its history from the folder `objects`."""
        for folder in ("objects/info", "objects/pack", "refs/heads", "refs/tags", "info", "hooks"):
            (target / folder).mkdir(parents=True)
        head = self.run("symbolic-ref", "-q", "HEAD", may_exit=1)
        refs = self.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
        settings = [(key, value) for _, key, value in self._settings()]
        shared = [(key, _without_password(value)) for key, value in settings if _SHARED_SETTING.fullmatch(key)]
        texts = {
            "HEAD": f"ref: {head}" if head else self.run("rev-parse", "HEAD"),
            "packed-refs": refs,
            "objects/info/alternates": f"{objects}\n",
            "config": "".join(_as_config(key, value) for key, value in (*_DEFAULT_SETTINGS, *shared)),
        }
        for name, text in texts.items():
            (target / name).write_bytes(encode_exact(text))
        user_excludes = dict(settings).get("core.excludesfile", "~/.config/git/ignore")
        excludes = [self.top / os.path.expanduser(user_excludes), self.common_dir / "info/exclude"]
        (target / "info/exclude").write_bytes(b"\n".join(path.read_bytes() for path in excludes if path.is_file()))
        copied = {name: self.git_dir / name for name in os.listdir(self.git_dir) if _WORK_IN_PROGRESS.fullmatch(name)}
        copied |= {name: self.common_dir / name for name in ("shallow", "info/attributes")}
        copied["info/sparse-checkout"] = self.git_dir / "info/sparse-checkout"
        for name, path in copied.items():
            with suppress(FileNotFoundError):
                (shutil.copytree if path.is_dir() else shutil.copy2)(path, target / name)

    def _settings(self) -> Iterator[tuple[str, str, str]]:
        """The file, key and value of each setting in force, with later ones overriding earlier ones."""
        fields = self.run("config", "--list", "--show-origin", "-z").split("\0")[:-1]
        for origin, setting in zip(fields[::2], fields[1::2], strict=True):
            key, has_value, value = setting.partition("\n")
            if origin.startswith("file:"):
                yield origin.removeprefix("file:"), key, value if has_value else "true"


def identity_settings(folder: Path) -> str:
    """The user's name, address and default branch, as the text of a git settings file."""
    with suppress(DittoError):
        found = git(folder, "config", "-z", "--get-regexp", r"^(user\.(name|email)|init\.defaultbranch)$", may_exit=1)
        settings = (each.partition("\n") for each in decode_exact(found).split("\0")[:-1])
        return "".join(_as_config(key, value) for key, _, value in settings)
    return ""


def _without_password(value: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", value)


def _as_config(key: str, value: str) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    heading = f"{section} {quoted(subsection)}" if subsection else section
    return f"[{heading}]\n\t{name} = {quoted(value)}\n"
