"""Kills what a runner's commands left behind, and removes its temporary files, however the runner ended.

It runs as a script in its own session, and reads messages that each end in NUL: "+PGID", "-PGID", "fFILE", "dFOLDER"
and, last of all, "end". Standard library only.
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
    places = (("limits", b"Max file locks            "), ("environ", VARIABLE.encode()))
    for pid in process_ids():
        try:
            if os.getsid(pid) in (0, runner_session):
                continue
            for file, label in places:
                if rest := read_proc(pid, file).partition(label + runner_mark.encode())[2]:
                    yield pid, runner_mark + os.fsdecode(rest[:COMMAND_DIGITS])
                    break
        except OSError:
            continue


def kill_marked(runner_mark: str, runner_session: int, only: set[str] | None = None) -> None:
    """`only` holds commands' marks. It looks again after each kill, since a process may have been forking."""
    killed: set[int] = set()
    for _ in range(50):  # one that has become another user's cannot be killed, and may fork for ever
        found = {pid for pid, mark in marked(runner_mark, runner_session) if only is None or mark in only} - killed
        if not found:
            return
        killed |= found
        for pid in found:
            send(pid, SIGKILL)


def send(pid: int, signal: int) -> bool:
    """A negative id is a group. False if nothing is there."""
    try:
        os.kill(pid, signal)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def read_proc(pid: int, name: str) -> bytes:
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.read()


def _messages(runner: int) -> Iterator[str]:
    """Wakes for the pipe's closing or a few times a second, since waking for each message would slow the runner.

    The closing alone is not enough to go by: a host program that forks leaves the pipe open in its child.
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
        if kind in "+-":
            (groups.add if kind == "+" else groups.discard)(int(subject))
        else:
            (files if kind == "f" else folders).append(subject)
    for group in groups:
        send(-group, SIGKILL)
    for file in files:  # early, since a resume will use the same names
        try:
            os.unlink(file)
        except OSError:
            continue
    kill_marked(mark, runner_session)
    if folders:
        os.execvp("rm", ["rm", "-rf", "--", *folders])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
