"""HTTP requests, for a task or a tool."""

import json
from urllib.parse import urlencode

from ditto.effects.actions import HttpRequest
from ditto.effects.results import HttpResult
from ditto.state.shapes import Rendered
from ditto.templates.rendering import Renderer
from ditto.workflow.actions import RequestTemplate


class RenderedRequest(Rendered):
    method: str
    url: str
    headers: dict[str, str]
    body: str | None


def render_request(template: RequestTemplate, renderer: Renderer) -> RenderedRequest:
    request = template.request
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


def request_of(template: RequestTemplate, rendered: RenderedRequest) -> HttpRequest:
    return HttpRequest(
        rendered["method"], rendered["url"], rendered["headers"], rendered["body"], template.host_is_fixed
    )


def is_accepted(reply: HttpResult, statuses: tuple[int, ...]) -> bool:
    return reply["http_status"] in (statuses or range(200, 300))
