"""Kills what a runner's commands left behind, however the runner ended.

It runs as a script in its own session, reading "+PGID", "-PGID" and "/FOLDER" lines until the runner's end of the
pipe closes. Standard library only.
"""

import os
import select
import sys
from collections.abc import Iterator

SIGKILL = 9  # importing `signal` would double this script's start-up


def marked(marker: str) -> list[int]:
    """Processes that inherited a variable, which finds those that left their group. Needs /proc."""
    found = []
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        try:
            if name.isdigit():
                with open(f"/proc/{name}/environ", "rb") as file:
                    if marker.encode() in file.read():
                        found.append(int(name))
        except OSError:
            continue
    return found


def send(pid: int, signal: int) -> bool:
    """A negative id is a group. False if nothing is there."""
    try:
        os.kill(pid, signal)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _lines() -> Iterator[str]:
    """Wakes for the pipe's closing or a few times a second, since waking for each line would slow the runner."""
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    rest = ""
    while chunk := os.read(0, 1 << 20):
        *lines, rest = (rest + os.fsdecode(chunk)).split("\n")
        yield from lines
        hang_up.poll(100)


def main(marker: str) -> None:
    groups: set[int] = set()
    folders = []
    for line in _lines():
        if line[0] == "/":
            folders.append(line)
        else:
            (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        send(-group, SIGKILL)
    # Several sweeps, since a process may be forking, or not yet have its own environment.
    for sweep in range(50):
        if not [send(pid, SIGKILL) for pid in marked(marker)] and sweep:
            break
    if folders:
        os.execvp("rm", ["rm", "-rf", "--", *folders])


if __name__ == "__main__":
    main(sys.argv[1])
