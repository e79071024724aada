import genai_prices
import pytest
from providers.fakes.base import Turn
from support.servers import Response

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
    caller.config["providers"] = {name: {} for name in ("openai", "google", "mistral", "openrouter", "groq", "xai")}
    settings = caller.settings
    known = ["ollama/qwen", "local/any.gguf", "openai/gpt-6-luna", "google/gemini-4-neon"]
    known += ["groq/openai/gpt-oss-120b", "xai/grok-4.3", "openrouter/auto"]  # the last states its cost
    unknown = ["ollama/x", "ollama/gpt-6-luna", "openai/unheard-of", "mistral/mistral-ocr-2503"]
    assert [model for model in known + unknown if is_priced(settings, model)] == known
    assert priced(settings, "local/any.gguf", {"input_tokens": 9, "output_tokens": 9})["cost_usd"] == 0


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"total_tokens": 150}, {"output_tokens": 50}),  # reasoning that is counted only in the total
        ({"num_cached_tokens": 40}, {"cached_input_tokens": 40}),
        ({"cost": 0.25}, {"cost_usd": 0.25}),
        ({"cost": 0}, {"cost_usd": 0}),
        ({"cost": {"total_cost": 0.25}}, {"cost_usd": 0.25}),
        ({"cost_in_usd_ticks": 2_500_000_000}, {"cost_usd": 0.25}),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, {"cost_usd": 5.25}),
    ],
)
def test_what_the_provider_states_comes_before_the_list(caller, serve, stated, expected):
    fake = serve("mistral")
    fake.script(Response(fake.whole(Turn("ok")) | {"usage": {"prompt_tokens": 100, "completion_tokens": 20, **stated}}))
    assert caller.ask(model="mistral/mistral-small-latest")["usage"].items() >= expected.items()


@pytest.mark.parametrize(("tier", "rate"), [("default", 1), ("priority", 2), ("flex", 0.5)])
def test_the_tier_that_served_a_reply_sets_its_price(caller, serve, tier, rate):
    fake = serve("openai")
    fake.script(Turn("ok"), Response(fake.whole(Turn("ok")) | {"service_tier": tier}))
    usual, served = (each["usage"]["cost_usd"] for each in caller.in_turn(*[{"model": "openai/gpt-5"}] * 2))
    assert served == pytest.approx(rate * usual, rel=0.01)


@pytest.mark.parametrize(("model", "rate"), [("xai/grok-4.3", 0.8), ("deepseek/deepseek-chat", 0.5), ("ollama/m", 0.5)])
def test_a_batch_costs_its_listed_rate_or_else_half(caller, model, rate):
    caller.config["providers"] = {"xai": {}, "deepseek": {}}
    caller.config["models"] = {"house": {"name": "ollama/m", "price": {"input": 1, "output": 2}}}
    usage = {"input_tokens": 1000, "output_tokens": 100}
    live, batch = (priced(caller.settings, model, usage, batch=each)["cost_usd"] for each in (False, True))
    assert batch == pytest.approx(rate * live)


def test_the_users_price_for_writing_to_the_cache(caller):
    caller.config["models"] = {"house": {"name": "ollama/m", "price": {"input": 4, "output": 0, "cache_write": 5}}}
    usage = {"input_tokens": 1_000_000, "output_tokens": 0, "cache_write_tokens": 500_000}
    assert priced(caller.settings, "ollama/m", usage)["cost_usd"] == 4.5
