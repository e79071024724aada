"""Which system calls a thread may make."""

import ctypes
import errno
import os
import platform
import socket
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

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
_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16  # offsets in struct seccomp_data


@frozen
class Denial:
    call: int
    error: int = errno.EACCES
    argument: int = 0  # the call is denied if `arguments[argument] & mask == value`
    mask: int = 0
    value: int = 0


class _Instruction(NamedTuple):
    """One instruction of classic BPF."""

    operation: int
    skip_if_true: int = 0
    skip_if_false: int = 0
    operand: int = 0


def is_supported() -> bool:
    return platform.machine() in _MACHINES


def network_denials() -> list[Denial]:
    """Denies Unix sockets too, since Docker's would be a way out, and socket pairs that can send to any address."""
    calls = _MACHINES[platform.machine()][1]
    pairs = [
        Denial(calls["socketpair"], argument=1, mask=0xF, value=kind) for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW)
    ]
    return [Denial(calls["socket"]), Denial(_IO_URING_SETUP, errno.ENOSYS), *pairs]


def truncation_denials() -> list[Denial]:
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
    call("prctl", _PR_SET_SECCOMP, _MODE_FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)))


def _program(denials: Sequence[Denial]) -> Iterator[_Instruction]:
    # A call in another architecture's numbering would get past the denials.
    refuse = _Instruction(_RETURN, operand=_FAIL | errno.ENOSYS)
    yield _Instruction(_LOAD, operand=_ARCHITECTURE_AT)
    yield _Instruction(_IF_EQUAL, skip_if_true=1, operand=_MACHINES[platform.machine()][0])
    yield refuse
    yield _Instruction(_LOAD, operand=_NUMBER_AT)
    yield _Instruction(_IF_AT_LEAST, skip_if_false=1, operand=_X32_CALLS)
    yield refuse
    for denial in denials:
        yield _Instruction(_LOAD, operand=_NUMBER_AT)
        yield _Instruction(_IF_EQUAL, skip_if_false=4, operand=denial.call)
        yield _Instruction(_LOAD, operand=_ARGUMENTS_AT + 8 * denial.argument)
        yield _Instruction(_AND, operand=denial.mask)
        yield _Instruction(_IF_EQUAL, skip_if_false=1, operand=denial.value)
        yield _Instruction(_RETURN, operand=_FAIL | denial.error)
    yield _Instruction(_RETURN, operand=_ALLOW)
