"""The files that the `events` and `junit` options name."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ditto.api.store import Store
from ditto.errors import DittoError
from ditto.state.envelope import Event
from ditto.state.run import RunState
from ditto.views.lines import to_stderr
from ditto.workflow.project import shown


@contextmanager
def recording_events(store: Store, path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a", buffering=1, encoding="ascii")
    except OSError as error:
        raise _cannot_write(path, error) from None

    def write(event: Event) -> None:
        try:
            file.write(json.dumps({"run_id": store.run_id} | event.as_json()) + "\n")
        except OSError as error:
            unsubscribe()
            to_stderr(f"ditto: {_cannot_write(path, error)}; `ditto logs --json` has every event")

    unsubscribe = store.subscribe(write)
    try:
        yield
    finally:
        unsubscribe()
        with suppress(OSError):
            file.close()


def clear_junit(path: Path) -> None:
    """Checks before the run that the path is writable, and removes any old report so it is not taken for a new one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
        if path.is_file() and not path.is_symlink():
            path.unlink()
    except OSError as error:
        raise _cannot_write(path, error) from None


def write_junit(path: Path, state: RunState) -> None:
    from ditto.views.junit import as_xml

    if state.setup.request.evaluation:
        from ditto.views import eval_report

        content = eval_report.as_xml(state) if eval_report.report_in(state) else as_xml(state)
    else:
        content = as_xml(state)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise _cannot_write(path, error) from None


def _cannot_write(path: Path, error: OSError) -> DittoError:
    return DittoError(f"cannot write {shown(path)}: {error.strerror}")
