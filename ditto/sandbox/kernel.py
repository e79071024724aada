"""The system calls that Python does not wrap. Each acts on the calling thread, and on what it starts, for good."""

import ctypes
import os
from functools import cache

_PR_SET_NO_NEW_PRIVS = 38
_CHOWN_OVERRIDE_AND_OWN = 0b1011


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    result: int = getattr(_libc(), function)(
        *(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def forgo_new_privileges() -> None:
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def drop_capabilities() -> None:
    """Root keeps only its way with file permissions, which Landlock overrules."""
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    _libc().capget(header, sets)
    kept = sets[1] & _CHOWN_OVERRIDE_AND_OWN
    if _libc().capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")
