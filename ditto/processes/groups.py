"""Ends what is left of a command's process group."""

import os
import signal

import trio

from ditto.processes import reaper
from ditto.processes.children import Child

_GRACE_SECONDS = 2.0  # from TERM to KILL
_POLL_SECONDS = 0.02
_DETACH_SECONDS = 5.0  # the longest wait for a process to leave the group, on a very busy machine
_STARTUP_CPU_SECONDS = 0.2  # a process that has used more is at work, and no longer starting


async def wait_for_detaching(group: int) -> None:
    """Gives a background process time to leave the group, since a shell can exit before its `setsid … &` has run.

    Returns at once if the group is empty, and soon if what is in it is asleep or at work.
    """
    quiet_polls = 0
    with trio.move_on_after(_DETACH_SECONDS):
        while quiet_polls < 2 and reaper.send(-group, 0):  # one poll can miss a process that is being forked
            await trio.sleep(_POLL_SECONDS)
            is_quiet = not any(_is_starting(pid, group) for pid in reaper.process_ids())
            quiet_polls = quiet_polls + 1 if is_quiet else 0


def _is_starting(pid: int, group: int) -> bool:
    """Whether the process is in the group, is running or waiting for the disk, and has used little CPU time."""
    try:
        if os.getpgid(pid) != group:
            return False
        fields = reaper.read_proc(pid, "stat").rpartition(b")")[2].split()
    except OSError:
        return False
    state, user_ticks, system_ticks = fields[0], int(fields[11]), int(fields[12])
    return state in (b"R", b"D") and user_ticks + system_ticks < _STARTUP_CPU_SECONDS * os.sysconf("SC_CLK_TCK")


async def end_group(leader: Child) -> None:
    if reaper.send(-leader.pid, signal.SIGTERM):
        with trio.move_on_after(_GRACE_SECONDS):
            await leader.wait()
            while reaper.send(-leader.pid, 0):
                await trio.sleep(_POLL_SECONDS)
        reaper.send(-leader.pid, signal.SIGKILL)
