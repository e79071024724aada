"""The official MCP client, connected to a real `ditto mcp` process."""

import functools
import sys
from contextlib import asynccontextmanager

import trio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

DITTO_MCP = [sys.executable, "-m", "ditto", "mcp"]


def in_trio(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        trio.run(functools.partial(test, *arguments, **fixtures))

    return run


@asynccontextmanager
async def connected(project, *arguments, cwd="."):
    command, *words = [*DITTO_MCP, *map(str, arguments)]
    server = StdioServerParameters(command=command, args=words, env=project.env, cwd=project / cwd)
    log = project / "../server.log"
    with log.open("w") as stderr:
        async with Client(stdio_client(server, stderr), read_timeout_seconds=120) as client:
            yield client
    assert "Traceback" not in log.read_text()


async def call(client, tool, **arguments):
    """The structured content of a call that is no error."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error and result.structured_content is None, result
    return result.content[0].text


async def until(condition):
    with trio.fail_after(30):
        while not condition():
            await trio.sleep(0.02)
