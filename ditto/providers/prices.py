"""What tokens cost: by the user's own prices, else as the provider states, else by the list in genai-prices."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from ditto.effects.models import Usage
from ditto.providers.dialects import Dialect, dialect_named
from ditto.workflow.settings import Price, Settings

_SAMPLE: Usage = {"input_tokens": 1, "output_tokens": 1}
_BATCH_RATE = 0.5  # the usual discount, for a price that has no batch rate of its own


def is_priced(settings: Settings, model: str) -> bool:
    """`model` is provider/name."""
    return _dialect_of(settings, model).states_cost or _cost(settings, model, _SAMPLE, batch=False) is not None


def priced(settings: Settings, model: str, usage: Usage, *, batch: bool = False) -> Usage:
    """The usage, with `cost_usd` or else `unpriced_calls`."""
    cost = _cost(settings, model, usage, batch=batch)
    charge: Usage = {"unpriced_calls": 1} if cost is None else {"cost_usd": cost}
    return Usage(input_tokens=0, output_tokens=0) | usage | charge


def on_terms(settings: Settings, model: str, usage: Usage, terms: dict[str, str]) -> Usage:
    """Adds the listed cost of a reply that was served on unusual terms, such as a priority tier."""
    if not terms or not any(usage.values()) or "cost_usd" in usage:
        return usage
    cost = _listed_cost(settings, model, usage, terms)
    return usage if cost is None else usage | {"cost_usd": cost}


def preload(settings: Settings, model: str) -> None:
    """Starts loading the price list if the model needs it, so that loading overlaps the wait for a reply."""
    dialect = _dialect_of(settings, model)
    if model not in settings.prices and dialect.price_list and not dialect.states_cost:
        _loading()


def _dialect_of(settings: Settings, model: str) -> Dialect:
    provider = settings.providers.get(model.partition("/")[0])
    return dialect_named(provider.dialect if provider else "")


def _cost(settings: Settings, model: str, usage: Usage, *, batch: bool) -> float | None:
    if model.startswith("local/") and model not in settings.prices:
        return 0.0
    if not any(usage.values()):  # the server reported no usage
        return None
    if price := settings.prices.get(model):
        return _configured_cost(price, usage) * (_BATCH_RATE if batch else 1)
    if "cost_usd" in usage:
        return usage["cost_usd"]
    cost = _listed_cost(settings, model, usage, {})
    if not (cost and batch):
        return cost
    batch_cost = _listed_cost(settings, model, usage, {"processing": "batch"})
    return cost * _BATCH_RATE if batch_cost == cost else batch_cost


def _configured_cost(price: Price, usage: Usage) -> float:
    read = min(usage.get("cached_input_tokens", 0), usage["input_tokens"])
    written = min(usage.get("cache_write_tokens", 0), usage["input_tokens"] - read)
    charges = (
        (usage["input_tokens"] - read - written) * price.input,
        read * (price.input if price.cached_input is None else price.cached_input),
        written * (price.input if price.cache_write is None else price.cache_write),
        usage["output_tokens"] * price.output,
    )
    return sum(charges) / 1e6


def _listed_cost(settings: Settings, model: str, usage: Usage, terms: dict[str, str]) -> float | None:
    if not (price_list := _dialect_of(settings, model).price_list):
        return None
    _loading().result()
    return _look_up(price_list, model.partition("/")[2], usage, terms)


def _look_up(price_list: str, name: str, usage: Usage, terms: dict[str, str]) -> float | None:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage["input_tokens"],
        output_tokens=usage["output_tokens"],
        cache_read_tokens=usage.get("cached_input_tokens"),
        cache_write_tokens=usage.get("cache_write_tokens"),
    )
    try:
        cost = float(genai_prices.calc_price(tokens, name, provider_id=price_list, price_context=terms).total_price)
    except (LookupError, ValueError):
        return None
    return cost if cost or name.endswith(":free") else None  # some entries have no price for tokens


@cache
def _loading() -> Future[float | None]:
    """Loads the price list on a thread, once, by making a dummy query."""
    pool = ThreadPoolExecutor(1)
    loading = pool.submit(_look_up, "openai", "", _SAMPLE, {})
    pool.shutdown(wait=False)
    return loading
