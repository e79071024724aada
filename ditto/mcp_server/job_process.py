"""The process that starts or resumes one run for the server. `jobs.py` describes how the two talk."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from ditto.api.options import TeamOptions
from ditto.api.result import WorkflowFailed
from ditto.api.team import Team
from ditto.errors import DittoError
from ditto.mcp_server.arguments import Folders, check_paths, checked_inputs
from ditto.mcp_server.jobs import Job, Update, error_for_caller
from ditto.processes import host
from ditto.statuses import RunStatus
from ditto.views.lines import LinePrinter
from ditto.workflow.project import find_project


def main() -> None:
    host.own_process()
    to_server = os.dup(1)
    os.dup2(2, 1)  # whatever a library prints goes to the log

    def send(update: Update) -> None:
        with suppress(BrokenPipeError):  # the call was cancelled, or the server is gone
            os.write(to_server, f"{json.dumps(update)}\n".encode())

    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):  # cancelled before the whole job was sent
        return
    threading.Thread(target=_interrupt_when_stdin_closes, daemon=True).start()
    try:
        _run(json.loads(line), lambda text: send({"progress": " ".join(text.split())}))
    except WorkflowFailed:
        pass  # the server reads every outcome from the journal
    except DittoError as error:
        send({"error": error_for_caller(error)})


def _interrupt_when_stdin_closes() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _run(job: Job, report_progress: Callable[[str], None]) -> None:
    progress = LinePrinter("info", report_progress)
    options = job["options"] | TeamOptions(handle_signals=True, on_progress=progress.print_progress)
    project = find_project(options["config"], options["state"])
    folders = Folders(Path(options["workdir"] or project.home), project)
    if job["arguments"] is None:
        team = Team.from_run(job["run_id"], **options | TeamOptions(workdir=None))  # a run keeps its own
        state = team.store.state
        if state.status is RunStatus.PAUSED:
            raise DittoError(f"a person paused run {state.id}, so only a person can resume it")
        check_paths(team.workflow, state.setup.request.inputs, folders)  # a file may have become a link since
        begin = partial(team.resume)
    else:
        team = Team.from_file(job["file"], **options)
        begin = partial(team.start, checked_inputs(team.workflow, job["arguments"], folders), run_id=job["run_id"])
    team.store.subscribe(progress.print_event)
    trio.run(begin)


if __name__ == "__main__":
    main()
