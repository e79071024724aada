"""Answers a call with a reply that the run has already collected, as after an edit that was undone."""

from typing import cast

from ditto.effects.results import EffectResult
from ditto.executors.context import EffectContext
from ditto.journal.log import RunLog
from ditto.state.batch_events import BatchReplyTaken


def take_spare_reply(log: RunLog, request: str, context: EffectContext) -> EffectResult | None:
    run = log.state
    if not (spare := run.batches.replies.spare(request, run.tasks)):
        return None
    assert run.read_event
    reply = dict(run.read_event(spare.seq).data["result"])
    del reply["usage"]  # it was counted when it was collected
    log.emit(context.task.address, BatchReplyTaken(request, context.key))
    return cast(EffectResult, reply)
