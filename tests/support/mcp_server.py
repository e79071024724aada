"""An MCP server, on the official SDK. With a port it speaks streamable HTTP, and otherwise stdio."""

import base64
import os
import sys
from pathlib import Path

from mcp import types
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


@server.tool()
def stock() -> types.CallToolResult:
    """Gives a summary as text, and the data beside it."""
    summary = types.TextContent(type="text", text="Found 2 parts")
    return types.CallToolResult(content=[summary], structured_content={"parts": ["nut", "bolt"]})


@server.tool()
def sizes() -> list[int]:
    """The SDK gives each entry as text, and the list as data."""
    return [1, 2]


@server.tool()
def photo(size: int = 0) -> types.CallToolResult:
    """Gives a PNG under the wrong label, and an image that no model takes."""
    files = [b"\x89PNG" + bytes(size), b"<svg/>"]
    return types.CallToolResult(
        content=[
            types.ImageContent(type="image", mime_type="image/jpeg", data=base64.b64encode(each).decode())
            for each in files
        ]
    )


if __name__ == "__main__":
    with open("mcp-pids", "a") as pids:
        print(os.getpid(), file=pids)
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
