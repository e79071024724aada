"""The JSON API, and the page that reads it."""

import json
from collections.abc import AsyncIterator, Callable
from pathlib import PurePath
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

from ditto.data import Json
from ditto.errors import DittoError, JournalError
from ditto.journal.store import Journal
from ditto.statuses import Status
from ditto.views.detail import run_as_json
from ditto.web import artifacts, overview, rows, steering
from ditto.web.export import STATIC, VIEWS
from ditto.web.guard import Guard
from ditto.web.steering import BadRequest
from ditto.web.task import task
from ditto.web.watch import Missing, Scene, Watcher
from ditto.words import suggest
from ditto.workflow.project import Project

_POLL = 0.08  # seconds between looks at the journal
_REST = 0.35  # after news, so that a busy run is not redrawn at every event
_LONGEST_PAGE = 2000
_STATUS_OF: dict[type, int] = {BadRequest: 400, Missing: 404, JournalError: 500}  # any other refusal is a 409


def application(project: Project, token: str) -> ASGIApp:
    api = _Api(Watcher(project))
    routes = [
        Route("/api/runs", lambda request: _json(api.runs())),
        Route("/api/events", api.runs_events),
        Route("/api/runs/{run}", api.reading(lambda scene, request: overview.summary(scene))),
        Route("/api/runs/{run}/events", api.run_events),
        Route("/api/runs/{run}/tasks", api.reading(_tasks)),
        Route("/api/runs/{run}/task", api.reading(_task)),
        Route("/api/runs/{run}/artifact", api.artifact),
        Route("/api/runs/{run}/{view}", api.reading(_view)),
        Route("/api/runs/{run}/{action}", api.steer, methods=["POST"]),
        Mount("/", StaticFiles(directory=STATIC, html=True)),
    ]
    return Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers={DittoError: _error}), token)


class _Api:
    """Starlette gives each endpoint that is not async a thread."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def runs(self) -> Json:
        with Journal(self._watcher.project.state) as journal:
            return [run_as_json(run) for run in journal.runs()]

    def reading(self, view: Callable[[Scene, Request], Json]) -> Callable[[Request], Response]:
        def endpoint(request: Request) -> Response:
            with self._watcher.scene(request.path_params["run"]) as scene:
                return _json(view(scene, request))

        return endpoint

    def runs_events(self, request: Request) -> Response:
        return EventSourceResponse(_changes(lambda last: self.runs(), poll=_REST))

    def run_events(self, request: Request) -> Response:
        def summary(last: Json) -> Json:
            with self._watcher.scene(request.path_params["run"]) as scene:
                return last if last and last.get("revision") == scene.revision else overview.summary(scene)

        return EventSourceResponse(_changes(summary, poll=_POLL))

    def artifact(self, request: Request) -> Response:
        name = request.query_params.get("name", "")
        with self._watcher.scene(request.path_params["run"]) as scene:
            if not (path := artifacts.locate(scene.folder, name)):
                raise Missing(f"run {scene.state.id} has no artifact {name!r}")
        headers = {
            "content-disposition": f"attachment; filename*=utf-8''{quote(PurePath(name).name)}",
            "content-security-policy": "default-src 'none'; sandbox",
        }
        return FileResponse(path, headers=headers, media_type="application/octet-stream")

    async def steer(self, request: Request) -> Response:
        def carry_out(body: bytes) -> Response:
            with self._watcher.scene(request.path_params["run"]) as scene:
                run_id = scene.state.id
            steering.steer(self._watcher.project, run_id, request.path_params["action"], body)
            return Response(status_code=204)

        return await trio.to_thread.run_sync(carry_out, await request.body(), abandon_on_cancel=True)


async def _changes(read: Callable[[Json], Json], poll: float) -> AsyncIterator[Json]:
    """Each message is whole, and the first comes at once, so a client that reconnects has missed nothing."""
    last = None
    while True:
        try:
            news = await run_in_threadpool(read, last)
        except DittoError as error:
            news = {"error": str(error)}
        if news == last:
            await trio.sleep(poll)
        else:
            yield {"data": json.dumps(last := news), "retry": 500}
            await trio.sleep(_REST)


def _view(scene: Scene, request: Request) -> Json:
    if (name := request.path_params["view"]) not in VIEWS:
        raise Missing(f"there is no view '{name}'{suggest(name, VIEWS)}")
    return VIEWS[name](scene)


def _task(scene: Scene, request: Request) -> Json:
    record = scene.find(request.query_params.get("address", ""))
    return task(scene, record, scene.journal.task_events(scene.state.id, record.address))


def _tasks(scene: Scene, request: Request) -> Json:
    query = request.query_params
    statuses = set(filter(None, query.get("status", "").split(",")))
    for unknown in statuses - set(Status):
        raise BadRequest(f"unknown status '{unknown}'{suggest(unknown, tuple(Status))}")
    if "parent" in query:
        records = (scene.find(query["parent"]) if query["parent"] else scene.state.root).children
    else:
        records = rows.work(scene)
    limit = min(_number(request, "limit", 100), _LONGEST_PAGE)
    return rows.page(scene, records, statuses, _number(request, "offset", 0), limit)


def _number(request: Request, name: str, default: int) -> int:
    text = request.query_params.get(name, str(default))
    if not text.isdecimal() or len(text) > 9:
        raise BadRequest(f"`{name}` must be a whole number below a billion, not {text!r}")
    return int(text)


def _json(value: Json, status: int = 200) -> Response:
    """In ASCII, since a command's output need not be valid Unicode."""
    return Response(json.dumps(value), status, media_type="application/json")


def _error(request: Request, error: Exception) -> Response:
    return _json({"error": str(error)}, _STATUS_OF.get(type(error), 409))
