"""A run's page as one file: the same scripts, with the API's answers beside them."""

import json
import re
import secrets
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from ditto.data import Json
from ditto.errors import DittoError
from ditto.state.events import Event
from ditto.web import artifacts, overview
from ditto.web.task import task
from ditto.web.timeline import timeline
from ditto.web.watch import Scene, Watcher
from ditto.workflow.project import AnyPath, find_project

STATIC = Path(__file__).with_name("static")
VIEWS: dict[str, Callable[[Scene], Json]] = {
    "agents": overview.agents,
    "results": overview.results,
    "timeline": timeline,
}
# With trusted types and no policy for them, the browser itself refuses to turn a string into markup.
POLICY = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"

_ARTIFACT_BYTES = 16 * 1024 * 1024


def export(run: str, target: str, *, config: AnyPath | None = None, state: AnyPath | None = None) -> None:
    with Watcher(find_project(config, state)).scene(run) as scene:
        page = _page(_answers(scene))
    try:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        Path(target).write_text(page, encoding="utf-8")
    except OSError as error:
        raise DittoError(f"cannot write {target}: {error.strerror}") from None


def _answers(scene: Scene) -> Json:
    events: defaultdict[str, list[Event]] = defaultdict(list)
    for event in scene.journal.events(scene.state.id):
        events[event.task].append(event)
    return {
        "run": overview.summary(scene) | {"actions": [], "live": False},
        "views": {name: view(scene) for name, view in VIEWS.items()},
        "tasks": [
            task(scene, record, events[record.address]) | {"actions": [], "is_work": record.is_counted}
            for record in scene.state.tasks.values()
            if record.parent
        ],
        "artifacts": _artifacts(scene),
    }


def _artifacts(scene: Scene) -> list[tuple[str, str]]:
    """As many as there is room for."""
    kept, room = [], _ARTIFACT_BYTES
    for name, owners in scene.state.files.artifacts.items():
        if owners and (path := artifacts.locate(scene.folder, name)) and path.stat().st_size <= room:
            room -= len(content := path.read_bytes())
            kept.append((name, _data_url("application/octet-stream", content)))
    return kept


def _page(answers: Json) -> str:
    """Takes index.html, and puts in it the files that it names."""
    nonce = secrets.token_urlsafe(16)
    # A module at a data: address can import another only by a bare name.
    modules = {
        f"ditto/{path.name}": _data_url("text/javascript", path.read_bytes().replace(b'from "./', b'from "ditto/'))
        for path in sorted(STATIC.glob("*.js"))
    }
    policy = f"{POLICY}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'"
    scripts = (
        f'<script type="application/json" id="export">{_inert(answers)}</script>\n'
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


def _inert(value: Json) -> str:
    """JSON that cannot end the element that holds it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
