"""Traces a run when the standard OTEL_* variables ask. Nothing that goes wrong here fails the run."""

import os
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from ditto.api.store import Store
from ditto.words import needs_extra


def traced(store: Store, notify: Callable[[str], None]) -> AbstractAsyncContextManager[None]:
    if not _is_asked_for():
        return nullcontext()
    try:
        if (protocol := _otlp_setting("PROTOCOL")) not in ("", "http/protobuf"):
            raise ValueError(f"ditto sends OTLP only as http/protobuf, not {protocol}")
        from ditto.api.otlp import Export

        return Export().tracing(store, notify)
    except ImportError:
        notify(f"No traces are sent: {needs_extra('tracing', 'otel')}")
    except (ValueError, OSError, RuntimeError) as error:
        notify(f"No traces are sent: {error}")
    return nullcontext()


def _is_asked_for() -> bool:
    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return False
    if exporters := os.environ.get("OTEL_TRACES_EXPORTER", "").strip().lower():
        return "otlp" in map(str.strip, exporters.split(","))
    return bool(_otlp_setting("ENDPOINT"))


def _otlp_setting(name: str) -> str:
    value = os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")
    return value.strip()
