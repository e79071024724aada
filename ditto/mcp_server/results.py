"""What a caller is told about a run. It all comes from the journal, where secrets are already masked."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NotRequired, TypedDict

from ditto.api.team import Team
from ditto.data import Json, as_text
from ditto.errors import DittoError, TaskError
from ditto.state.run import RunState
from ditto.statuses import RunStatus
from ditto.views import outcome, summary
from ditto.words import shorten
from ditto.workflow.project import Project

_PAGE_CHARACTERS = 50_000  # hosts cut off or refuse results that are much longer
_MOST_LISTED = 10


class Wait(TypedDict):
    awaits: Literal["approval", "answer", "batch"]
    name: str  # of the task or the batch
    command: NotRequired[str]  # for a person


class RunReport(TypedDict):
    status: str
    run_id: NotRequired[str]
    output: NotRequired[Json]
    output_part: NotRequired[str]
    next_offset: NotRequired[int]
    failures: NotRequired[list[TaskError]]
    waiting: NotRequired[list[Wait]]
    summary: NotRequired[str]


REPORT_SCHEMA: dict[str, Json] = {
    "type": "object",
    "properties": {
        "status": {"type": "string", "enum": [each.value for each in RunStatus]},
        "run_id": {"type": "string"},
        "output": {"description": "The workflow's output."},
        "output_part": {"type": "string", "description": "Part of an output that is too long to return whole."},
        "next_offset": {"type": "integer", "description": "Pass this to ditto_show_run to read the next part."},
        "failures": {"type": "array", "items": {"type": "object"}, "description": "The first failures."},
        "waiting": {"type": "array", "items": {"type": "object"}, "description": "What the run is waiting for."},
        "summary": {"type": "string", "description": "What happened, and the commands that a person can run next."},
    },
    "required": ["status"],
}


def report_of(run_id: str, project: Project, offset: int = 0) -> tuple[RunReport, bool]:
    """The report, and whether the run went wrong. A partial run, or one that waits, did not."""
    team = Team.from_run(run_id, config=project.config, state=project.state)
    state = team.store.state
    result = team.result_of(state)
    report = RunReport(status=result.status)
    if result.has_output:
        _add_output(report, result.output, offset)
    # A plain success has no id or timing, so that a calling workflow's cache and recording match the next time.
    if state.status is RunStatus.COMPLETED and not state.delivery_failed and "output_part" not in report:
        return report, False
    report["run_id"] = run_id
    flags = _flags_to_find(project)
    if failures := outcome.failures(state)[:_MOST_LISTED]:
        report["failures"] = [{**each, "message": shorten(each["message"], 1500)} for each in failures]
    if waiting := list(islice(_waits(state, flags), _MOST_LISTED)):
        report["waiting"] = waiting
    report["summary"] = "\n".join(text for text, _ in summary.closing(state, str(result.artifacts), flags))
    return report, state.delivery_failed or state.status in (RunStatus.FAILED, RunStatus.STOPPED, RunStatus.INTERRUPTED)


def _add_output(report: RunReport, output: Json, offset: int) -> None:
    text, end = as_text(output), offset + _PAGE_CHARACTERS
    if offset > len(text):
        raise DittoError(f"the offset is past the end of the output, which has {len(text):,} characters")
    if len(text) <= _PAGE_CHARACTERS and not offset:
        report["output"] = output
        return
    report["output_part"] = text[offset:end]
    if end < len(text):
        report["next_offset"] = end


def _waits(state: RunState, flags: list[str]) -> Iterator[Wait]:
    for address, task in state.awaiting_approval.items():
        command = summary.command_line(state, flags, "approve", address, "--subject", task.subject or "")
        yield Wait(awaits="approval", name=address, command=command)
    for address, task in state.awaiting_answer.items():
        command = summary.command_line(state, flags, "answer", address, "ANSWER", "--subject", task.subject or "")
        yield Wait(awaits="answer", name=address, command=command)
    if state.owes_batches:
        yield from (Wait(awaits="batch", name=batch.name) for batch in state.batches.open.values())


def _flags_to_find(project: Project) -> list[str]:
    """The options that let a command find the run from any folder, since the person's terminal may be anywhere."""
    flags = ["--config", str(project.config)] if project.config else []
    return flags if flags and project.state == project.home / ".ditto" else [*flags, "--state", str(project.state)]
