"""Whether this process is ditto's own, or belongs to a program that uses the Python API."""

import threading

JOURNAL_THREAD = "ditto journal"
_IDLE_THREAD = "Trio thread"

_own_thread: int | None = None


def own_process() -> None:
    """Records that no host program shares this process. The CLI calls this from its main thread."""
    global _own_thread
    _own_thread = threading.get_ident()


def is_alone() -> bool:
    """Whether no other thread can run a host program's code before the calling trio task next waits."""
    import trio

    if _own_thread == threading.get_ident():
        return True
    others = (thread for thread in threading.enumerate() if thread is not threading.current_thread())
    return not trio.to_thread.current_default_thread_limiter().borrowed_tokens and all(
        thread.name.startswith((_IDLE_THREAD, JOURNAL_THREAD)) for thread in others
    )
