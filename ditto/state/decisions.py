"""What a person may decide about a run, and when."""

import shlex

from ditto.data import Json, as_text, pack
from ditto.errors import DittoError
from ditto.state.events import ROOT, EventType, Proposal
from ditto.state.fold import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.words import listing
from ditto.workflow.definitions import Plan, Prompt


def check_not_stopped(state: RunState) -> None:
    if state.stopping:
        raise DittoError(f"run {state.id} was stopped, which is final; start a new run")


def pause(state: RunState) -> Proposal:
    check_not_stopped(state)
    if state.status is not RunStatus.RUNNING:
        raise DittoError(f"run {state.id} is not running: it is {state.status}")
    return EventType.PAUSE_REQUESTED, ROOT, {}


def stop(state: RunState) -> Proposal:
    """A stopped run can be stopped again while it owes a cleanup."""
    if not state.owes_cleanup:
        check_not_stopped(state)
    if state.status.has_report:
        raise DittoError(f"run {state.id} has already ended: it is {state.status}")
    return EventType.STOP_REQUESTED, ROOT, {}


def approve(state: RunState, address: str, *corrected: Json, subject: str | None = None) -> Proposal:
    """`corrected` is the result to use instead, if there is one. `subject` names what the person saw."""
    held = held_by(state, address, subject)
    if subject is None and state.tasks[address].replaced_unseen:
        raise DittoError(
            f"{address} has a new result since it was first held; "
            f"look at it with `ditto show {state.id} {shlex.quote(address)}`, and approve it with its --subject"
        )
    data = {"subject": held["subject"]}
    for output in corrected:
        if "output" not in held:
            raise DittoError(f"{address} has not run yet, so it has no result to correct")
        if held["schema"] is not None:
            from ditto.formats.json_schema import mismatches

            if faults := mismatches(output, held["schema"]):
                raise DittoError(f"the corrected result does not match the schema of {address}: {'; '.join(faults)}")
        data["output"] = pack(output)
    return EventType.APPROVED, address, data


def reject(state: RunState, address: str, reason: str | None, *, subject: str | None = None) -> Proposal:
    return (EventType.REJECTED, address, {"subject": held_by(state, address, subject)["subject"], "reason": reason})


def feedback(state: RunState, address: str, text: str, *, subject: str | None = None) -> Proposal:
    check_not_stopped(state)
    record = state.find(address)
    if subject not in (None, record.subject):
        raise _outdated(record, subject)
    if any(each.is_candidate for each in (record, *record.children)):
        raise DittoError(f"candidates take no feedback; change the prompt, or resume with --from {address}")
    if record.kind != Prompt.keyword and not (record.kind == Plan.keyword and record.held):
        prompts = [inner.address for inner in record.walk() if inner.kind == Prompt.keyword]
        hint = f"; choose from {listing(prompts)}" if prompts else ""
        raise DittoError(f"only a prompt can take feedback, and {address} is a `{record.kind}` task{hint}")
    if not record.held and record.status is not Status.COMPLETED:
        raise DittoError(f"{address} has no answer to revise: it is {_standing(record)}")
    if not text.strip():
        raise DittoError("the feedback is empty")
    unapplied = record.held["changes"] if record.held else {}
    answer = record.awaiting if record.held else record.output
    return EventType.FEEDBACK_GIVEN, address, {"answer": as_text(answer), "text": text, "changes": unapplied}


def skip(state: RunState, address: str) -> Proposal:
    check_not_stopped(state)
    if (record := state.find(address)).status is not Status.PENDING and not record.needs_naming:
        raise DittoError(f"only a pending task can be skipped, and {address} is {_standing(record)}")
    return EventType.SKIP_REQUESTED, ROOT, {"address": address}


def held_by(state: RunState, address: str, subject: str | None = None) -> dict[str, Json]:
    check_not_stopped(state)
    record = state.find(address)
    if not record.held and record.last_verdict and subject in (None, record.last_subject):
        raise _outdated(record, record.last_subject)
    if not record.held:
        waiting = state.awaiting_approval
        hint = f"; awaiting approval: {listing(waiting)}" if waiting else ""
        raise DittoError(f"{address} is not awaiting approval: it is {_standing(record)}{hint}")
    if subject not in (None, record.held["subject"]):
        raise _outdated(record, subject)
    return record.held


def _outdated(record: TaskState, subject: str | None) -> DittoError:
    if subject == record.last_subject and record.last_verdict:
        return DittoError(
            f"this version of {record.address} was already {record.last_verdict}; it is {_standing(record)}"
        )
    return DittoError(f"{record.address} has changed since it was shown; look at it again")


def _standing(record: TaskState) -> str:
    return f"{record.status} ({record.reason})" if record.reason else record.status
