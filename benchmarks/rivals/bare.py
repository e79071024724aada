"""A script that does the work and nothing else. Usage: bare.py WORK.json"""

import json
import ssl
import sys

sys.modules["httpx._main"] = None  # as ditto does: httpx would import rich, which is installed here

import httpx  # noqa: E402
import trio  # noqa: E402

with open(sys.argv[1]) as file:
    work = json.load(file)
remaining = iter(work["chains"])
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
answers = []


async def call_model():
    # A client for each slot, since one shared pool is ten times slower at a cap of 100.
    async with httpx.AsyncClient(verify=context, trust_env=False) as client:
        for chain in remaining:
            answer = ""
            for prompt in chain:
                body = {"model": "m", "stream": True, "messages": [{"role": "user", "content": prompt + answer}]}
                reply = await client.post(f"{work['url']}/chat/completions", json=body)
                answer = json.loads(reply.text.partition("\n")[0][6:])["choices"][0]["delta"]["content"]
            answers.append(answer)


async def run_commands():
    for _ in remaining:
        answers.append((await trio.run_process(work["command"], capture_stdout=True)).stdout.decode())


async def main():
    async with trio.open_nursery() as nursery:
        for _ in range(min(work["cap"], len(work["chains"]))):
            nursery.start_soon(run_commands if work["command"] else call_model)


trio.run(main)
print(*answers)
