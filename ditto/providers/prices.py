"""What tokens cost: by the user's own prices, else by the list that genai-prices bundles."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from ditto.effects.models import Usage
from ditto.workflow.settings import Price, Settings

_LISTED_PROVIDERS = ("openai", "anthropic", "google", "mistral", "deepseek", "openrouter", "azure")
_SAMPLE: Usage = {"input_tokens": 1, "output_tokens": 1}


def is_priced(settings: Settings, model: str) -> bool:
    """`model` is provider/name."""
    return _cost(settings, model, _SAMPLE, {}) is not None


def priced(settings: Settings, model: str, usage: Usage, *, batch: bool = False) -> Usage:
    """The usage, with `cost_usd` or else `unpriced_calls`."""
    cost = _cost(settings, model, usage, {})
    if cost and batch:
        listed = _cost(settings, model, usage, {"processing": "batch"})
        cost = listed if listed != cost else cost / 2  # half is the usual discount, if none is listed
    charge: Usage = {"unpriced_calls": 1} if cost is None else {"cost_usd": cost}
    return Usage(input_tokens=0, output_tokens=0) | usage | charge


def preload(settings: Settings, model: str) -> None:
    """Starts loading the price list if the model needs it, so that loading overlaps the wait for a reply."""
    if model not in settings.prices and model.partition("/")[0] in _LISTED_PROVIDERS:
        _loading()


def _cost(settings: Settings, model: str, usage: Usage, terms: dict[str, str]) -> float | None:
    provider, _, name = model.partition("/")
    if provider == "local" and model not in settings.prices:
        return 0.0
    if not any(usage.values()):  # the server reported no usage
        return None
    if price := settings.prices.get(model):
        return _configured_cost(price, usage)
    if provider not in _LISTED_PROVIDERS:
        return None
    _loading().result()
    return _listed_cost(provider, name, usage, terms)


def _configured_cost(price: Price, usage: Usage) -> float:
    cached = min(usage.get("cached_input_tokens", 0), usage["input_tokens"])
    cached_price = price.input if price.cached_input is None else price.cached_input
    uncached = usage["input_tokens"] - cached
    return (uncached * price.input + cached * cached_price + usage["output_tokens"] * price.output) / 1e6


def _listed_cost(provider: str, name: str, usage: Usage, terms: dict[str, str]) -> float | None:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage["input_tokens"],
        output_tokens=usage["output_tokens"],
        cache_read_tokens=usage.get("cached_input_tokens"),
        cache_write_tokens=usage.get("cache_write_tokens"),
    )
    try:
        cost = float(genai_prices.calc_price(tokens, name, provider_id=provider, price_context=terms).total_price)
    except (LookupError, ValueError):
        return None
    return cost if cost or name.endswith(":free") else None  # some entries have no price for tokens


@cache
def _loading() -> Future[float | None]:
    """Loads the price list on a thread, once, by making a dummy query."""
    pool = ThreadPoolExecutor(1)
    loading = pool.submit(_listed_cost, "openai", "", _SAMPLE, {})
    pool.shutdown(wait=False)
    return loading
