"""Starts a process with a mark that its descendants inherit, whatever they do to their session or environment.

The mark is a number, set as the soft limit on file locks. Linux has not enforced that limit since 2.4, passes it on
through fork and exec, and shows it in /proc.
"""

import os
import resource
import sys
from collections.abc import Callable
from functools import partial

from ditto.processes import descriptors, host
from ditto.processes.children import Popen, Starter
from ditto.processes.reaper import COMMAND_DIGITS

_RLIMIT_LOCKS = 10


def new_runner_mark() -> str:
    """Twelve digits, and small enough that a command's mark fits in 63 bits."""
    return str(10**11 + int.from_bytes(os.urandom(8)) % (8 * 10**11))


def command_mark(runner_mark: str, number: int) -> str:
    return f"{runner_mark}{number % 10**COMMAND_DIGITS:0{COMMAND_DIGITS}}"


def start(popen: Callable[..., Popen], mark: str | None, starter: Starter | None = None) -> Popen:
    """Starts a process with `mark`. If that is None, the process does not inherit this one's mark either."""
    limits: dict[int, tuple[int, int]] = {}
    if sys.platform == "linux" and resource.getrlimit(_RLIMIT_LOCKS)[1] == resource.RLIM_INFINITY:
        limits[_RLIMIT_LOCKS] = (int(mark or resource.RLIM_INFINITY), resource.RLIM_INFINITY)
    launch: Starter = starter or (lambda call: call())
    if open_files := descriptors.limit_for_children():
        limits[resource.RLIMIT_NOFILE] = open_files
    elif not limits or host.is_alone():
        # Marking this process for an instant, in place of `preexec_fn`, lets Popen use the faster vfork.
        # That is safe only while no other thread can start a child, which would inherit the mark.
        before = {kind: resource.getrlimit(kind) for kind in limits}
        try:
            _set_limits(limits)
            return launch(popen)
        finally:
            _set_limits(before)
    return launch(partial(popen, preexec_fn=partial(_set_limits, limits)))


def _set_limits(limits: dict[int, tuple[int, int]]) -> None:
    for kind, limit in limits.items():
        resource.setrlimit(kind, limit)
