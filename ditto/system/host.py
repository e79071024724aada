"""Whether this process is ditto's own, or belongs to a program that uses the Python API."""

import threading

_own_thread: int | None = None


def own_process() -> None:
    """The command line calls this from its main thread."""
    global _own_thread
    _own_thread = threading.get_ident()


def is_alone() -> bool:
    """Whether the caller may change a process-wide setting for an instant."""
    return _own_thread == threading.get_ident()
