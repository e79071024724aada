"""Runs a command beside a scripted model that speaks the Responses API, on the port that the docs give Codex.

The model runs the tests, fixes the bug, and runs them again. What each command printed goes to `commands.json`.
"""

import json
import subprocess
import sys
from pathlib import Path

from support.servers import Response, Server

SCRIPTS = [
    "python3 -m unittest",
    "git log --format=%s; sed -i 's/[*] percent/* (100 - percent)/' prices/__init__.py; python3 -m unittest",
]


def answer(asked):
    if not asked.path.endswith("/responses"):
        return Response({}, 404)
    outputs = [each["output"] for each in asked.json["input"] if each.get("type") == "function_call_output"]
    Path("../commands.json").write_text(json.dumps(outputs))
    if len(outputs) < len(SCRIPTS):
        arguments = json.dumps({"cmd": SCRIPTS[len(outputs)], "login": False, "yield_time_ms": 30_000})
        item = {
            "type": "function_call",
            "call_id": f"call_{len(outputs)}",
            "name": "exec_command",
            "arguments": arguments,
        }
    else:
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Subtract the discount"}],
        }
    events = [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]
    body = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    return Response(body, headers={"content-type": "text/event-stream"})


with Server(answer, port=11434):
    sys.exit(subprocess.run(sys.argv[1:]).returncode)
