"""Decisions from the page. They go through `Team`, as those from the command line do."""

import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress

from ditto.api import decisions
from ditto.api.store import Store
from ditto.api.team import Team
from ditto.data import ABSENT, Json, from_json, unpack
from ditto.errors import DittoError
from ditto.journal.store import Journal
from ditto.state.events import Proposal
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.web import forms
from ditto.web.watch import Missing, RunSnapshot, Watcher
from ditto.words import suggest
from ditto.workflow.project import Project

# The fields of each action's request. A question mark makes one optional.
_FIELDS: dict[str, dict[str, type]] = {
    "approve": {"task": str, "subject": str, "output?": str, "fields?": dict},
    "approve_all": {"subjects": dict},
    "answer": {"task": str, "subject": str, "answer?": str, "fields?": dict},
    "reject": {"task": str, "subject": str, "reason?": str},
    "feedback": {"task": str, "text": str, "subject?": str},
    "skip": {"task": str},
    "pause": {},
    "stop": {},
    "resume": {"from?": str, "keep_completed?": bool},
}
_TYPE_NAMES = {str: "text", bool: "true or false", dict: "an object whose values are text"}


class BadRequest(DittoError):
    """The request is malformed, whatever the run's state."""


class _WatchedStore(Store):
    """Decides from the state that the page already has."""

    def __init__(self, watcher: Watcher, run_id: str) -> None:
        super().__init__(watcher.project.state, run_id)
        self._watcher = watcher

    def decide(self, decide: Callable[[RunState], list[Proposal]]) -> tuple[RunState, list[Proposal]]:
        return self._watcher.decide(self.require_run(), decide)


def run_actions(snapshot: RunSnapshot) -> list[str]:
    state = snapshot.state
    has_more_to_do = state.status is not RunStatus.COMPLETED or state.delivery_failed
    allowed = {
        "pause": not state.pausing and _allows(lambda: decisions.pause(state)),
        "resume": _can_resume(snapshot) and has_more_to_do,
        "stop": _allows(lambda: decisions.stop(state)),
    }
    return [action for action in allowed if allowed[action]]


def task_actions(snapshot: RunSnapshot, task: TaskState) -> list[str]:
    state, address = snapshot.state, task.address
    is_held = _allows(lambda: decisions.held_by(state, address))
    is_asked = _allows(lambda: decisions.question_of(state, address))
    will_skip = address in state.skips
    allowed = {
        "approve": is_held,
        "answer": is_asked,
        "reject": is_held or is_asked,
        "feedback": _allows(lambda: decisions.feedback(state, address, "any")),
        "skip": (task.progress.needs_naming or is_asked or not task.result.started)
        and not will_skip
        and _allows(lambda: decisions.skip(state, address)),
        "resume": _can_resume(snapshot) and bool(task.result.ended or task.progress.needs_naming or will_skip),
    }
    return [action for action in allowed if allowed[action]]


def steer(watcher: Watcher, run_id: str, action: str, body: bytes) -> None:
    request, project = _parsed(action, body), watcher.project
    team = Team.from_run(run_id, config=project.config, state=project.state)
    if action != "stop":  # a stop may go on to run cleanups, with a state of its own
        team.store = _WatchedStore(watcher, run_id)
    match action:
        case "approve" if "fields" in request:
            with watcher.snapshot(run_id) as snapshot:
                held = decisions.held_by(snapshot.state, request["task"], request["subject"])
            output = forms.filled(held.schema, unpack(held.output), request["fields"])
            team.validate_task(request["task"], output, subject=request["subject"])
        case "approve" if "output" in request:
            with watcher.snapshot(run_id) as snapshot:
                held = decisions.held_by(snapshot.state, request["task"], request["subject"])
            output = request["output"] if held.is_text else _data(request["output"], "the corrected result")
            team.validate_task(request["task"], output, subject=request["subject"])
        case "approve":
            team.validate_task(request["task"], subject=request["subject"])
        case "approve_all":
            team.validate_all(subjects=request["subjects"])
        case "answer" if "answer" in request:
            team.answer_task(request["task"], request["answer"], subject=request["subject"])
        case "answer":
            with watcher.snapshot(run_id) as snapshot:
                asked = decisions.question_of(snapshot.state, request["task"], request["subject"])
            answer = forms.filled(asked.schema, ABSENT, request.get("fields", {}))
            team.answer_task(request["task"], answer, subject=request["subject"])
        case "reject":
            team.reject_task(request["task"], request.get("reason") or None, subject=request["subject"])
        case "feedback":
            team.provide_feedback(request["task"], request["text"], subject=request.get("subject"))
        case "skip":
            team.skip_task(request["task"])
        case "pause":
            team.pause()
        case "stop":
            team.stop()
        case "resume":
            _resume(project, run_id, request)


def _resume(project: Project, run_id: str, request: dict[str, Json]) -> None:
    """Starts a runner that outlives this process, and waits until it has begun. Raises its error if it refuses."""
    # -P, so that no module in the project's folder, which an agent may have written, is imported.
    command = [sys.executable, "-P", "-m", "ditto", "resume", run_id, f"--state={project.state}", "--log-level=silent"]
    if project.config:
        command.append(f"--config={project.config}")
    if request.get("keep_completed"):
        command.append("--keep-completed")
    with Journal(project.state) as journal, tempfile.TemporaryFile() as stderr:
        if journal.is_live(run_id):
            raise DittoError(f"run {run_id} is already running")
        if "from" in request:
            command.append(f"--from={journal.replay(run_id).find(request['from']).address}")
        before, quiet = journal.position(run_id), subprocess.DEVNULL
        runner = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=stderr, start_new_session=True)
        reaper = threading.Thread(target=runner.wait, daemon=True)
        reaper.start()
        while reaper.is_alive() and journal.position(run_id) == before:
            reaper.join(0.05)
        if runner.returncode == 2 or journal.position(run_id) == before:
            stderr.seek(0)
            refusal = stderr.read().decode(errors="replace").removeprefix("ditto: ").strip()
            raise DittoError(refusal or f"`ditto resume` exited with status {runner.returncode} before the run started")


def _parsed(action: str, body: bytes) -> dict[str, Json]:
    if action not in _FIELDS:
        raise Missing(f"there is no action '{action}'{suggest(action, _FIELDS)}")
    request = _data(body.decode(errors="replace") or "{}", "the request")
    if not isinstance(request, dict):
        raise BadRequest("the request must be a JSON object")
    types = {name.removesuffix("?"): kind for name, kind in _FIELDS[action].items()}
    for name, value in request.items():
        if name not in types:
            raise BadRequest(f"{action} takes no `{name}`{suggest(name, types)}")
        inner = value.values() if isinstance(value, dict) else ()
        if not isinstance(value, types[name]) or not all(isinstance(each, str) for each in inner):
            raise BadRequest(f"`{name}` must be {_TYPE_NAMES[types[name]]}")
    for name in _FIELDS[action]:
        if not name.endswith("?") and name not in request:
            raise BadRequest(f"{action} needs `{name}`")
    return request


def _data(text: str, what: str) -> Json:
    try:
        return from_json(text)
    except ValueError as error:
        raise BadRequest(f"{what} is not valid JSON: {error}") from None


def _can_resume(snapshot: RunSnapshot) -> bool:
    return not snapshot.is_live and not snapshot.state.stopping


def _allows(decision: Callable[[], object]) -> bool:
    with suppress(DittoError):
        decision()
        return True
    return False
