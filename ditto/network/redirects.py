"""Sends an HTTP request, following redirects only to hosts that are allowed."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urljoin

from ditto.data import encode_exact
from ditto.effects.actions import HttpRequest
from ditto.effects.results import HttpResult
from ditto.errors import Code, Failure
from ditto.formats.declared_encodings import decode_reply
from ditto.network.client import ConnectionFailed, HttpClient, Origin, origin_of
from ditto.workflow.hosts import is_listed, with_brackets

_MAX_REDIRECTS = 10
_READ_TIMEOUT = 600.0
# Any other header may be a credential, so only these follow a redirect to another origin.
_CROSS_ORIGIN_HEADERS = ("accept", "accept-language", "content-type", "user-agent")


async def send(http: HttpClient, request: HttpRequest, allowed: Sequence[str]) -> HttpResult:
    try:
        authors_origin = origin_of(request.url) if request.host_is_fixed else None
        for _ in range(_MAX_REDIRECTS + 1):
            origin = origin_of(request.url)
            if not authors_origin or not authors_origin.is_same_site(origin):
                _check_allowed(origin, allowed)
            body = None if request.body is None else encode_exact(request.body)
            async with http.request(
                request.method, request.url, headers=request.headers, body=body, timeout=_READ_TIMEOUT
            ) as response:
                if response.status not in (301, 302, 303, 307, 308) or "location" not in response.headers:
                    headers = {name: value for name, value in response.headers.items() if name != "set-cookie"}
                    text = decode_reply(await response.content(), headers.get("content-type", ""))
                    return {"http_status": response.status, "headers": headers, "text": text}
                request = _redirected(request, response.status, urljoin(request.url, response.headers["location"]))
    except (ConnectionFailed, ValueError) as error:
        raise Failure(Code.TASK_EXECUTION_FAILED, str(error)) from None
    raise Failure(Code.TASK_EXECUTION_FAILED, f"more than {_MAX_REDIRECTS} redirects")


def _redirected(request: HttpRequest, status: int, url: str) -> HttpRequest:
    if status in (301, 302) and request.method not in ("GET", "HEAD"):
        # Browsers follow with an empty GET, whose success would be mistaken for this request's.
        raise Failure(
            Code.TASK_EXECUTION_FAILED, f"HTTP {status}: the server has moved this to {url}; use that address"
        )
    if not origin_of(request.url).is_same_site(origin_of(url)):
        headers = {name: value for name, value in request.headers.items() if name.lower() in _CROSS_ORIGIN_HEADERS}
        request = replace(request, headers=headers)
    return replace(request, url=url, method="GET", body=None) if status == 303 else replace(request, url=url)


def _check_allowed(origin: Origin, allowed: Sequence[str]) -> None:
    if not is_listed(origin.host, origin.port, allowed):
        address = f"{with_brackets(origin.host)}:{origin.port}"
        message = f"{address} is not allowed; to allow it, add it to `network.allow` in ditto.yaml"
        raise Failure(Code.HOST_NOT_ALLOWED, message, final=True)
