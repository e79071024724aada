"""Files as they were at a commit."""

import subprocess
from pathlib import Path

from ditto import limits
from ditto.errors import DittoError

_DEFINITIONS = (b".yaml", b".yml", b".json")


def top_of(folder: Path) -> Path:
    return Path(_git(folder, "rev-parse", "--show-toplevel").decode(errors="surrogateescape").removesuffix("\n"))


def export_definitions(repository: Path, ref: str, target: Path) -> None:
    """Writes every file that a workflow could be made of. Nothing of the repository's is run, or changed."""
    try:
        tree = _git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}").decode().strip()
    except DittoError:
        raise DittoError(f"git does not know '{ref}'; in a shallow clone, fetch it first") from None
    wanted = []
    for entry in filter(None, _git(repository, "ls-tree", "-r", "-l", "-z", tree).split(b"\0")):
        about, _, name = entry.partition(b"\t")
        mode, _, blob, size = about.split()
        if (
            mode.startswith(b"100")
            and name.endswith(_DEFINITIONS)
            and int(size) <= limits.WORKFLOW_BYTES
            and b".." not in name.split(b"/")
        ):
            wanted.append((blob, int(size), target / name.decode(errors="surrogateescape")))
    contents, at = _git(repository, "cat-file", "--batch", stdin=b"".join(blob + b"\n" for blob, _, _ in wanted)), 0
    for _, length, path in wanted:
        at = contents.index(b"\n", at) + 1
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[at : at + length])
        at += length + 1


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], input=stdin, capture_output=True)
    except OSError as error:
        raise DittoError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        raise DittoError(f"git: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
