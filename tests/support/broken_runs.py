"""Takes a random workflow to its end, breaking it at given points, and keeps the history of what it did."""

import hashlib
import os
import re
import signal
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ditto import DittoError, Team
from ditto.api.store import Store
from support.project import Project
from support.random_workflows import SERVER
from support.servers import Model, Response, Say

SIGNALS = {"kill": signal.SIGKILL, "SIGINT": signal.SIGINT, "SIGTERM": signal.SIGTERM}
ENDED = ("completed", "partial", "failed")
MOST_RUNNERS = 40

# Commands report to the server too, so that one list holds every action in order.
ACT = r"""
echo "$1" >> "$3"
exec 3<> "/dev/tcp/127.0.0.1/PORT"
printf 'POST /%s HTTP/1.0\r\ncontent-length: %d\r\n\r\n%s' "$1" "${#2}" "$2" >&3
read -r _ status _ <&3
while read -r header <&3 && [[ $header != $'\r' ]]; do :; done
read -r reply <&3
[[ $status == 200 ]] && echo "$reply"
"""


@dataclass(frozen=True)
class Break:
    how: str  # "pause", or one of SIGNALS
    at: str  # an "event", once it is on disk; or an "action", while it is in flight
    number: int  # counted over the whole run

    def __str__(self):
        return f"{self.how} at {self.at} {self.number}"


@dataclass(frozen=True)
class Action:
    kind: str  # command, request, model or cleanup; or a person's decision, approved or rejected
    address: str
    text: str = ""


@dataclass
class Leg:
    """One runner's part of a run, and how it left things."""

    arguments: list
    broken_by: Break | None
    code: int
    err: str
    status: str
    tasks: dict  # a TaskInfo by address
    events: list  # of the whole run so far
    actions: list  # likewise

    @property
    def named(self):
        return [after for flag, after in zip(self.arguments, self.arguments[1:], strict=False) if flag == "--from"]

    @property
    def unrecoverable(self):
        """What is blocked until --from names it."""
        blocked = (task for task in self.tasks.values() if task.status == "blocked")
        return [task.id for task in blocked if "`recoverable: false`" in task.reason]

    def was(self, *ways):
        return bool(self.broken_by) and self.broken_by.how in ways

    def __str__(self):
        broken = f", {self.broken_by}" if self.broken_by else ""
        return f"{' '.join(self.arguments)}{broken}: exit {self.code}, {self.status}, after {len(self.actions)} actions"


@dataclass
class Run:
    workflow: object
    folder: Path
    breaks: list = field(default_factory=list)  # those still to come
    legs: list = field(default_factory=list)
    actions: list = field(default_factory=list)

    def __enter__(self):
        self.server = Model()
        self.server.answer = self._answer
        self.project = project = Project(self.folder)
        self.runner = None
        project.write("ditto.yaml", f"model: lab/m\nproviders:\n  lab:\n    base_url: {self.server.url}/v1\n")
        project.write("act.sh", ACT.replace("PORT", str(self.server.port)))
        for name in ("notes.txt", "tally.txt", "out/first.txt"):
            project.write(name, "first\n")
        for name, text in self.workflow.texts().items():
            project.write(name, text.replace(SERVER, self.server.url))
        return self

    def __exit__(self, *_):
        for process in self.project.started:
            process.end()
        self.server.__exit__()

    def finish(self, stays):
        """Resumes until the run ends or is stuck. `stays()` says whether the next runner waits for approvals."""
        leg = self.go("run", "w.yaml", "--run-id", "r", wait=stays())
        while leg.status not in ENDED and len(self.legs) < MOST_RUNNERS:
            flags = [word for address in leg.unrecoverable for word in ("--from", address)]
            if leg.code == 2:
                if "--keep-completed" not in leg.err or "--keep-completed" in leg.arguments:
                    return
                flags.append("--keep-completed")
            self._decide_what_waits()
            leg = self.go("resume", "r", *flags, wait=stays())

    def go(self, *arguments, wait=False):
        arguments = [*arguments, *["--wait"] * wait]
        planned = self.breaks[0] if self.breaks else None
        self.runner = self.project.spawn(*arguments, setup=partial(_attend, self.workflow, planned, wait))
        done = self.runner.wait(30)
        self.runner = None
        assert self.legs or done.code != 2, done.err
        broken_by = None
        if (mark := self.folder / "broken").exists():
            mark.unlink()
            broken_by = self.breaks.pop(0)
        team = _team(self.folder)
        tasks, events = {task.id: task for task in team.get_tasks()}, team.store.events()
        status = team.get_workflow_status()
        self.legs.append(Leg(arguments, broken_by, done.code, done.err, status, tasks, events, self.actions[:]))
        return self.legs[-1]

    def outcome(self):
        result = _team(self.folder).get_workflow_result()
        files = (self.folder / "notes.txt", *(self.folder / "out").iterdir())
        return {
            "status": result.status,
            "output": result.output,
            "failures": sorted((each["task"] or "", each["code"]) for each in result.failures),
            **{f"task {task.id}": (task.status, task.output) for task in self.legs[-1].tasks.values()},
            **{f"file {path.name}": path.read_text() for path in files},
        }

    def _decide_what_waits(self):
        team, leg = _team(self.folder), self.legs[-1]
        holds = {event.task: event for event in leg.events if event.type == "task_held"}
        for task in team.get_tasks_by_status("awaiting_approval"):
            _decide(team, self.workflow, holds[task.id])

    def _answer(self, asked):
        kind = "model" if asked.path.startswith("/v1") else asked.path.strip("/")
        text = _own_prompt(asked) if kind == "model" else asked.body.decode()
        address, verdict, rest = re.search(r"@(\S+) (ok|fail|plan)(.*)", text).groups()
        self.actions.append(Action(kind, address, text))
        planned = self.breaks[0] if self.breaks else None
        if planned and planned.at == "action" and len(self.actions) >= planned.number and self.runner:
            _break(planned, self.runner.pid, self.folder)
        if verdict == "plan":
            names = rest.split()
            steps = [{"id": name, "operation": name, "dependencies": names[:at]} for at, name in enumerate(names)]
            return {"tasks": steps}
        reply = "r" + hashlib.sha256(text.encode()).hexdigest()[:6]
        if kind == "model":
            return Say(reply, finish="stop" if verdict == "ok" else "length")
        return Response(f"{reply}\n", 200 if verdict == "ok" else 400)


def _own_prompt(asked):
    """With a hash of any conversation that it continues, so that the reply depends on that too."""
    earlier = [each["content"] for each in asked.messages[:-1] if each["role"] != "system"]
    return f"{asked.last} {hashlib.sha256(repr(earlier).encode()).hexdigest()[:6]}" if earlier else asked.last


def _team(folder):
    return Team.from_run("r", config=folder / "ditto.yaml")


def _decide(team, workflow, held):
    decide = team.reject_task if workflow.rejects(held.task) else team.validate_task
    decide(held.task, subject=held.data["subject"])


def _break(planned, pid, folder):
    try:
        (folder / "broken").touch(exist_ok=False)
    except FileExistsError:  # once for each runner
        return
    with suppress(DittoError, ProcessLookupError):  # the runner may have just finished
        if planned.how == "pause":
            _team(folder).pause()
        else:
            os.kill(pid, SIGNALS[planned.how])


def _attend(workflow, planned, decides):
    """In the runner's process: listens to its events, to break it and to decide on approvals while it stays."""
    folder, set_up = Path.cwd(), Store.__init__

    def listen(event):
        if planned and planned.at == "event" and event.seq >= planned.number:
            _break(planned, os.getpid(), folder)
        if decides and event.type == "task_held":
            _decide(_team(folder), workflow, event)

    def set_up_with_listener(store, *arguments):
        set_up(store, *arguments)
        store.subscribe(listen)

    Store.__init__ = set_up_with_listener
