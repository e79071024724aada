from contextlib import ExitStack

import pytest
from providers.caller import Caller
from providers.fakes.anthropic import Anthropic
from providers.fakes.chat import Chat, DeepSeek, Mistral, OpenRouter, SelfHosted
from providers.fakes.gemini import Gemini
from providers.fakes.responses import Responses

FAKES = {
    "openai": Responses,
    "anthropic": Anthropic,
    "google": Gemini,
    "azure": Chat,
    "mistral": Mistral,
    "deepseek": DeepSeek,
    "openrouter": OpenRouter,
    "lab": SelfHosted,
}


@pytest.fixture
def caller(tmp_path):
    return Caller(tmp_path)


@pytest.fixture
def serve(caller):
    """Starts a provider's stand-in and points the caller at it. A request that it refuses fails the test."""
    started = []

    def start(name, **keys):
        started.append(stack.enter_context(FAKES[name]()))
        return caller.add(name, started[-1], "/v1beta" if name == "google" else "/v1", **keys)

    with ExitStack() as stack:
        yield start
    assert [refusal for fake in started for refusal in fake.refusals] == []


@pytest.fixture(params=FAKES)
def name(request):
    return request.param


@pytest.fixture
def fake(name, serve):
    return serve(name)
