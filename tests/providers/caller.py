"""Calls `Models` directly, with settings read from a real ditto.yaml."""

import json
import math
from dataclasses import replace

import trio
from providers.fakes.base import KEY
from trio.testing import MockClock

from ditto.effects.actions import ModelCall
from ditto.errors import Failure
from ditto.loader.settings import load_settings
from ditto.network.client import HttpClient
from ditto.processes.spawning import Processes
from ditto.providers.client import Models
from ditto.providers.local.launcher import LocalModels
from ditto.workflow.project import find_project

WEATHER = {
    "name": "weather",
    "description": "Gets the weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}
ANSWER = {
    "type": "object",
    "properties": {"sky": {"type": "string"}},
    "required": ["sky"],
    "additionalProperties": False,
}
IMAGE = {"name": "sky.png", "media_type": "image/png", "data": "iVBORw0K"}
PDF = {"name": "map.pdf", "media_type": "application/pdf", "data": "JVBERi0x"}


def user(text, **more):
    return {"role": "user", "content": text, **more}


def answered(reply, *results):
    """The messages that a reply and the results of its calls add to a conversation."""
    said = {"role": "assistant", "content": reply["text"]} | {
        key: reply[key] for key in ("tool_calls", "model", "native")
    }
    return [said] + [
        {"role": "tool", "id": call["id"], "name": call["name"], "content": result, "is_error": result == "broke"}
        for call, result in zip(reply["tool_calls"], results, strict=True)
    ]


class Caller:
    """Time is virtual, so waits cost nothing, unless `clock` is set to None."""

    def __init__(self, folder):
        self.folder = folder
        self.config = {"providers": {}}
        self.variables = {"LOOPBACK_KEY": KEY}
        self.clock = MockClock(autojump_threshold=0)
        self.model = None
        self.faults = []
        self.notices = []

    def add(self, name, server, path="/v1", **keys):
        """The first provider that is added has the default model."""
        self.config["providers"][name] = {"base_url": server.url + path, "api_key_env": "LOOPBACK_KEY", **keys}
        self.model = self.model or f"{name}/m"
        return server

    @property
    def settings(self):
        (self.folder / "ditto.yaml").write_text(json.dumps(self.config))
        settings = load_settings(find_project(self.folder / "ditto.yaml"), {})
        # A virtual clock would leap to any deadline while a real server is thinking.
        patience = {"timeout": math.inf} if self.clock else {}
        providers = {name: replace(settings.providers[name], **patience) for name in self.config["providers"]}
        return replace(settings, variables=self.variables, providers=providers)

    def on_fault(self, message, usage):
        self.faults.append((message, usage))

    def run(self, scenario):
        """`scenario` is given `ask`, which returns the reply or the Failure. Its calls share one run's limits."""

        async def main():
            http = HttpClient(self.variables)
            local = LocalModels(Processes(), {}, self.folder, print)
            models = Models(self.settings, http, local, notify=self.notices.append)

            async def ask(messages=None, model=None, params=None, relay=None, **more):
                call = ModelCall(model or self.model, messages or [user("hi")], params or {}, **more)
                try:
                    return json.loads(json.dumps(await models.call(call, self.on_fault, relay)))  # as if stored
                except Failure as failure:
                    return failure

            try:
                return await scenario(ask)
            finally:
                await http.close()

        return trio.run(main, clock=self.clock)

    def ask(self, *arguments, **options):
        return self.run(lambda ask: ask(*arguments, **options))

    def in_turn(self, *calls):
        async def scenario(ask):
            return [await ask(**call) for call in calls]

        return self.run(scenario)

    def at_once(self, number, **call):
        async def scenario(ask):
            async def one():
                outcomes.append(await ask(**call))

            async with trio.open_nursery() as nursery:
                for _ in range(number):
                    nursery.start_soon(one)

        outcomes = []
        self.run(scenario)
        return outcomes
