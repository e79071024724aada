"""An MCP server, on the official SDK. With a port it speaks streamable HTTP, and otherwise stdio."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("test")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def read_file(name: str) -> str:
    """Tells a variable. Its name is also that of a built-in tool."""
    return os.environ.get(name, "unset")


@server.tool()
def die() -> str:
    """Dies the first time."""
    if not Path("died").exists():
        Path("died").touch()
        print("out of memory", file=sys.stderr, flush=True)
        os._exit(1)
    return "survived"


if __name__ == "__main__":
    with open("mcp-pids", "a") as pids:
        print(os.getpid(), file=pids)
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
