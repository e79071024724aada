"""A run's page as one file: the same scripts, with the API's responses embedded."""

import json
import re
import secrets
import sys
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias, TypedDict

from ditto.errors import DittoError
from ditto.state.envelope import Event
from ditto.state.item_moves import own_events
from ditto.state.task import TaskState
from ditto.web import overview, rows, table
from ditto.web.evals import EvalView, evaluation
from ditto.web.task import TaskPanel, task_panel
from ditto.web.timeline import Timeline, timeline
from ditto.web.watch import RunSnapshot, Watcher
from ditto.workflow.project import AnyPath, find_project

View: TypeAlias = list[overview.AgentOverview] | overview.Results | Timeline | list[rows.Row] | EvalView

STATIC = Path(__file__).with_name("static")
VIEWS: dict[str, Callable[[RunSnapshot], View]] = {
    "agents": overview.agents,
    "eval": evaluation,
    "fan_outs": table.fan_out_rows,
    "results": lambda snapshot: overview.results(snapshot, sys.maxsize, whole=True),
    "timeline": timeline,
}
# With trusted types and no policy for them, the browser itself refuses to turn a string into markup.
POLICY = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"

_ARTIFACT_BYTES = 16 * 1024 * 1024


class _ExportedTask(TaskPanel):
    is_work: bool  # whether tallies count it; an exported page has no server to pick those out


class _Responses(TypedDict):
    run: overview.RunOverview
    views: dict[str, View]
    tasks: list[_ExportedTask]
    tables: list[tuple[str, table.Table]]  # by the fan-out's address
    artifacts: list[tuple[str, str]]  # name, and content as a data URL


def export(run: str, target: str, *, config: AnyPath | None = None, state: AnyPath | None = None) -> None:
    with Watcher(find_project(config, state)).snapshot(run) as snapshot:
        page = _page(_responses(snapshot))
    try:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        Path(target).write_text(page, encoding="utf-8")
    except OSError as error:
        raise DittoError(f"cannot write {target}: {error.strerror}") from None


def _responses(snapshot: RunSnapshot) -> _Responses:
    events: defaultdict[str, list[Event]] = defaultdict(list)
    for event in snapshot.journal.events(snapshot.state.id):
        events[event.task].append(event)
    tasks = (task for task in snapshot.state.root.walk() if task.parent)
    return {
        "run": overview.summary(snapshot) | {"actions": [], "live": False},
        "views": {name: view(snapshot) for name, view in VIEWS.items()},
        "tasks": [_exported(snapshot, task, own_events(task, events.__getitem__)) for task in tasks],
        "tables": [
            (task.address, table.table(snapshot, task, table.Query(limit=len(task.items)), whole=True))
            for task in table.fan_outs(snapshot.state)
        ],
        "artifacts": _artifacts(snapshot),
    }


def _exported(snapshot: RunSnapshot, task: TaskState, events: list[Event]) -> _ExportedTask:
    """Leaves out `item` and `output`, since the page reads the same from `input` and `answer`."""
    panel = task_panel(snapshot, task, events, whole=True)
    return {**panel, "item": None, "output": None, "actions": [], "is_work": task.is_counted}


def _artifacts(snapshot: RunSnapshot) -> list[tuple[str, str]]:
    """The artifacts that fit within the size limit, each with its content as a data URL."""
    kept, room = [], _ARTIFACT_BYTES
    for name, owners in snapshot.state.files.artifacts.items():
        if owners and (path := snapshot.artifact_path(name)) and path.stat().st_size <= room:
            content = path.read_bytes()
            room -= len(content)
            kept.append((name, _data_url("application/octet-stream", content)))
    return kept


def _page(responses: _Responses) -> str:
    """index.html, with its stylesheets, its scripts and the responses inlined."""
    nonce = secrets.token_urlsafe(16)
    # A module at a data: address can import another only by a bare name.
    modules = {
        f"ditto/{path.name}": _data_url("text/javascript", path.read_bytes().replace(b'from "./', b'from "ditto/'))
        for path in sorted(STATIC.glob("*.js"))
    }
    policy = f"{POLICY}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'"
    scripts = (
        f'<script type="application/json" id="export">{_inert(responses)}</script>\n'
        f'<script type="importmap" nonce="{nonce}">{_inert({"imports": modules})}</script>\n'
        f'<script type="module" nonce="{nonce}">import "ditto/main.js";</script>'
    )
    page = re.sub(
        r'<link rel="stylesheet" href="(.+?)">',
        lambda link: f'<style nonce="{nonce}">{(STATIC / link[1]).read_text("utf-8")}</style>',
        (STATIC / "index.html").read_text("utf-8"),
    )
    page = page.replace("<title>", f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<title>', 1)
    return page.replace('<script type="module" src="main.js"></script>', scripts)


def _inert(value: object) -> str:
    """JSON that cannot close the <script> element around it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
