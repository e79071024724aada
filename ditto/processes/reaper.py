"""Kills what a runner's commands left behind, and removes its temporary files, however the runner ended.

This file runs as a script in its own session, so it imports only the standard library. Each message on its stdin ends
in NUL: "+PGID" and "-PGID" add and remove a group to kill, "fFILE" and "dFOLDER" name what to remove, "end" is last.
"""

import os
import select
import sys
from collections.abc import Iterator

SIGKILL = 9  # importing `signal` would double this script's start-up
VARIABLE = "DITTO_RUNNER_"
COMMAND_DIGITS = 7  # a command's mark is the runner's, then the command's number


def process_ids() -> list[int]:
    """Empty where there is no /proc."""
    if not os.path.isdir("/proc"):
        return []
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def marked(runner_mark: str, runner_session: int) -> Iterator[tuple[int, str]]:
    """Each descendant of a runner's commands, with its command's mark. Needs /proc.

    Every command starts a new session, so nothing in the runner's own session, or the kernel's, can descend from one.
    """
    sources = (("limits", b"Max file locks            "), ("environ", VARIABLE.encode()))
    for pid in process_ids():
        try:
            if os.getsid(pid) in (0, runner_session):
                continue
            for file, label in sources:
                if rest := read_proc(pid, file).partition(label + runner_mark.encode())[2]:
                    yield pid, runner_mark + os.fsdecode(rest[:COMMAND_DIGITS])
                    break
        except OSError:
            continue


def kill_marked(runner_mark: str, runner_session: int, only: set[str] | None = None) -> None:
    """Kills the runner's descendants, or `only` those with these marks. Repeats, since a process may be forking."""
    killed: set[int] = set()
    for _ in range(50):  # bounded, since a process of another user cannot be killed and may fork for ever
        found = {pid for pid, mark in marked(runner_mark, runner_session) if only is None or mark in only} - killed
        if not found:
            return
        killed |= found
        for pid in found:
            send(pid, SIGKILL)


def send(pid: int, signal: int) -> bool:
    """Sends a signal, to a group if `pid` is negative. Returns False if no process could be signalled."""
    try:
        os.kill(pid, signal)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def read_proc(pid: int, name: str) -> bytes:
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.read()


def _messages(runner: int) -> Iterator[str]:
    """Yields messages until the runner ends. Reads in batches, since waking for each message would slow the runner.

    Watches the parent's id as well as the pipe, because a host program that forks keeps the pipe open in its child.
    """
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    rest = b""
    while True:
        is_orphan = os.getppid() != runner
        if select.select([0], [], [], 0 if is_orphan else 0.5)[0]:
            if not (chunk := os.read(0, 1 << 20)):
                return
            *messages, rest = (rest + chunk).split(b"\0")
            for message in messages:
                if message == b"end":
                    return
                yield os.fsdecode(message)
            hang_up.poll(100)
        elif is_orphan:
            return


def main(mark: str, runner: int, runner_session: int) -> None:
    groups: set[int] = set()
    files: list[str] = []
    folders: list[str] = []
    for message in _messages(runner):
        kind, subject = message[0], message[1:]
        if kind == "+":
            groups.add(int(subject))
        elif kind == "-":
            groups.discard(int(subject))
        elif kind == "f":
            files.append(subject)
        else:
            folders.append(subject)
    for group in groups:
        send(-group, SIGKILL)
    for file in files:  # before the slow search, since a resumed run will use the same names
        try:
            os.unlink(file)
        except OSError:
            continue
    kill_marked(mark, runner_session)
    if folders:
        # An overlay, or a tool such as Go's, leaves folders that are closed even to their owner.
        script = 'rm -rf -- "$@" 2> /dev/null || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }'
        os.execvp("sh", ["sh", "-c", script, "sh", *folders])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
