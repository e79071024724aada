"""The work as CrewAI crews, one for each chain, on its native async path. Usage: crewai_crews.py WORK.json"""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor

from crewai import LLM, Agent, Crew, Task

with open(sys.argv[1]) as file:
    work = json.load(file)
model = LLM(model="m", provider="openai", base_url=work["url"])


async def run(chain, slots):
    async with slots:
        agent = Agent(role="Worker", goal="Answer", backstory="None", llm=model)
        tasks = []
        for prompt in chain:
            # By default a task is sent every earlier output, not only the last.
            tasks.append(Task(description=prompt, expected_output="A word", agent=agent, context=tasks[-1:]))
        return (await Crew(agents=[agent], tasks=tasks, tracing=False).akickoff()).raw


async def main():
    # Agents call the model from this pool, whose default size (cores + 4) would be a lower cap than the others have.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(work["cap"]))
    slots = asyncio.Semaphore(work["cap"])
    print(*await asyncio.gather(*(run(chain, slots) for chain in work["chains"])))


asyncio.run(main())
