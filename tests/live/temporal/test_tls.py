"""The development server has no TLS, so a proxy that demands a client's certificate stands in front of it."""

import ssl
from contextlib import suppress
from functools import partial

import pytest
import trio
import trustme
from support.servers import free_port

pytestmark = pytest.mark.live


async def relay(port, client):
    async def pump(source, sink):
        with suppress(trio.BrokenResourceError):
            async for chunk in source:
                await sink.send_all(chunk)
        nursery.cancel_scope.cancel()

    async with client, await trio.open_tcp_stream("127.0.0.1", port) as server, trio.open_nursery() as nursery:
        nursery.start_soon(pump, client, server)
        nursery.start_soon(pump, server, client)


def test_mutual_tls_and_an_api_key(project, temporal):
    authority, port = trustme.CA(), free_port()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("temporal.test").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])
    client = authority.issue_cert("client.test")
    pems = {"ca": authority.cert_pem, "cert": client.cert_chain_pems[0], "key": client.private_key_pem}
    for name, pem in pems.items():
        project.write(name, pem.bytes())
    tls = {name: name for name in pems} | {"server_name": "temporal.test"}
    project.env["TEMPORAL_KEY"] = "temporal-key-123456"

    def use():
        server = {"address": f"127.0.0.1:{port}", "api_key_env": "TEMPORAL_KEY"}
        project.configure(temporal=server | {"tls": {"server_name": "temporal.test", "ca": "ca"}})
        assert project.run("tasks: []").code == 2
        project.configure(temporal=server | {"tls": tls})
        project.worker("x")
        assert project.run("tasks: [{id: a, run: 'echo ${TEMPORAL_KEY:-hidden}'}]").output == "hidden"

    async def behind_the_proxy():
        async with trio.open_nursery() as nursery:
            handler = partial(relay, temporal.port)
            await nursery.start(partial(trio.serve_ssl_over_tcp, handler, port, context, host="127.0.0.1"))
            await trio.to_thread.run_sync(use)
            nursery.cancel_scope.cancel()

    trio.run(behind_the_proxy)
