"""What a run may spend, resumes included."""

from collections.abc import Mapping

from ditto.errors import Code, Failure


class Budget:
    def __init__(self, limits: Mapping[str, float], usage: Mapping[str, float]) -> None:
        """`usage` is the run's live counter, which the fold keeps up to date."""
        self._limits = limits
        self._usage = usage
        self._calls = usage["calls"]  # counted here, to include calls that have not yet ended

    def admit_call(self) -> None:
        """What a call costs is known only after it, so calls under way can take a run past `usd` or `tokens`."""
        tokens = self._usage["input_tokens"] + self._usage["output_tokens"]
        spent = {"usd": self._usage["cost_usd"], "tokens": tokens, "calls": self._calls}
        for name, limit in self._limits.items():
            if spent[name] >= limit:
                raise Failure(
                    Code.BUDGET_EXCEEDED, f"`budget.{name}` of {limit:,} is spent; raise it, and resume", final=True
                )
        if "usd" in self._limits and self._usage["unpriced_calls"]:
            raise Failure(Code.BUDGET_EXCEEDED, "a call's cost is unknown, so `budget.usd` cannot be kept", final=True)
        self._calls += 1
