"""What one command is allowed."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import field
from pathlib import Path
from typing import TypeVar

from ditto.frozen import frozen
from ditto.sandbox import kernel, landlock, seccomp

T = TypeVar("T")

_DEVICES = tuple(Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom", "shm", "ptmx", "pts"))


def why_unavailable() -> str | None:
    if sys.platform != "linux" or not seccomp.is_supported():
        return "it needs Linux on x86-64 or ARM64"
    return None if landlock.version() else "this kernel has no Landlock (Linux 5.13 or later)"


@frozen
class Policy:
    writable: tuple[Path, ...]
    readable: tuple[Path, ...] = ()  # even inside what is hidden
    hidden: tuple[Path, ...] = ()
    network: bool = True
    abi: int = field(default_factory=landlock.version)

    def applied_to(self, start: Callable[[], T]) -> T:
        """Calls `start` under this policy, on a throwaway thread, since confinement cannot be undone."""

        def confined() -> T:
            kernel.forgo_new_privileges()
            landlock.restrict(self.abi, (*self.writable, *_DEVICES), self.readable, self.hidden)
            kernel.drop_capabilities()
            denials = [] if self.network else seccomp.network_denials()
            if self.abi < 3:
                denials += seccomp.truncation_denials()
            if denials:
                seccomp.deny(denials)
            return start()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(confined).result()
