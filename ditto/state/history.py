"""Sums over runs: how reliable each agent is, and how long each task takes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from ditto.errors import Code, ErrorInfo
from ditto.state.task import TaskState

_AN_AGENTS_FAULT = (
    Code.MODEL_FAILED,
    Code.INVALID_MODEL_OUTPUT,
    Code.MAX_ITERATIONS,
    Code.TOOL_FAILED,
    Code.TIMEOUT,
    Code.VERIFICATION_FAILED,
)


class HistorySummary(TypedDict):
    """One run's contribution to a `History`, as the journal stores it."""

    agents: dict[str, dict[str, float]]
    tasks: dict[str, dict[str, float]]


def _sums() -> defaultdict[str, defaultdict[str, float]]:
    return defaultdict(lambda: defaultdict(int))


@dataclass(eq=False, repr=False)
class History:
    """Each entry has `samples` and `seconds`. An agent also has `successes`, and a top-level task its usage."""

    agents: defaultdict[str, defaultdict[str, float]] = field(default_factory=_sums)
    tasks: defaultdict[str, defaultdict[str, float]] = field(default_factory=_sums)

    @classmethod
    def total(cls, summaries: Iterable[HistorySummary]) -> "History":
        history = cls()
        for summary in summaries:
            for name, figures in summary["agents"].items():
                _add(history.agents[name], figures)
            for name, figures in summary["tasks"].items():
                _add(history.tasks[name], figures)
        return history

    def sample(self, task: TaskState, now: float, error: ErrorInfo | None) -> None:
        """Counts an ended attempt for its agent, unless a reply was reused or the failure was not the agent's."""
        if not task.agent or not task.traits.is_model_answer or (error and error["code"] not in _AN_AGENTS_FAULT):
            return
        if not any(effect.result.get("reused") for effect in task.work.effects.values()):
            figures = {"samples": 1, "successes": int(not error), "seconds": now - task.attempts.began}
            _add(self.agents[task.agent], figures)

    def summary(self, root: TaskState) -> HistorySummary:
        succeeded = (task for task in root.children if task.status.succeeded)
        return {
            "agents": {name: dict(figures) for name, figures in self.agents.items()},
            "tasks": {task.name: _figures_of(task) for task in succeeded},
        }

    def mean(self, task: str, figure: str) -> float | None:
        return sums[figure] / sums["samples"] if (sums := self.tasks.get(task)) else None


def _figures_of(task: TaskState) -> dict[str, float]:
    figures = {"samples": 1, "seconds": task.duration or 0, **task.usage}
    if task.has_items and (times := sorted(item.duration or 0 for item in task.items if item.usage.get("calls"))):
        # The total time of the items that made calls, had each taken as long as the median one.
        figures["usual_item_seconds"] = times[len(times) // 2] * len(times)
    return figures


def _add(sums: defaultdict[str, float], figures: Mapping[str, float]) -> None:
    for name, amount in figures.items():
        sums[name] += amount
