"""The git worktree in which a run with `--branch` works. It has the branch checked out only while a runner is at it."""

import os
import tempfile
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Self

from ditto.data import decode_exact, encode_exact
from ditto.errors import DittoError
from ditto.files import copying, dependencies, disk, git
from ditto.files.repository import Repository
from ditto.frozen import frozen


def folder_for(state: Path, run_id: str) -> Path:
    return Path(os.path.realpath(state)) / "worktrees" / run_id / "files"


def remove(folder: Path) -> None:
    """Removes a run's worktree, if it has one. Its branch stays."""
    _base_file(folder).unlink(missing_ok=True)
    if (own := Repository.at(folder)) and _is_registered(own):
        with _in_turn(own):
            copying.remove(own.git_dir)
    copying.remove(folder.parent)


@frozen
class Worktree:
    checkout: Repository  # the user's
    folder: Path
    branch: str

    @classmethod
    def of(cls, workdir: Path, folder: Path, branch: str) -> Self:
        """Changes nothing. Raises an error if a worktree could not be made."""
        try:
            checkout = Repository.at(git.top_of(workdir))
            assert checkout
            checkout.run("rev-parse", "--verify", "HEAD")
        except DittoError as error:
            raise DittoError(f"--branch needs the workdir to be in a git repository with a commit ({error})") from None
        try:
            is_valid = checkout.run("check-ref-format", "--branch", branch) == f"{branch}\n"
        except (DittoError, ValueError):
            is_valid = False
        if not is_valid:
            raise DittoError(f"{branch!r} cannot be the name of a branch")
        if checkout.run("symbolic-ref", "-q", "HEAD", may_exit=1) == f"refs/heads/{branch}\n":
            advice = "switch to another branch first, or start a run with another branch name"
            raise DittoError(f"--branch cannot use {branch}, because you have it checked out; {advice}")
        return cls(checkout, folder, branch)

    @property
    def leaves_out_changes(self) -> bool:
        """Whether the user has edited tracked files without committing them."""
        return bool(self.checkout.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))

    def own_path(self, path: Path) -> Path:
        """The worktree's version of a path in the checkout. Any other path stays as it is."""
        path, top = Path(os.path.normpath(path)), self.checkout.top
        return self.folder / path.relative_to(top) if path.is_relative_to(top) else path

    def open(self) -> None:
        """A new branch starts at the checkout's commit. What an earlier runner left uncommitted is kept."""
        with _in_turn(self.checkout):
            if not _base_file(self.folder).exists():  # or a runner was killed while it made the worktree
                copying.remove(self.folder.parent)
                start = f"refs/heads/{self.branch}" if self._has_branch() else "HEAD"
                self.checkout.run("worktree", "add", "--force", "--force", "--detach", str(self.folder), start)
            elif not self._is_known_to_checkout():
                self._register_again()
            for lock in self._own.git_dir.glob("*.lock"):  # only this runner may be here, so a kill left these
                lock.unlink()
            try:
                self._own.run("switch", "-q", *([] if self._has_branch() else ["--no-track", "-c"]), self.branch)
            except DittoError as error:
                advice = "If another run has it, resume that run or delete it with `ditto clean`"
                raise DittoError(f"cannot check out {self.branch}: {error}\n{advice}.") from None
        self._note_base()

    def commit(self, message: str, trailer: str, written: Collection[Path]) -> str | None:
        """Commits all changes, and the `written` files even if git ignores them. Returns the run's latest commit."""
        own = self._own
        own.run("add", "--all")
        names = b"\0".join(encode_exact(str(path)) for path in written if os.path.lexists(path))
        if names:
            own.run("--literal-pathspecs", "add", "-f", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=names)
        if own.run("diff", "--cached", "--name-only", "--no-ext-diff"):
            text = encode_exact(f"{message}\n\n{trailer}\n".replace("\0", ""))
            own.run(*self._identity(), "commit", "-q", "--cleanup=whitespace", "--file=-", stdin=text)
            self._note_base()
        commit, _, body = own.run("log", "-1", "--no-show-signature", "--format=%H%n%B").partition("\n")
        return commit if trailer in body.splitlines() else None

    def close(self) -> None:
        """Frees the branch. The worktree stays only if it has files that no commit does."""
        for name in dependencies.unchanged_copies(self.folder):
            # Moved first, so that a kill cannot leave half of it in the worktree.
            copying.remove((self.folder / name).rename(copying.make_way(self.folder.parent, "removing")))
        if self._own.run("status", "--porcelain", "--ignored"):
            self._own.run("switch", "-q", "--detach")
            self._note_base()
        else:
            remove(self.folder)

    @property
    def _own(self) -> Repository:
        if not (own := Repository.at(self.folder)):
            raise DittoError(f"{self.folder} is no longer a git worktree")
        return own

    def _is_known_to_checkout(self) -> bool:
        own = Repository.at(self.folder)
        return bool(own and own.common_dir == self.checkout.common_dir and _is_registered(own))

    def _has_branch(self) -> bool:
        return bool(self.checkout.run("rev-parse", "-q", "--verify", f"refs/heads/{self.branch}", may_exit=1))

    def _identity(self) -> list[str]:
        with suppress(DittoError):
            self._own.run("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
            return []
        return ["-c", "user.name=ditto", "-c", "user.email=ditto@localhost"]

    def _note_base(self) -> None:
        disk.replace(_base_file(self.folder), encode_exact(self._own.run("rev-parse", "HEAD")))

    def _register_again(self) -> None:
        """The state folder has come from another clone, as between two CI jobs, whose git knew of this worktree."""
        base = _base_file(self.folder).read_text().strip()
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as empty:
            try:
                self.checkout.run("worktree", "add", "--no-checkout", "--detach", empty, base)
            except DittoError:
                raise DittoError(f"the run's work is based on the commit {base}; fetch it, and resume again") from None
            os.replace(f"{empty}/.git", self.folder / ".git")
        (self._own.git_dir / "gitdir").write_bytes(encode_exact(f"{self.folder}/.git\n"))
        self._own.run("reset", "-q")


def _base_file(folder: Path) -> Path:
    """Holds the commit that the worktree's files rest on. It exists only once the worktree is whole."""
    return folder.parent / "base"


def _is_registered(own: Repository) -> bool:
    """False for a copy of a worktree, whose `.git` leads to git's record of the first."""
    with suppress(OSError):
        recorded = decode_exact((own.git_dir / "gitdir").read_bytes()).removesuffix("\n")
        return os.path.realpath(own.git_dir / recorded) == str(own.top / ".git")
    return False


def _in_turn(repository: Repository) -> AbstractContextManager[None]:
    """Git fails if it reads the record of a worktree that another run is half way through making."""
    return disk.folder_lock(repository.common_dir)
