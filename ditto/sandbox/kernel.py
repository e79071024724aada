"""The system calls that Python does not wrap. Each binds the calling thread and its children permanently."""

import ctypes
import os
from functools import cache

_PR_SET_NO_NEW_PRIVS = 38
_FILE_CAPABILITIES = 0b1011  # CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER
_CAPABILITY_VERSION_3 = 0x20080522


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
    """Keeps only root's power to bypass file permissions, which Landlock still restricts."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    sets = (ctypes.c_uint32 * 6)()  # effective, permitted and inheritable: the low words, then the high
    _libc().capget(header, sets)
    kept = sets[1] & _FILE_CAPABILITIES
    if _libc().capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")
