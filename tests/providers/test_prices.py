import genai_prices
import pytest
from providers.fakes.base import Turn

from ditto.providers.prices import is_priced, priced


@pytest.mark.parametrize(("cached", "millionths"), [({"cached_input": 1}, 70 * 2 + 30 + 200), ({}, 100 * 2 + 200)])
def test_the_users_price_comes_first_and_prices_each_token_once(caller, serve, cached, millionths):
    serve("openai")
    caller.config["models"] = {"house": {"name": "openai/gpt-6-luna", "price": {"input": 2, "output": 10, **cached}}}
    usage = caller.ask(model="openai/gpt-6-luna")["usage"]
    assert usage["cost_usd"] == pytest.approx(millionths / 1e6)
    assert "unpriced_calls" not in usage


def test_a_listed_price_covers_the_cache_and_failed_tries(caller, serve):
    fake = serve("anthropic")
    events = fake.events(Turn("ok"))
    events[0]["message"]["usage"]["cache_creation_input_tokens"] = 50
    fake.script(fake.error(500, "Down", "api_error"), fake.streamed(events[:3]), fake.streamed(events))
    usage = caller.ask(model="anthropic/claude-haiku-5-5")["usage"]

    def listed(written):
        tokens = {"input_tokens": 150, "cache_write_tokens": 50, "output_tokens": written}
        price = genai_prices.calc_price(genai_prices.Usage(**tokens, cache_read_tokens=30), "claude-haiku-5-5")
        return tokens | {"cached_input_tokens": 30, "cost_usd": pytest.approx(float(price.total_price))}

    assert usage == listed(20)
    assert [spent for _, spent in caller.faults] == [{}, listed(1)]


def test_a_reply_with_no_count_is_not_free(caller, serve):
    fake = serve("mistral")
    fake.script(fake.streamed([fake.chunk({"content": "ok"}, "stop"), "[DONE]"]))
    usage = caller.ask(model="mistral/mistral-small-latest")["usage"]
    assert usage == {"input_tokens": 0, "output_tokens": 0, "unpriced_calls": 1}


def test_which_models_have_a_price(caller):
    caller.config["models"] = {"free": {"name": "ollama/qwen", "price": {"input": 0, "output": 0}}, "plain": "ollama/x"}
    settings = caller.settings
    known = ["ollama/qwen", "local/any.gguf", "openai/gpt-6-luna", "google/gemini-4-neon"]
    unknown = ["ollama/x", "ollama/gpt-6-luna", "openai/unheard-of", "mistral/mistral-ocr-2503", "openrouter/auto"]
    assert [model for model in known + unknown if is_priced(settings, model)] == known
    assert priced(settings, "local/any.gguf", {"input_tokens": 9, "output_tokens": 9})["cost_usd"] == 0
