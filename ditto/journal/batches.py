"""The batches that runs have out, read without replaying their tasks."""

from collections import Counter

from ditto.journal.store import Journal
from ditto.state.batch_events import BatchEvent
from ditto.state.batches import Batch, Batches
from ditto.state.events import ROOT
from ditto.statuses import RunStatus


def open_batches(journal: Journal, run_id: str) -> list[Batch]:
    batches = Batches()
    for event in journal.task_events(run_id, ROOT):
        if isinstance(event.body, BatchEvent):
            batches.apply(event.body, event.time)
    return list(batches.open.values())


def requests_out(journal: Journal, workflow: str, *, other_than: str | None = None) -> dict[str, Counter[str]]:
    """For each of the workflow's runs that can go on, the requests that it has yet to collect."""
    return {
        run.id: Counter(
            request
            for batch in open_batches(journal, run.id)
            if not batch.is_cancelled
            for request in batch.unread.values()
        )
        for run in journal.runs()
        if run.workflow == workflow
        and run.id != other_than
        and run.status not in (RunStatus.COMPLETED, RunStatus.STOPPED)
    }
