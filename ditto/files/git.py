"""Runs git, and reads files as they were at a commit."""

import os
import subprocess
from pathlib import Path

from ditto import limits
from ditto.data import decode_exact
from ditto.errors import DittoError

_DEFINITION_SUFFIXES = (b".yaml", b".yml", b".json")
# A hook that starts ditto has these set, and they would point every command at its own repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def top_of(folder: Path) -> Path:
    return Path(decode_exact(git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))


def export_definitions(repository: Path, ref: str, target: Path) -> None:
    """Copies the commit's YAML and JSON files to `target`. Runs no hook or filter, and changes nothing in git."""
    try:
        tree = git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}").decode().strip()
    except DittoError:
        raise DittoError(f"git does not know '{ref}'; in a shallow clone, fetch it first") from None
    wanted = []
    for entry in filter(None, git(repository, "ls-tree", "-r", "-l", "-z", tree).split(b"\0")):
        about, _, name = entry.partition(b"\t")
        mode, _, blob, size = about.split()
        if (
            mode.startswith(b"100")  # a regular file
            and name.endswith(_DEFINITION_SUFFIXES)
            and int(size) <= limits.WORKFLOW_BYTES
            and b".." not in name.split(b"/")
        ):
            wanted.append((blob, int(size), target / decode_exact(name)))
    contents = git(repository, "cat-file", "--batch", stdin=b"".join(blob + b"\n" for blob, _, _ in wanted))
    at = 0
    for _, length, path in wanted:
        at = contents.index(b"\n", at) + 1  # skips the header line before each blob
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[at : at + length])
        at += length + 1


def git(folder: Path, *arguments: str, stdin: bytes = b"", may_exit: int = 0) -> bytes:
    """Runs no hook or file monitor, since a model may have written to either."""
    command = ["git", "-C", str(folder), "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *arguments]
    env = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=env, start_new_session=True)
    except OSError as error:
        raise DittoError(f"cannot run git: {error.strerror}") from None
    if done.returncode not in (0, may_exit):
        raise DittoError(f"git: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
