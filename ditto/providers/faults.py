"""Tells from a provider's error whether to try again."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress

from ditto.core.data import Json, as_text
from ditto.core.words import shorten
from ditto.providers.wire import CallFailed

_OUT_OF_MONEY = re.compile(
    r"insufficient_quota|billing_not_active|credit_balance|spend_limit|quota_exceeded|PerDay|limit: 0\b"
)
_BAD_REQUEST = re.compile(r"invalid_request|context_(size|length)|not_found|INVALID_ARGUMENT")


def of_response(status: int, headers: Mapping[str, str], text: str) -> CallFailed:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = text
    fault = _classify(status, body, _retry_after(headers))
    if headers.get("x-should-retry") == "false":
        fault.transient = False
    return fault


def of_stream(error: Json) -> CallFailed:
    """An error that arrived inside a 200 response."""
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and 400 <= code < 600:
        return _classify(code, error, None)
    text = as_text(error)
    return _classify(
        429 if "rate_limit" in text else 400 if _BAD_REQUEST.search(text) else 500, error, None, label="error"
    )


def of_whole_reply(text: str) -> CallFailed:
    """A 200 response that is no stream."""
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        return of_stream(json.loads(text)["error"])
    return CallFailed(f"expected a stream of events; check `base_url`. The server sent: {shorten(text)}")


def _classify(status: int, body: Json, retry_after: float | None, label: str = "") -> CallFailed:
    broke = bool(_OUT_OF_MONEY.search(as_text(body))) or (status == 402 and retry_after is None)
    hopeless = broke or status in (401, 403)
    return CallFailed(
        f"{label or f'HTTP {status}'}: {shorten(' '.join(_message_in(body).split()), 500)}".rstrip(": "),
        transient=not hopeless and (status in (402, 408, 409, 429) or status >= 500),
        hopeless=hopeless,
        throttled=status in (429, 529) and not hopeless,
        retry_after=retry_after,
    )


def _message_in(body: Json) -> str:
    if isinstance(body, list) and body:
        return _message_in(body[0])
    if isinstance(body, dict):
        for key in ("error", "message", "detail"):
            if body.get(key):
                return _message_in(body[key])
    return as_text(body)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            if math.isfinite(amount := float(headers.get(name, ""))):
                return max(0, amount * unit)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
