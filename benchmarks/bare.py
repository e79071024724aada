"""The rival: a script that makes the calls and nothing else. Usage: bare.py URL CALLS CAP MILLISECONDS"""

import json
import ssl
import sys

import httpx
import trio

url, calls, cap, delay = sys.argv[1], *map(int, sys.argv[2:])
remaining = iter(range(calls))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
answers = []


async def work():
    # A client for each slot, since one shared pool is ten times slower at this cap.
    async with httpx.AsyncClient(verify=context, trust_env=False) as client:
        for number in remaining:
            body = {"model": "m", "stream": True, "messages": [{"role": "user", "content": f"wait {delay} {number}"}]}
            reply = await client.post(f"{url}/chat/completions", json=body)
            answers.append(json.loads(reply.text.partition("\n")[0][6:])["choices"][0]["delta"]["content"])


async def main():
    async with trio.open_nursery() as nursery:
        for _ in range(cap):
            nursery.start_soon(work)


trio.run(main)
print(len(answers))
