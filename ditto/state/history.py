"""What runs teach: how each agent does, and how long each task takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ditto.data import Json
from ditto.errors import Code
from ditto.state.task import TaskState
from ditto.words import duration
from ditto.workflow.definitions import Prompt, Workflow

FEWEST_SAMPLES = 5
_AN_AGENTS_FAULT = (
    Code.MODEL_FAILED,
    Code.INVALID_MODEL_OUTPUT,
    Code.MAX_ITERATIONS,
    Code.TOOL_FAILED,
    Code.TIMEOUT,
    Code.VERIFICATION_FAILED,
)


@dataclass
class History:
    """Sums, so that the histories of runs add up. Each has `samples` and `seconds`."""

    agents: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # and `successes`
    tasks: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # and their usage

    @classmethod
    def total(cls, summaries: Iterable[Json]) -> "History":
        history = cls()
        for summary in summaries:
            for part, sums in vars(history).items():
                for name, figures in summary[part].items():
                    sums[name].update(figures)
        return history

    def sample(self, record: TaskState, now: float, error: Mapping[str, str] | None) -> None:
        """Notes the end of an attempt."""
        reused = any(result.get("reused") for _, result in record.effects.values()) if record.agent else False
        if (
            record.agent
            and not reused
            and record.kind == Prompt.keyword
            and (not error or error["code"] in _AN_AGENTS_FAULT)
        ):
            figures: Json = {"samples": 1, "successes": int(not error), "seconds": now - record.attempt_began}
            self.agents[record.agent].update(figures)

    def summary(self, root: TaskState) -> Json:
        succeeded = (record for record in root.children if record.status.succeeded)
        tasks = {record.name: {"samples": 1, "seconds": record.duration or 0, **record.usage} for record in succeeded}
        return {"agents": {name: dict(figures) for name, figures in self.agents.items()}, "tasks": tasks}

    def mean(self, task: str, figure: str) -> float | None:
        return sums[figure] / sums["samples"] if (sums := self.tasks.get(task)) else None

    def agents_to_prune(self, workflow: Workflow) -> dict[str, str]:
        """Each with the reason, worst first."""
        rules = workflow.prune
        optional = {task.body.agent.id for task in workflow.root.walk() if task.optional and task.body.agent}
        found = []
        for name in sorted(optional):
            if (sums := self.agents.get(name)) and sums["samples"] >= FEWEST_SAMPLES:
                reliability, latency = sums["successes"] / sums["samples"], sums["seconds"] / sums["samples"]
                if reliability < rules.get("min_reliability", 0):
                    found.append(
                        (
                            (0, reliability),
                            name,
                            f"succeeded in {sums['successes']} of {sums['samples']} recent attempts",
                        )
                    )
                elif latency > rules.get("max_latency", float("inf")):
                    found.append(
                        (
                            (1, -latency),
                            name,
                            f"took {duration(latency)} on average in {sums['samples']} recent attempts",
                        )
                    )
        most = int(rules.get("max_fraction", 0.3) * len(workflow.agents) + 1e-9)
        return {name: f"pruned: {name} {why}" for _, name, why in sorted(found)[:most]}
