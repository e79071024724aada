"""The connection to Temporal's server. The SDK needs asyncio, so it runs in a thread of its own beside trio."""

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

SERVER_TIMEOUT = timedelta(seconds=5)


@frozen
class Connection:
    client: Client
    loop: asyncio.AbstractEventLoop

    async def call(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs an asyncio coroutine from trio, and cancels it if the caller is cancelled."""
        return await _run_in(self.loop, work)


async def _run_in(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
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
    loop, closed = asyncio.new_event_loop(), asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(closed.wait())

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield Connection(await _run_in(loop, _connect(settings.engine, _api_key(settings), identity)), loop)
    finally:
        loop.call_soon_threadsafe(closed.set)
        thread.join(SERVER_TIMEOUT.seconds)


async def _connect(temporal: Temporal, key: str | None, identity: str | None) -> Client:
    runtime = Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None)
    where = f"the Temporal server at {temporal.address}"
    try:
        async with asyncio.timeout(SERVER_TIMEOUT.seconds):
            client = await Client.connect(
                temporal.address,
                namespace=temporal.namespace,
                api_key=key,
                tls=_tls(temporal),
                identity=identity,
                runtime=runtime,
            )
            description = await client.workflow_service.describe_namespace(
                DescribeNamespaceRequest(namespace=temporal.namespace)
            )
    except RPCError as error:
        raise DittoError(f"{where} refuses: {error.message}") from None
    except (RuntimeError, ValueError, TimeoutError) as error:
        raise DittoError(f"cannot reach {where}: {_cause(error)}; check `engine` in ditto.yaml") from None
    if not description.namespace_info.capabilities.standalone_activities:
        raise DittoError(
            f"{where} has no standalone activities; it needs version 1.31, with `activity.enableStandalone`"
        )
    return client


def _cause(error: Exception) -> str:
    """The SDK's message is a dump of nested Rust values. The last quoted string in it is the most specific."""
    quoted = str(error).split('"')[1::2]
    return shorten(quoted[-1] if quoted else str(error), 300) or "it does not answer"


def _api_key(settings: Settings) -> str | None:
    name = settings.engine and settings.engine.key_variable
    if not name:
        return None
    key = settings.variables.get(name, "").strip()
    if not key:
        raise DittoError(f"Temporal needs a key: set {name} in the environment or in .env")
    return key


def _tls(temporal: Temporal) -> TLSConfig | bool:
    if (tls := temporal.tls) is None:
        return False
    try:
        ca, cert, key = (Path(tls[name]).read_bytes() if name in tls else None for name in ("ca", "cert", "key"))
    except OSError as error:
        raise DittoError(f"`engine.temporal.tls`: cannot read {error.filename}: {error.strerror}") from None
    return TLSConfig(server_root_ca_cert=ca, domain=tls.get("server_name"), client_cert=cert, client_private_key=key)
