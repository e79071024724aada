"""Classifies a provider's errors: whether to retry, and what else will fail in the same way."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress

from ditto.data import Json, as_text
from ditto.effects.refusals import TOO_LONG
from ditto.providers.wire import ProviderError
from ditto.words import shorten

# Patterns are compiled when first used, which in most runs is never.
_OUT_OF_MONEY = r"insufficient_quota|billing_not_active|credit_balance|spend_limit"
_NO_CREDIT = r"(?i)credits are depleted|credit balance is too low|used all available credits|insufficient balance"
_OUT_OF_QUOTA = r"PerDay|limit: 0\b"  # Google's quotas, which are per model
_SHORT_QUOTA = r"(?i)per[ _-]?(second|min|hour)"
_BAD_ACCOUNT = r"(?i)API key (not valid|expired)|(incorrect|invalid) API key|specified .*usage limits"
_EXPIRED_TOKEN = r"(?i)token .{0,40}expired|ExpiredToken"
_NO_SUCH_MODEL = r"model_not_found|invalid_model|DeploymentNotFound"
_NO_ROUTE_FOR_REQUEST = r"No endpoints found (that|matching)"  # OpenRouter, if no host takes a parameter
_OVERFLOW = (
    r"(?i)context[ _](length|size|window)|(prompt|input|messages) (is )?too long|input token count.* exceeds|"
    r"too large for model|maximum prompt length|reduce the length of the messages"
)
_TOO_LARGE_FOR_LIMIT = r"(?i)Request too large"
_BOTCHED_OUTPUT = r"tool_use_failed|output_parse_failed"  # Groq blames the request for the model's slip
_ABOUT_SCHEMA = r"(?i)schema|response_format|(text|output_config)\.format|output format|grammar"
_RETRY_DELAY = r'"retryDelay": "(\d+(?:\.\d+)?)s"'  # Google sends no header
_STATUS_OF_ERROR = {
    429: rf"rate_limit|{_OUT_OF_MONEY}",
    529: r"overloaded",
    401: r"authentication_error|invalid_api_key",
    400: r"invalid_(request|prompt|image)|context_(size|length)|not_found|policy|INVALID_ARGUMENT",
}


def of_response(status: int, headers: Mapping[str, str], text: str) -> ProviderError:
    if 300 <= status < 400:
        target = shorten(headers.get("location", "elsewhere"))
        return ProviderError(f"HTTP {status}: a redirect to {target} was not followed; check `base_url`")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = "there is no such address; check `base_url`, which usually ends in /v1" if status == 404 else text
    if status == 403 and re.search(_EXPIRED_TOKEN, text):  # as AWS puts it
        fault, status = ProviderError(_classify(status, body, None).message, permanent="provider"), 401
    else:
        fault = _classify(status, body, _retry_after(headers))
    fault.status = status
    if headers.get("x-should-retry") == "false":
        fault.transient = False
    return fault


def of_stream(error: Json) -> ProviderError:
    """An error that arrived inside a 200 response."""
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and 400 <= code < 600:
        return _classify(code, error, None)
    text = as_text(error)
    status = next((status for status, pattern in _STATUS_OF_ERROR.items() if re.search(pattern, text)), 500)
    return _classify(status, error, None, label="error")


def _classify(status: int, body: Json, retry_after: float | None, label: str = "") -> ProviderError:
    text = as_text(body)
    explanation = shorten(" ".join(_message_in(body).split()), 500)
    message = f"{label or f'HTTP {status}'}: {explanation}".rstrip(": ")
    if retry_after is None and (delay := re.search(_RETRY_DELAY, text)):
        retry_after = float(delay[1])
    if re.search(_BOTCHED_OUTPUT, text):
        return ProviderError(message, transient=True)
    if (
        status == 401
        or (status == 402 and retry_after is None)
        or (status == 429 and re.search(_OUT_OF_MONEY, text))
        or (status == 400 and re.search(_BAD_ACCOUNT, explanation))
        or (status in (400, 403, 429) and re.search(_NO_CREDIT, explanation))
    ):
        return ProviderError(message, permanent="provider")
    if status == 403:  # OpenRouter also sends 403 for a single prompt that its moderation flags
        return ProviderError(message, permanent="call" if "flagged" in text else "model")
    if _is_about_the_model(status, text, explanation):
        return ProviderError(message, permanent="model")
    if status == 429 and re.search(_TOO_LARGE_FOR_LIMIT, explanation):
        advice = "one call is more than the account's rate limit allows; send less, or lower `max_tokens`"
        return ProviderError(f"{advice} ({message})", permanent="call")
    if status == 413 or (status in (400, 422) and re.search(_OVERFLOW, explanation)):
        advice = f"{TOO_LONG}; send less, or use a larger model"
        return ProviderError(f"{advice} ({message})", permanent="call")
    return ProviderError(
        message,
        transient=status in (402, 408, 409, 429) or status >= 500,
        throttled=status in (429, 529),
        retry_after=retry_after,
        blames_schema=status in (400, 422, 500) and bool(re.search(_ABOUT_SCHEMA, explanation)),
    )


def _is_about_the_model(status: int, text: str, explanation: str) -> bool:
    """Whether the model does not exist, or has a quota that will not return soon."""
    if status == 429:
        return bool(re.search(_OUT_OF_QUOTA, text) or ("quota_exceeded" in text and not re.search(_SHORT_QUOTA, text)))
    if status == 404 and "model" in explanation.lower():
        return not re.search(_NO_ROUTE_FOR_REQUEST, explanation)
    return status in (400, 404) and bool(re.search(_NO_SUCH_MODEL, text))


def _message_in(body: Json) -> str:
    if isinstance(body, list) and body:
        return _message_in(body[0])
    if isinstance(body, dict):
        metadata = body.get("metadata")
        if isinstance(metadata, dict) and (raw := metadata.get("raw")):  # OpenRouter passes on its upstream's error
            with suppress(ValueError, TypeError, RecursionError):
                raw = json.loads(raw)
            return f"{as_text(body.get('message', ''))}: {_message_in(raw)}"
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
