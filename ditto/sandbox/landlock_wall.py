"""The weaker wall: Landlock for files and seccomp for sockets. It needs no program and no user namespace."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from ditto.sandbox import kernel, landlock, seccomp
from ditto.sandbox.policy import Policy

T = TypeVar("T")

_DEVICES = tuple(Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom", "shm"))
_TERMINALS = (Path("/dev/ptmx"), Path("/dev/pts"))


def why_unavailable() -> str | None:
    if sys.platform != "linux" or not seccomp.is_supported():
        return "Landlock needs Linux on x86-64 or ARM64"
    return None if landlock.version() else "this kernel has no Landlock (Linux 5.13 or later)"


def confined(policy: Policy, start: Callable[[], T], abi: int | None = None) -> T:
    """Calls `start` under the policy, on a throwaway thread, since confinement cannot be undone."""
    version = abi or landlock.version()
    writable = [*_DEVICES, *(_TERMINALS if policy.terminals else ())]
    readable = [Path("/proc")]
    for place in policy.places:
        (writable if place.writable else readable).append(Path(os.path.realpath(place.path)))

    def call() -> T:
        kernel.forgo_new_privileges()
        landlock.restrict(version, writable, readable, policy.hidden)
        kernel.drop_capabilities()
        denials = [] if policy.network else seccomp.network_denials()
        if version < 3:
            denials += seccomp.truncation_denials()
        if denials:
            seccomp.deny(denials)
        return start()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(call).result()
