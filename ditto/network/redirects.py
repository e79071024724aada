"""Sends an HTTP request, following redirects only to hosts that are allowed."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from urllib.parse import urljoin

from ditto.data import Json
from ditto.effects.actions import HttpRequest
from ditto.errors import Code, Failure
from ditto.files.disk import encode
from ditto.network.client import ConnectionFailed, HttpClient, Origin, origin_of

_MOST_REDIRECTS = 10
_SILENCE = 600.0
# Any other header may be a credential, so only these follow a redirect to another origin.
_HARMLESS = ("accept", "accept-language", "content-type", "user-agent")


async def send(http: HttpClient, request: HttpRequest, allowed: Sequence[str]) -> Json:
    try:
        chosen = origin_of(request.url) if request.host_is_fixed else None
        for _ in range(_MOST_REDIRECTS + 1):
            origin = origin_of(request.url)
            if not chosen or not chosen.is_same_site(origin):
                _check_allowed(origin, allowed)
            body = None if request.body is None else encode(request.body)
            async with http.request(
                request.method, request.url, headers=request.headers, body=body, timeout=_SILENCE
            ) as response:
                if response.status not in (301, 302, 303, 307, 308) or "location" not in response.headers:
                    headers = {name: value for name, value in response.headers.items() if name != "set-cookie"}
                    return {"http_status": response.status, "headers": headers, "text": await response.text()}
                request = _redirected(request, response.status, urljoin(request.url, response.headers["location"]))
    except (ConnectionFailed, ValueError) as error:
        raise Failure(Code.TASK_EXECUTION_FAILED, str(error)) from None
    raise Failure(Code.TASK_EXECUTION_FAILED, f"more than {_MOST_REDIRECTS} redirects")


def _redirected(request: HttpRequest, status: int, url: str) -> HttpRequest:
    if status in (301, 302) and request.method not in ("GET", "HEAD"):
        # Browsers would go on with an empty GET, whose success would pass for this request's.
        raise Failure(
            Code.TASK_EXECUTION_FAILED, f"HTTP {status}: the server has moved this to {url}; use that address"
        )
    if not origin_of(request.url).is_same_site(origin_of(url)):
        request = replace(request, headers={k: v for k, v in request.headers.items() if k.lower() in _HARMLESS})
    return replace(request, url=url, method="GET", body=None) if status == 303 else replace(request, url=url)


def _check_allowed(origin: Origin, allowed: Sequence[str]) -> None:
    host = f"[{origin.host}]" if ":" in origin.host else origin.host
    patterns = [pattern.lower().replace("[", "[[]") for pattern in allowed]
    if not any(fnmatchcase(name, pattern) for name in (host, f"{host}:{origin.port}") for pattern in patterns):
        message = f"{host}:{origin.port} is not allowed; to allow it, add it to `network.allow` in ditto.yaml"
        raise Failure(Code.HOST_NOT_ALLOWED, message, final=True)
