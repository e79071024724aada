"""An MCP server over stdio whose one tool runs a script in the folder that is its argument. It needs no library."""

import json
import subprocess
import sys

TOOL = {"name": "execute", "inputSchema": {"type": "object", "properties": {"script": {"type": "string"}}}}


def execute(params):
    done = subprocess.run(
        ["bash", "-c", params["arguments"]["script"]], cwd=sys.argv[1], capture_output=True, text=True
    )
    return {"content": [{"type": "text", "text": done.stdout + done.stderr}]}


def initialize(params):
    return {
        "protocolVersion": params["protocolVersion"],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "shell", "version": "1"},
    }


METHODS = {"initialize": initialize, "tools/list": lambda params: {"tools": [TOOL]}, "tools/call": execute}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        method = METHODS.get(request["method"])
        answer = (
            {"result": method(request.get("params"))} if method else {"error": {"code": -32601, "message": "unknown"}}
        )
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
