"""Runs git, and reads files as they were at a commit."""

import io
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

from ditto import limits
from ditto.data import decode_exact
from ditto.errors import DittoError

_DEFINITION_SUFFIXES = (b".yaml", b".yml", b".json")
# A hook that starts ditto has these set, and they would point every command at its own repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class Blob(NamedTuple):
    content: bytes
    is_link: bool
    is_executable: bool


def top_of(folder: Path) -> Path:
    return Path(decode_exact(git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))


def commit_of(folder: Path, ref: str) -> str:
    repository = top_of(folder)
    try:
        return git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
    except DittoError:
        raise DittoError(f"git does not know '{ref}'; in a shallow clone, fetch it first") from None


def differences(folder: Path, commit: str) -> dict[str, Blob | None]:
    """The tracked files in the folder that differ from the commit's, each as it was then; None if it is new."""
    listed = git(folder, "diff-index", "--relative", "--no-renames", "--ignore-submodules", "-z", commit).split(b"\0")
    modes, blobs = {}, {}
    for about, name in zip(listed[::2], map(decode_exact, listed[1::2]), strict=False):
        modes[name], _, blob, *_ = about.removeprefix(b":").split()
        if modes[name].startswith((b"100", b"120")):
            blobs[name] = blob
    contents = zip(blobs, _contents(folder, list(blobs.values())), strict=True)
    earlier = {name: Blob(content, modes[name] == b"120000", modes[name] == b"100755") for name, content in contents}
    return {name: earlier.get(name) for name in modes}


def export_definitions(repository: Path, ref: str, target: Path) -> None:
    """Copies the commit's YAML and JSON files to `target`. Runs no hook or filter, and changes nothing in git."""
    tree = commit_of(repository, ref)
    wanted = {}
    for entry in filter(None, git(repository, "ls-tree", "-r", "-l", "-z", tree).split(b"\0")):
        about, _, name = entry.partition(b"\t")
        mode, _, blob, size = about.split()
        if (
            mode.startswith(b"100")  # a regular file
            and name.endswith(_DEFINITION_SUFFIXES)
            and int(size) <= limits.TEXT_BYTES
            and b".." not in name.split(b"/")
        ):
            wanted[target / decode_exact(name)] = blob
    for path, content in zip(wanted, _contents(repository, list(wanted.values())), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _contents(folder: Path, blobs: list[bytes]) -> Iterator[bytes]:
    stream = io.BytesIO(git(folder, "cat-file", "--batch", stdin=b"".join(blob + b"\n" for blob in blobs)))
    for _ in blobs:
        yield stream.read(int(stream.readline().split()[-1]) + 1)[:-1]  # a header ends with the size


def git(folder: Path, *arguments: str, stdin: bytes = b"", may_exit: int = 0) -> bytes:
    """What git prints. Raises DittoError if it fails."""
    try:
        done = run_git(folder, *arguments, stdin=stdin)
    except OSError as error:
        raise DittoError(f"cannot run git: {error.strerror}") from None
    if done.returncode not in (0, may_exit):
        raise DittoError(f"git: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}, timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Runs no hook or file monitor, since a model may have written to either. Raises OSError if git cannot be run."""
    command = ["git", "-C", str(folder), "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *arguments]
    variables = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES} | dict(env)
    child = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=variables, start_new_session=True)
    with child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        except BaseException:  # a timeout, or Ctrl-C, which reaches neither git nor its ssh in their own session
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)
