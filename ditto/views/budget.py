"""What a run has spent beyond its budget, which is checked before a call's cost is known."""

from collections.abc import Iterator

from ditto.state.run import RunState
from ditto.views.figures import dollars


def overspending(state: RunState) -> Iterator[str]:
    usage, budget = state.usage, state.setup.budget
    if "usd" in budget and usage["cost_usd"] > budget["usd"]:
        yield f"Over budget: the run cost {dollars(usage['cost_usd'])}, and `budget.usd` is {budget['usd']:,}."
    if "tokens" in budget and (tokens := usage["input_tokens"] + usage["output_tokens"]) > budget["tokens"]:
        yield f"Over budget: the run used {tokens:,} tokens, and `budget.tokens` is {budget['tokens']:,}."
