"""Which system calls a thread may make."""

import ctypes
import errno
import os
import platform
import socket
import struct
from collections.abc import Iterator, Sequence

from ditto.frozen import frozen
from ditto.sandbox.kernel import call

# Each processor's audit number, and its numbers for the calls that matter here.
_MACHINES = {
    "x86_64": (0xC000003E, {"socket": 41, "socketpair": 53, "truncate": 76, "open": 2, "openat": 257}),
    "aarch64": (0xC00000B7, {"socket": 198, "socketpair": 199, "truncate": 45, "openat": 56}),
}
_IO_URING_SETUP, _OPENAT2 = 425, 437
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_X32_CALLS = 0x40000000


@frozen
class Denial:
    call: int
    error: int = errno.EACCES
    argument: int = 0  # it applies when this argument, under `mask`, is `value`
    mask: int = 0
    value: int = 0


def is_supported() -> bool:
    return platform.machine() in _MACHINES


def of_the_network() -> list[Denial]:
    """Unix sockets too, since Docker's or the desktop's would lead out. A pair may only talk to itself."""
    calls = _MACHINES[platform.machine()][1]
    pairs = [
        Denial(calls["socketpair"], argument=1, mask=0xF, value=kind) for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW)
    ]
    return [Denial(calls["socket"]), Denial(_IO_URING_SETUP, errno.ENOSYS), *pairs]


def of_truncation() -> list[Denial]:
    """The ways to empty a file without opening it to write, which Landlock misses before Linux 6.2."""
    calls = _MACHINES[platform.machine()][1]
    opens = [
        Denial(calls[name], argument=position, mask=os.O_TRUNC | os.O_ACCMODE, value=os.O_TRUNC | mode)
        for name, position in (("open", 1), ("openat", 2))
        for mode in (os.O_RDONLY, os.O_ACCMODE)
        if name in calls
    ]
    return [Denial(calls["truncate"]), Denial(_OPENAT2, errno.ENOSYS), Denial(_IO_URING_SETUP, errno.ENOSYS), *opens]


def deny(denials: Sequence[Denial]) -> None:
    steps = list(_program(denials))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    call("prctl", 22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)))  # PR_SET_SECCOMP, with a filter


def _program(denials: Sequence[Denial]) -> Iterator[tuple[int, int, int, int]]:
    """Classic BPF: each step is an operation, how far to jump if true and if false, and an operand."""
    unknown = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)  # a call in another architecture's numbering
    yield from ((_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, _MACHINES[platform.machine()][0]), unknown)
    yield from ((_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32_CALLS), unknown)
    for denial in denials:
        yield from ((_LOAD, 0, 0, 0), (_IF_EQUAL, 0, 4, denial.call), (_LOAD, 0, 0, 16 + 8 * denial.argument))
        yield from ((_AND, 0, 0, denial.mask), (_IF_EQUAL, 0, 1, denial.value), (_RETURN, 0, 0, _FAIL | denial.error))
    yield _RETURN, 0, 0, _ALLOW
