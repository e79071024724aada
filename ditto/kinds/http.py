"""`http`: one request."""

import json
import re
from urllib.parse import urlencode, urlsplit

from ditto.data import Json
from ditto.effects.actions import HttpRequest
from ditto.errors import Code, Failure
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming, parsed
from ditto.templates.rendering import Renderer
from ditto.words import shorten
from ditto.workflow.definitions import Http


def render(kind: Http, attempt: Attempt) -> dict[str, Json]:
    return rendered_by(kind, attempt.renderer())


def rendered_by(kind: Http, renderer: Renderer) -> dict[str, Json]:
    request = kind.request
    headers = {name.lower(): value for name, value in renderer.texts(request.get("headers", {})).items()}
    body = renderer.text(request["body"]) if "body" in request else None
    if "json" in request:
        body = json.dumps(renderer.data(request["json"]))
        headers.setdefault("content-type", "application/json")
    url = renderer.url(request["url"]).strip()
    if query := urlencode(renderer.texts(request.get("query", {})), errors="surrogateescape"):
        url = url.partition("#")[0]
        url += ("&" if "?" in url else "?") + query
    method = renderer.text(request.get("method", "GET" if body is None else "POST")).upper()
    return {"method": method, "url": url, "headers": headers, "body": body}


def request_of(kind: Http, rendered: dict[str, Json]) -> HttpRequest:
    return HttpRequest(rendered["method"], rendered["url"], rendered["headers"], rendered["body"], kind.host_is_fixed)


async def perform(kind: Http, rendered: dict[str, Json], attempt: Attempt) -> Result:
    sent = request_of(kind, rendered)
    reply = await attempt.perform(sent)
    status, text = reply["http_status"], reply["text"]
    details = {"http_status": status, "headers": reply["headers"]}
    if status not in (kind.status or range(200, 300)):
        said = shorten(" ".join(text[:2000].split()), 300)
        message = f"HTTP {status} from {urlsplit(sent.url).hostname}: {said}".removesuffix(": ")
        raise Failure(Code.TASK_EXECUTION_FAILED, message, details=details)
    typed = re.match(r"(?i)[^;]*[/+]json\s*(;|$)", reply["headers"].get("content-type", "")) and text.strip()
    output = parsed(text, details) if typed or "schema" in rendered else text
    return Result(await conforming(output, rendered.get("schema")), details)
