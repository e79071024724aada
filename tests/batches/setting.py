"""A project whose provider is a stand-in, and workflows for it."""

from contextlib import contextmanager

from batches.standins.anthropic import AnthropicBatches
from batches.standins.gemini import GeminiBatches
from batches.standins.mistral import MistralBatches
from batches.standins.openai import ChatBatches, ResponsesBatches
from providers.fakes.base import KEY

import ditto

# By the name that tests use: the stand-in, and the provider's `api` and `dialect`.
STAND_INS = {
    "responses": (ResponsesBatches, "openai", {}),
    "chat": (ChatBatches, "openai", {"api": "chat"}),
    "anthropic": (AnthropicBatches, "anthropic", {}),
    "gemini": (GeminiBatches, "google", {}),
    "mistral": (MistralBatches, "mistral", {}),
}
QUICK_TIMES = {
    "sending.SETTLING": 0.1,
    "sending.FIRST_DELAY": 0.02,
    "coordinator.FIRST_POLL": 0.02,
    "coordinator.CANCELLING": 0.2,
}


@contextmanager
def serving(name, project):
    """Makes the stand-in the project's default provider. A request that it refuses fails the test."""
    stand_in, provider, keys = STAND_INS[name]
    with stand_in() as server:
        server.model = f"{provider}/m"
        server.settings = {
            "model": server.model,
            "models": {"priced": {"name": server.model, "price": {"input": 10, "output": 50}}},
            "providers": {provider: {"base_url": server.url + server.prefix, "api_key_env": "KEY", **keys}},
        }
        project.write("ditto.yaml", server.settings)
        project.write(".env", f"KEY={KEY}\n")
        yield server
    assert server.refusals == []


def quickly():
    """For a `ditto` process: shortens the waits."""
    import pkgutil

    for name, seconds in QUICK_TIMES.items():
        module, _, constant = name.partition(".")
        setattr(pkgutil.resolve_name(f"ditto.executors.batches.{module}"), constant, seconds)


def fan_out(items="abc", **keys):
    return {"tasks": [{"id": "ask", "for_each": list(items), "prompt": "{{ item }}", "batch": True} | keys]}


def outcome(start, **options):
    """The result of `team.run` or `team.resume_sync`, even if the run fails."""
    try:
        return start(**options)
    except ditto.WorkflowFailed as failed:
        return failed.result


def finish(workflow, **options):
    return outcome(ditto.Team(workflow, **options).run, wait=True)


def replies(items="abc"):
    return [f"re: {item}" for item in items]
