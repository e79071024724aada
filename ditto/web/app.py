"""The JSON API, and the page that reads it."""

import json
from collections.abc import AsyncIterator, Callable
from pathlib import PurePath
from typing import NotRequired, TypedDict, TypeVar
from urllib.parse import quote

import trio
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ditto.errors import DittoError, JournalError
from ditto.journal.store import Journal
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views.detail import RunSummaryJson, run_as_json
from ditto.views.file_effect import FileEffect
from ditto.views.shown_status import Decided
from ditto.web import overview, rows, steering, table
from ditto.web.export import STATIC, VIEWS, View
from ditto.web.forms import FieldError
from ditto.web.guard import Guard
from ditto.web.steering import BadRequest
from ditto.web.task import TaskPanel, live_output, task_panel
from ditto.web.watch import Missing, RunSnapshot, Watcher
from ditto.words import suggest
from ditto.workflow.project import Project

T = TypeVar("T")

_POLL = 0.08  # seconds between looks at the journal
_REST = 0.35  # seconds to wait after sending a change, so that a busy run is not redrawn at every event
_LONGEST_PAGE = 2000
_STATUS_OF: dict[type, int] = {BadRequest: 400, Missing: 404, JournalError: 500}  # any other refusal is a 409


class _ErrorJson(TypedDict):
    error: str
    field: NotRequired[str]  # the name of the form's field that is at fault


def application(project: Project, token: str) -> ASGIApp:
    api = _Api(Watcher(project))
    routes = [
        Route("/api/runs", lambda request: _json(api.runs())),
        Route("/api/events", api.runs_events),
        Route("/api/runs/{run}", api.reading(lambda snapshot, request: overview.summary(snapshot))),
        Route("/api/runs/{run}/events", api.run_events),
        Route("/api/runs/{run}/tasks", api.reading(_tasks)),
        Route("/api/runs/{run}/task", api.reading(_task)),
        Route("/api/runs/{run}/items", api.reading(_items)),
        Route("/api/runs/{run}/results", api.reading(_results)),
        Route("/api/runs/{run}/artifact", api.artifact),
        Route("/api/runs/{run}/{view}", api.reading(_view)),
        Route("/api/runs/{run}/{action}", api.steer, methods=["POST"]),
        Mount("/", StaticFiles(directory=STATIC, html=True)),
    ]
    return Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers={DittoError: _error}), token)


class _Api:
    """The endpoints. Starlette runs those that are not async in a thread, so they may block."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def runs(self) -> list[RunSummaryJson]:
        with Journal(self._watcher.project.state) as journal:
            return [run_as_json(run) for run in journal.runs()]

    def reading(self, view: Callable[[RunSnapshot, Request], object]) -> Callable[[Request], Response]:
        def endpoint(request: Request) -> Response:
            with self._watcher.snapshot(request.path_params["run"]) as snapshot:
                return _json(view(snapshot, request))

        return endpoint

    def runs_events(self, request: Request) -> Response:
        return EventSourceResponse(_changes(lambda last: self.runs(), poll=_REST))

    def run_events(self, request: Request) -> Response:
        def summary(last: overview.RunOverview | None) -> overview.RunOverview:
            with self._watcher.snapshot(request.path_params["run"]) as snapshot:
                return last if last and last["revision"] == snapshot.revision else overview.summary(snapshot)

        return EventSourceResponse(_changes(summary, poll=_POLL))

    def artifact(self, request: Request) -> Response:
        name = request.query_params.get("name", "")
        with self._watcher.snapshot(request.path_params["run"]) as snapshot:
            if not (path := snapshot.artifact_path(name)):
                raise Missing(f"run {snapshot.state.id} has no artifact {name!r}")
        headers = {
            "content-disposition": f"attachment; filename*=utf-8''{quote(PurePath(name).name)}",
            "content-security-policy": "default-src 'none'; sandbox",
        }
        return FileResponse(path, headers=headers, media_type="application/octet-stream")

    async def steer(self, request: Request) -> Response:
        def carry_out(body: bytes) -> Response:
            with self._watcher.snapshot(request.path_params["run"]) as snapshot:
                run_id = snapshot.state.id
            steering.steer(self._watcher, run_id, request.path_params["action"], body)
            self._watcher.await_decisions(run_id)
            return Response(status_code=204)

        return await trio.to_thread.run_sync(carry_out, await request.body(), abandon_on_cancel=True)


async def _changes(read: Callable[[T | None], T], poll: float) -> AsyncIterator[dict[str, str | int]]:
    """Sends the value of `read` whenever it changes. `read` is given its previous value, if it had one.

    Each message is complete, and the first is sent at once, so a client that reconnects has missed nothing.
    """
    value: T | None = None
    sent: T | _ErrorJson | None = None
    while True:
        message: T | _ErrorJson
        try:
            message = value = await run_in_threadpool(read, value)
        except DittoError as error:
            message, value = _ErrorJson(error=str(error)), None
        if message == sent:
            await trio.sleep(poll)
        else:
            sent = message
            yield {"data": json.dumps(message), "retry": 500}
            await trio.sleep(_REST)


def _view(snapshot: RunSnapshot, request: Request) -> View:
    if (name := request.path_params["view"]) not in VIEWS:
        raise Missing(f"there is no view '{name}'{suggest(name, VIEWS)}")
    return VIEWS[name](snapshot)


def _task(snapshot: RunSnapshot, request: Request) -> TaskPanel:
    task = snapshot.find(request.query_params.get("address", ""))
    events = snapshot.journal.history_of(snapshot.state.id, task)
    panel = task_panel(snapshot, task, events, whole="whole" in request.query_params)
    return {**panel, "live": live_output(snapshot, task)}


def _results(snapshot: RunSnapshot, request: Request) -> overview.Results:
    limit = _number(request, "limit", overview.MOST_LISTED)
    return overview.results(snapshot, limit, whole="whole" in request.query_params)


def _items(snapshot: RunSnapshot, request: Request) -> table.Table:
    return table.table(snapshot, *_table_query(snapshot, request))


def _table_query(snapshot: RunSnapshot, request: Request) -> tuple[TaskState, table.Query]:
    query = request.query_params
    if not (fan_out := snapshot.find(query.get("of", ""))).has_items:
        raise BadRequest(f"{fan_out.address} is not a fan-out")
    filters = {name.removeprefix("where."): text for name, text in query.items() if name.startswith("where.")}
    wanted = table.Query(query.get("q", ""), _statuses(request), filters, query.get("sort", ""), *_window(request))
    return fan_out, wanted


def _tasks(snapshot: RunSnapshot, request: Request) -> rows.RowPage:
    query = request.query_params
    if "parent" in query:
        tasks = (snapshot.find(query["parent"]) if query["parent"] else snapshot.state.root).children
    elif query.get("identity"):
        tasks = rows.with_identity(snapshot, query["identity"])
    elif "of" in query:
        tasks = table.counted_tasks(snapshot, *_table_query(snapshot, request))
    elif query.get("q"):
        tasks = table.searched_tasks(snapshot, query["q"])
    else:
        tasks = rows.counted_tasks(snapshot)
    if (effect := query.get("effect", "")) not in ("", *FileEffect):
        raise BadRequest(f"unknown effect '{effect}'{suggest(effect, list(FileEffect))}")
    return rows.page(snapshot, tasks, _statuses(request), effect, *_window(request))


def _statuses(request: Request) -> set[str]:
    statuses = set(filter(None, request.query_params.get("status", "").split(",")))
    if unknown := next(iter(statuses - {*Status, *Decided}), None):
        raise BadRequest(f"unknown status '{unknown}'{suggest(unknown, (*Status, *Decided))}")
    return statuses


def _window(request: Request) -> tuple[int, int]:
    """The offset and the length of a page."""
    return _number(request, "offset", 0), min(_number(request, "limit", 100), _LONGEST_PAGE)


def _number(request: Request, name: str, default: int) -> int:
    text = request.query_params.get(name, str(default))
    if not text.isdecimal() or len(text) > 9:
        raise BadRequest(f"`{name}` must be a whole number below a billion, not {text!r}")
    return int(text)


def _json(value: object, status: int = 200) -> Response:
    """The body is ASCII, since a command's output need not be valid Unicode."""
    return Response(json.dumps(value), status, media_type="application/json")


def _error(request: Request, error: Exception) -> Response:
    body = _ErrorJson(error=str(error))
    if isinstance(error, FieldError):
        body["field"] = error.field
    return _json(body, _STATUS_OF.get(type(error), 409))
