"""Reads what a failed command printed, for signs that the sandbox was the cause, and names the key that would help.

The kernel keeps no account that ditto could read. The user is told, and never the model.
"""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ditto.sandbox.policy import Policy
from ditto.sandbox.walls import Wall

_NO_NETWORK = re.compile(
    r"Could not resolve host|name resolution|Name or service not known|Network is unreachable|ENOTFOUND|EAI_AGAIN|"
    r"ENETUNREACH|dns error|no such host"
)
_NO_SERVER = re.compile(r"Connection refused|ECONNREFUSED|Couldn't connect to server|Failed to connect to")
_NO_SOCKET = re.compile(
    r"(listen|connect) EACCES|socket: Permission denied|socket\.py.*\n(.*\n){0,8}.*PermissionError", re.IGNORECASE
)
_NO_FILE = re.compile(
    r"No such file|not found|does not exist|Permission denied|Read-only|ENOENT|EACCES|EROFS|can.?t (open|find)|"
    r"cannot (open|find|access)",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?<![\w.:/-])(?:~|\.\.)?/[\w.+@/-]++(?!:\d|\", line)")  # and not a place in a traceback
_MOST_CHARACTERS = 100_000  # from the end of the output
_MOST_PATHS = 200


def denials_in(
    printed: str, policy: Policy, wall: Wall, folder: Path, home: Path, top: Path, hidden: Collection[str]
) -> Iterator[str]:
    """The command ran in a copy of `folder`, in the repository `top`, which lacked the `hidden` credentials."""
    printed = printed[-_MOST_CHARACTERS:]
    if not policy.network:
        yield from _of_network(printed, wall)
    lines = [line[:1000] for line in printed.splitlines() if _NO_FILE.search(line)]
    for name in hidden:
        mention = re.compile(rf"(?<![\w.-]){re.escape(os.path.basename(name.rstrip('/')))}(?![\w.-])")
        if any(map(mention.search, lines)):
            yield f"{name} may hold credentials, so commands do not see it; `sandbox.readable` grants it"
    for written in list(dict.fromkeys(each for line in lines for each in _PATH.findall(line)))[:_MOST_PATHS]:
        path = Path(os.path.normpath(folder / re.sub("^~", lambda _: str(home), written.rstrip("."))))
        if path.is_relative_to(top) or path.parts[1:2] in (("proc",), ("dev",)):
            continue
        shown = f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)
        place, said = policy.place_of(path), " ".join(line for line in lines if written in line)
        if place and not place.writable and re.search("Read-only|EROFS|Permission denied|EACCES", said):
            if os.access(path if os.path.exists(path) else path.parent, os.W_OK):
                yield f"{shown} is read-only in the sandbox; `sandbox.writable` grants writing"
        elif not place and os.path.exists(path):
            yield f"{shown} is outside the sandbox; `sandbox.readable` grants it"


def _of_network(printed: str, wall: Wall) -> Iterator[str]:
    if wall is Wall.LANDLOCK and (_NO_SOCKET.search(printed) or _NO_NETWORK.search(printed)):
        yield (
            "without bubblewrap, commands have no sockets, not even on loopback; install bubblewrap for a private "
            "loopback, or set `sandbox.network: true`"
        )
    elif _NO_NETWORK.search(printed):
        yield "commands have no network; list the host in `sandbox.network`"
    elif _NO_SERVER.search(printed):
        yield "the sandbox has its own loopback; to reach this machine's, list `localhost:PORT` in `sandbox.network`"
