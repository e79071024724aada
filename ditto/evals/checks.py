"""The checks that decide whether an eval passes."""

from collections.abc import Iterator, Mapping
from typing import TypedDict

from ditto.data import Json
from ditto.errors import Code
from ditto.evals.results import NOT_RUN_CODES, Results
from ditto.frozen import replace
from ditto.state.run import RunState
from ditto.templates.expectations import as_written, unmet
from ditto.templates.rendering import Renderer
from ditto.words import count, shorten

_SPENDING = ("cost_usd", "input_tokens", "output_tokens", "latency")


class Check(TypedDict):
    name: str  # says what holds if it passed
    problem: str | None  # says what is wrong, without the name; None if it passed


def requirement(condition: str, name: str, figures: Mapping[str, Json], renderer: Renderer) -> Check:
    written, problem = as_written(condition), unmet(condition, replace(renderer, names={**renderer.names, **figures}))
    if problem and figures["input_tokens"] is None and any(each in condition for each in _SPENDING):
        problem = f"expected {written}, but the recording does not say what every reply took"
    elif problem and figures["cost_usd"] is None and "cost_usd" in condition:
        problem = f"expected {written}, but the price of a call is unknown; give its model one in ditto.yaml's `models`"
    return {"name": f"{name}: {written}", "problem": problem and f"{name}: {problem}"}


def completeness(results: Results, run: RunState) -> Iterator[Check]:
    """An eval that has not measured what it says must not pass."""
    against = results.setup["against"]
    if faults := [each for each in run.root.failures() if each["code"] in NOT_RUN_CODES]:
        first = faults[0]
        message = shorten(first["message"], 500)
        if first["code"] == Code.REPLAY_MISS:  # the advice must outlast the shortening
            detail, _, advice = first["message"].rpartition("\n")
            message = f"{shorten(detail, 500)}\n{advice}"
        problem = f"{count(len(faults), 'task')} could not run. {first['task']}: {first['code']}: {message}"
        yield {"name": "the eval ran in full", "problem": problem}
    for name in filter(results.ran_in_full, results.answers):
        answers = list(results.every(name))
        if not (answered := [each for each in answers if not each.error]):
            assert answers[0].error
            problem = f"{name} failed every case. {shorten(answers[0].error['message'], 500)}"
            yield {"name": f"{name} answered a case", "problem": problem}
            continue
        for score in results.scores:
            if all(score in each.score_errors for each in answered):
                message = shorten(answered[0].score_errors[score]["message"], 500)
                problem = f"{score} failed on every answer of {name}. {message}"
                yield {"name": f"{name}: {score} scored an answer", "problem": problem}
            elif name == against and 2 * (scored := len(results.scored(name, score))) < len(results.keys):
                problem = f"{name} has {score} for only {scored:,} of {len(results.keys):,} cases, too few to compare"
                yield {"name": f"{name}: {score} scored most cases", "problem": problem}
