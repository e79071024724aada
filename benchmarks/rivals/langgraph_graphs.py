"""The work as a LangGraph graph. Usage: langgraph_graphs.py WORK.json checkpoints|subgraphs"""

import asyncio
import json
import operator
import sys
import uuid
from typing import Annotated, TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from langgraph.types import Send

with open(sys.argv[1]) as file:
    work = json.load(file)
chains = dict(enumerate(work["chains"]))
model = ChatOpenAI(model="m", base_url=work["url"])


class State(TypedDict):
    latest: Annotated[dict[int, str], operator.or_]  # the last answer of each chain
    joined: str


def step(number, prompt):
    async def ask(state: State):
        reply = await model.ainvoke(prompt + state["latest"].get(number, ""))
        return {"latest": {number: reply.content}}

    return ask


def join(state: State):
    return {"joined": " ".join(state["latest"].values())}


def add_chain(graph, number):
    """Returns the name of the chain's last node."""
    steps = [(f"c{number}s{n}", step(number, prompt)) for n, prompt in enumerate(chains[number])]
    graph.add_sequence(steps).add_edge(START, steps[0][0])
    return steps[-1][0]


def add_subgraph(graph, number):
    """A flat graph moves in lockstep, so each step waits for the slowest chain. A subgraph goes at its own pace."""
    subgraph = StateGraph(State)
    add_chain(subgraph, number)
    name = f"c{number}"
    graph.add_node(name, subgraph.compile()).add_edge(START, name)
    return name


def add_fan_out(graph):
    async def ask(item):
        return {"latest": {item["number"]: (await model.ainvoke(item["prompt"])).content}}

    def send_items(_):
        return [Send("ask", {"number": number, "prompt": prompt}) for number, (prompt,) in chains.items()]

    graph.add_node(ask).add_conditional_edges(START, send_items, ["ask"])
    return "ask"


def build(add):
    graph = StateGraph(State).add_node(join)
    ends = [add_fan_out(graph)] if work["fans_out"] else [add(graph, number) for number in chains]
    return graph.add_edge(ends, "join")


async def run(graph):
    config = {"configurable": {"thread_id": uuid.uuid4().hex}, "max_concurrency": work["cap"], "recursion_limit": 1000}
    print((await graph.ainvoke({"latest": {}}, config))["joined"])


async def checkpoints():
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver  # here, so that the other mode does not pay for it

    async with AsyncSqliteSaver.from_conn_string("checkpoints.db") as saver:
        await run(build(add_chain).compile(checkpointer=saver))


async def subgraphs():
    await run(build(add_subgraph).compile())


asyncio.run({"checkpoints": checkpoints, "subgraphs": subgraphs}[sys.argv[2]]())
