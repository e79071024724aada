"""Sends one run's spans to a collector, from another thread."""

import logging
import os
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

import trio
from opentelemetry.context import get_current
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.trace import get_current_span
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from ditto.api.store import Store
from ditto.views.spans import Spans

_SHUTDOWN_TIMEOUT = 1.0  # seconds that an ended run waits for the collector
_QUEUE_SIZE = 100_000  # the SDK's default would drop spans of a fast fan-out

logging.getLogger("opentelemetry").addHandler(logging.NullHandler())  # otherwise each retry is logged to stderr


class _Exporter(OTLPSpanExporter):
    has_failed = False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = super().export(spans)
        self.has_failed |= result is not SpanExportResult.SUCCESS
        return result


class Export:
    def __init__(self) -> None:
        resource = Resource.create({"service.name": "ditto"}).merge(OTELResourceDetector().detect())
        self._exporter = _Exporter()
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        queue = None if "OTEL_BSP_MAX_QUEUE_SIZE" in os.environ else _QUEUE_SIZE
        self._provider.add_span_processor(BatchSpanProcessor(self._exporter, max_queue_size=queue))

    @asynccontextmanager
    async def tracing(self, store: Store, notify: Callable[[str], None]) -> AsyncIterator[None]:
        caller = get_current()
        if not get_current_span().get_span_context().is_valid:
            carrier = {key: os.environ.get(key.upper(), "") for key in ("traceparent", "tracestate")}
            caller = TraceContextTextMapPropagator().extract(carrier)
        unsubscribe = store.subscribe(Spans(self._provider.get_tracer("ditto"), store.state, caller).on_event)
        try:
            yield
        finally:
            unsubscribe()
            # The SDK's own shutdown takes no time limit, and retries for many seconds.
            closing = threading.Thread(target=self._provider.shutdown, daemon=True)
            closing.start()
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(closing.join, _SHUTDOWN_TIMEOUT)
            if closing.is_alive() or self._exporter.has_failed:
                notify("The collector has not accepted all of this run's trace; check OTEL_EXPORTER_OTLP_ENDPOINT.")
