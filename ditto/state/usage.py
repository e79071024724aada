"""What a task has used, as reports and templates see it."""

from collections.abc import Mapping
from typing import TypedDict


class Totals(dict[str, float]):
    """Amounts by name, with 0 for any other name. Unlike a Counter, it holds costs too, and is small."""

    __slots__ = ()

    def __missing__(self, name: str) -> int:
        return 0


class UsageJson(TypedDict):
    input_tokens: int
    output_tokens: int
    calls: int
    cached_calls: int
    call_errors: int
    parsing_errors: int
    cost_usd: float | None  # None if any call's price is unknown


def usage(spent: Mapping[str, float]) -> UsageJson:
    return {
        "input_tokens": int(spent.get("input_tokens", 0)),
        "output_tokens": int(spent.get("output_tokens", 0)),
        "calls": int(spent.get("calls", 0)),
        "cached_calls": int(spent.get("cached_calls", 0)),
        "call_errors": int(spent.get("call_errors", 0)),
        "parsing_errors": int(spent.get("parsing_errors", 0)),
        "cost_usd": None if spent.get("unpriced_calls") else round(spent.get("cost_usd", 0), 8),
    }


def as_if_fresh(spent: Mapping[str, float]) -> dict[str, float]:
    """Counts each reused reply at what it took when it was first given, where that was kept, as an eval does."""
    saved = {name.removeprefix("saved_"): amount for name, amount in spent.items() if name.startswith("saved_")}
    return {**spent, **{name: spent.get(name, 0) + amount for name, amount in saved.items()}}
