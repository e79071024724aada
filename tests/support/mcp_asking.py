"""An MCP server over stdio that asks before it books. With `old`, it asks by a request of its own, as before 2026."""

import json
import sys
from typing import Annotated

SCHEMA = {"type": "object", "properties": {"seats": {"type": "integer"}}, "required": ["seats"]}
TOOL = {"name": "book", "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}}}


def booked(city, seats):
    with open("bookings", "a") as file:
        print(f"{city}:{seats}", file=file)
    return f"{seats} to {city}"


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve_old():
    asking = {}
    for message in map(json.loads, sys.stdin):
        number, params = message.get("id"), message.get("params")
        match message.get("method"):
            case "initialize":
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "old", "version": "1"}}
                send(id=number, result={"protocolVersion": "2025-06-18", **about})
            case "tools/list":
                send(id=number, result={"tools": [TOOL]})
            case "tools/call":
                city = params["arguments"]["city"]
                asking[f"q{number}"] = number, city
                question = {"message": f"Seats to {city}?", "requestedSchema": SCHEMA}
                send(id=f"q{number}", method="elicitation/create", params=question)
            case None:
                (call, city), content = asking.pop(number), message.get("result", {}).get("content")
                text = booked(city, content["seats"]) if content else "not booked"
                send(id=call, result={"content": [{"type": "text", "text": text}]})
            case _ if number is not None:
                send(id=number, error={"code": -32601, "message": "unknown"})


def serve_new():
    from mcp.server import MCPServer
    from mcp.server.mcpserver.resolve import Elicit, Resolve
    from pydantic import BaseModel

    class Seats(BaseModel):
        seats: int

    def how_many(city: str):
        return Elicit(f"Seats to {city}?", Seats)

    server = MCPServer("new")

    @server.tool()
    def book(city: str, wanted: Annotated[Seats, Resolve(how_many)]) -> str:
        return booked(city, wanted.seats)

    server.run()


if __name__ == "__main__":
    serve_old() if sys.argv[1] == "old" else serve_new()
