"""A script that classifies a table and does nothing else. Usage: bare_rows.py BASE_URL IN.csv OUT.csv"""

import csv
import json
import ssl
import sys

sys.modules["httpx._main"] = None  # as ditto does: httpx would import rich, which is installed here

import httpx  # noqa: E402
import trio  # noqa: E402

CAP = 64
SCHEMA = {
    "type": "object",
    "properties": {"label": {"enum": ["billing", "bug", "other"]}},
    "required": ["label"],
    "additionalProperties": False,
}
FORMAT = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": SCHEMA}}

url, source, target = sys.argv[1:]
with open(source, newline="") as file:
    rows = list(csv.DictReader(file))
remaining = iter(rows)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


async def classify():
    # A client for each slot, since one shared pool is many times slower.
    async with httpx.AsyncClient(verify=context, trust_env=False) as client:
        for row in remaining:
            messages = [{"role": "user", "content": f"Classify this ticket: {row['text']}"}]
            body = {"model": "m", "stream": True, "messages": messages, "response_format": FORMAT}
            reply = await client.post(f"{url}/chat/completions", json=body)
            answer = json.loads(reply.text.partition("\n")[0][6:])["choices"][0]["delta"]["content"]
            row["label"] = json.loads(answer)["label"]


async def main():
    async with trio.open_nursery() as nursery:
        for _ in range(CAP):
            nursery.start_soon(classify)


trio.run(main)
with open(target, "w", newline="") as file:
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
