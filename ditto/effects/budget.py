"""What a run may spend, resumes included."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ditto.core.errors import Code, Failure


class Budget:
    def __init__(self, limits: Mapping[str, float], usage: Mapping[str, float]) -> None:
        """`usage` is the run's own, and grows as it goes."""
        self._limits = limits
        self._usage = usage
        self._under_way = 0

    @contextmanager
    def one_call(self) -> Iterator[None]:
        """What a call costs is known only after it, so calls under way can take a run past `usd` or `tokens`."""
        spent = {
            "usd": self._usage["cost_usd"],
            "tokens": self._usage["input_tokens"] + self._usage["output_tokens"],
            "calls": self._usage["calls"] + self._under_way,
        }
        for name, limit in self._limits.items():
            if spent[name] >= limit:
                raise Failure(
                    Code.BUDGET_EXCEEDED, f"`budget.{name}` of {limit:,} is spent; raise it, and resume", final=True
                )
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1
