"""What batches change in the forecast that `ditto plan` makes."""

from collections import Counter
from pathlib import Path

from ditto.errors import InvalidFile
from ditto.executors.dry import UnansweredCall
from ditto.journal.batches import requests_out
from ditto.journal.store import Journal
from ditto.runtime.batch_needs import unbatchable
from ditto.runtime.mode import Prepared
from ditto.state.task import TaskState
from ditto.words import count


def calls_to_make(
    unanswered: list[tuple[TaskState, UnansweredCall]], prepared: Prepared, state_folder: Path
) -> tuple[list[tuple[TaskState, UnansweredCall]], list[str]]:
    """Leaves out the calls that are already in a batch, with a warning for each run that has some.

    Raises InvalidFile if a run would be refused for lack of a batch API.
    """
    if unanswered and (problems := unbatchable(prepared.workflow, prepared.settings, prepared.request)):
        raise InvalidFile(problems)
    if not any(call["batch"] for _, call in unanswered):
        return unanswered, []
    with Journal(state_folder) as journal:
        out = requests_out(journal, prepared.workflow.name)
    to_make, waiting = [], Counter[str]()
    for task, call in unanswered:
        if call["batch"] and (run_id := next((each for each in out if out[each][call["key"]]), None)):
            out[run_id][call["key"]] -= 1
            waiting[run_id] += 1
        else:
            to_make.append((task, call))
    return to_make, [
        f"not counted: {count(calls, 'call')} that run {run_id} sent in a batch; `ditto resume {run_id}` collects"
        for run_id, calls in waiting.items()
    ]
