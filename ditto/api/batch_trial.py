"""Tries a provider's batch API with one small call, for `ditto try --batch`."""

import tempfile
from contextlib import suppress

from ditto.api.result import RunResult, WorkflowFailed
from ditto.api.team import Team
from ditto.api.trial import Finding
from ditto.errors import InvalidFile
from ditto.state.batch_events import BatchPolled, BatchPostponed
from ditto.state.envelope import Event
from ditto.statuses import RunStatus
from ditto.views.lines import to_stderr
from ditto.views.outcome import StatsJson
from ditto.views.text import one_line
from ditto.words import duration

_WORKFLOW = {
    "name": "try",
    "agents": {"assistant": {"params": {"max_tokens": 4000}}},
    "tasks": [{"id": "batch", "agent": "assistant", "prompt": "What is the capital of France?", "batch": True}],
}


def try_batch(model: str | None, config: str | None) -> tuple[Finding, StatsJson | None]:
    """Waits for the batch, and cancels it if the wait is interrupted, since the run is not kept."""
    with tempfile.TemporaryDirectory(prefix="ditto-try-") as state:
        team = Team(_WORKFLOW, model=model, config=config, state=state)
        team.store.subscribe(_print_problem)
        try:
            with suppress(WorkflowFailed):
                team.run(wait=True)
        except InvalidFile as error:
            return Finding("batch", False, error.problems[0].message.partition(", so ")[0]), None
        except KeyboardInterrupt:
            if team.store.run_id:
                team.stop()
            raise
        result = team.get_workflow_result()
        assert result
        was_sent = any(event.type == "batch_sent" for event in team.store.events())
        return _finding(result, was_sent), result.stats


def _print_problem(event: Event) -> None:
    """A fault that ditto waits out would otherwise look like a slow batch."""
    if isinstance(event.body, BatchPolled | BatchPostponed) and event.body.problem:
        to_stderr(one_line(f"Still trying the batch: {event.body.problem}", 1000))


def _finding(result: RunResult, was_sent: bool) -> Finding:
    if result.status != RunStatus.COMPLETED:
        problems = [each["message"] for each in result.failures] + [each.get("problem", "") for each in result.batches]
        return Finding("batch", False, "; ".join(filter(None, problems)) or result.status)
    if not was_sent:
        return Finding("batch", False, "this model has no batch API, so the call was made live")
    return Finding("batch", True, f"a batch of one call was answered in {duration(result.stats['duration'])}")
