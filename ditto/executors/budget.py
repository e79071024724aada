"""What a run may spend, resumes included."""

from collections.abc import Mapping
from typing import cast

from ditto.errors import Code, Failure
from ditto.state.batch_events import Estimate
from ditto.state.batches import Batches


class Budget:
    def __init__(self, limits: Mapping[str, float], usage: Mapping[str, float], batches: Batches | None = None) -> None:
        """`usage` and `batches` are the run's own, which the fold keeps up to date."""
        self._limits = limits
        self._usage = usage
        self._batches = batches or Batches()
        self._calls = usage["calls"]  # counted here, to include calls that have not yet ended

    def admit_call(self) -> None:
        """What a call costs is known only after it, so calls under way can take a run past `usd` or `tokens`."""
        for name, left in self._left().items():
            if left <= 0:
                message = f"`budget.{name}` of {self._limits[name]:,} is spent; raise it, and resume"
                raise Failure(Code.BUDGET_EXCEEDED, message, final=True)
        self._check_cost_is_known()
        self._calls += 1

    def admit_batches(self, estimate: Estimate) -> None:
        """A batch cannot be stopped at a limit, so it is sent only if all of it is expected to fit."""
        for name, left in self._left().items():
            if (needed := cast(Mapping[str, float], estimate)[name]) > left:
                advice = "" if name == "calls" else " or lower `max_tokens`"
                message = (
                    f"the next batch would need about {_amount(name, needed)}, and `budget.{name}` has "
                    f"{_amount(name, max(0, left))} left, so it was not sent; raise the budget{advice}, and resume"
                )
                raise Failure(Code.BUDGET_EXCEEDED, message, final=True)
        self._check_cost_is_known()

    def note_batched_calls(self, calls: int) -> None:
        """Counts calls that have come back from a batch."""
        self._calls += calls

    def _left(self) -> dict[str, float]:
        """What remains of each limit, after what is spent and what the batches that are out are expected to spend."""
        if not self._limits:
            return {}
        out, usage = self._batches.estimate(), self._usage
        spent = {
            "usd": usage["cost_usd"] + out["usd"],
            "tokens": usage["input_tokens"] + usage["output_tokens"] + out["tokens"],
            "calls": self._calls + out["calls"],
        }
        return {name: limit - spent[name] for name, limit in self._limits.items()}

    def _check_cost_is_known(self) -> None:
        if "usd" in self._limits and self._usage["unpriced_calls"]:
            raise Failure(
                Code.BUDGET_EXCEEDED, "a call's cost is unknown, so `budget.usd` cannot be enforced", final=True
            )


def _amount(name: str, amount: float) -> str:
    if name != "usd":
        return f"{amount:,.0f} {name}"
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"
