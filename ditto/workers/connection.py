"""A client of Temporal's server. The SDK needs asyncio, so it lives on a thread beside trio."""

import asyncio
import threading
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import trio
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client, TLSConfig
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError

from ditto.errors import DittoError
from ditto.frozen import frozen
from ditto.words import shorten
from ditto.workflow.settings import Settings, Temporal

T = TypeVar("T")

TO_ANSWER = timedelta(seconds=5)


@frozen
class Connection:
    client: Client
    loop: asyncio.AbstractEventLoop

    async def call(self, work: Coroutine[Any, Any, T]) -> T:
        return await _on(self.loop, work)


async def _on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    done, token = trio.Event(), trio.lowlevel.current_trio_token()

    def wake(_: Future[T]) -> None:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(done.set)

    future = asyncio.run_coroutine_threadsafe(work, loop)
    future.add_done_callback(wake)
    try:
        await done.wait()
    finally:
        future.cancel()
    return future.result()


@asynccontextmanager
async def connected(settings: Settings, identity: str | None = None) -> AsyncIterator[Connection]:
    assert settings.engine
    loop, over = asyncio.new_event_loop(), asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(over.wait())

    (thread := threading.Thread(target=serve, daemon=True)).start()
    try:
        yield Connection(await _on(loop, _connect(settings.engine, _key(settings), identity)), loop)
    finally:
        loop.call_soon_threadsafe(over.set)
        thread.join(TO_ANSWER.seconds)


async def _connect(engine: Temporal, key: str | None, identity: str | None) -> Client:
    quiet = Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None)
    where = f"the Temporal server at {engine.address}"
    try:
        async with asyncio.timeout(TO_ANSWER.seconds):
            client = await Client.connect(
                engine.address,
                namespace=engine.namespace,
                api_key=key,
                tls=_tls(engine),
                identity=identity,
                runtime=quiet,
            )
            found = await client.workflow_service.describe_namespace(
                DescribeNamespaceRequest(namespace=engine.namespace)
            )
    except RPCError as error:
        raise DittoError(f"{where} refuses: {error.message}") from None
    except (RuntimeError, ValueError, TimeoutError) as error:
        raise DittoError(f"cannot reach {where}: {_cause(error)}; check `engine` in ditto.yaml") from None
    if not found.namespace_info.capabilities.standalone_activities:
        raise DittoError(
            f"{where} has no standalone activities; it needs version 1.31, with `activity.enableStandalone`"
        )
    return client


def _cause(error: Exception) -> str:
    """The SDK gives a nest of Rust values, of which the last text says most."""
    quoted = str(error).split('"')[1::2]
    return shorten(quoted[-1] if quoted else str(error), 300) or "it does not answer"


def _key(settings: Settings) -> str | None:
    name = settings.engine and settings.engine.key_variable
    if name and not settings.variables.get(name, "").strip():
        raise DittoError(f"Temporal needs a key: set {name} in the environment or in .env")
    return settings.variables[name].strip() if name else None


def _tls(engine: Temporal) -> TLSConfig | bool:
    if (tls := engine.tls) is None:
        return False
    try:
        ca, cert, key = (Path(tls[name]).read_bytes() if name in tls else None for name in ("ca", "cert", "key"))
    except OSError as error:
        raise DittoError(f"`engine.temporal.tls`: cannot read {error.filename}: {error.strerror}") from None
    return TLSConfig(server_root_ca_cert=ca, domain=tls.get("server_name"), client_cert=cert, client_private_key=key)
