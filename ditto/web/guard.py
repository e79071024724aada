"""Keeps out other users of this machine, and other sites that are open in the browser."""

import re
from hmac import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ditto.frozen import frozen
from ditto.web.export import POLICY

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, since a tunnel may change it
_HEADERS = {
    "content-security-policy": (
        f"{POLICY}; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


@frozen
class Guard:
    """Requires the token at the start of every path. A cookie would leak to every port of a host."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        answer = PlainTextResponse(refusal, 403) if refusal else self.app
        return await answer(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return "This page answers only to 127.0.0.1 and localhost."
        if headers.get("origin") not in (None, f"http://{host}"):
            return "This page answers no other site."
        if not compare_digest(scope["raw_path"][1:].partition(b"/")[0], self.token.encode()):
            return "Open the whole address that `ditto ui` printed; its token changes at each start."
        return None
