"""Runs a benchmark in a network namespace that has only loopback, so that a peer can reach no real service."""

import fcntl
import pkgutil
import socket
import struct
import subprocess
import sys

from benchmarks.harness import HERE, scratch_project

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def with_only_loopback(bench, measure):
    """Calls `measure` in another process, with a bench of its own."""
    inside = [sys.executable, "-m", __name__, f"{measure.__module__}:{measure.__name__}"]
    bench.missed += subprocess.run(["unshare", "--map-root-user", "--net", *inside], cwd=HERE.parent).returncode


if __name__ == "__main__":
    with socket.socket() as any_socket:  # in a new namespace even loopback is down
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH14x", b"lo", _UP))
    with scratch_project() as own_bench:
        pkgutil.resolve_name(sys.argv[1])(own_bench)
    sys.exit(own_bench.missed)
