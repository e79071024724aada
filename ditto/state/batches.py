"""The batches that a run has out with providers.

A batch lists requests, not tasks. A reply goes to whichever task is waiting for that request when it arrives, so
withdrawing, renaming or moving a task neither loses the reply nor pays for another.
"""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import assert_never

from ditto.state import batch_events as events
from ditto.state.batch_events import BatchEvent, BatchPolled, BatchPrepared, Estimate
from ditto.state.batch_replies import CollectedReplies


class Stage(Enum):
    PREPARED = auto()  # the provider has no such batch, but may have its file
    IN_DOUBT = auto()  # the provider may have it
    SENT = auto()
    GIVEN_UP = auto()  # by a person


@dataclass(slots=True, eq=False, repr=False)
class Batch:
    contents: BatchPrepared
    since: float  # when it was sent
    unread: dict[int, str]  # the requests whose results have not been taken, by position
    polled: BatchPolled
    stage: Stage = Stage.PREPARED
    file: str | None = None
    id: str | None = None
    is_cancelled: bool = False

    @property
    def name(self) -> str:
        return self.contents.batch

    @property
    def model(self) -> str:
        return self.contents.model


@dataclass(eq=False, repr=False)
class Batches:
    open: dict[str, Batch] = field(default_factory=dict)  # by name
    known_ids: set[str] = field(default_factory=set)  # the providers' ids of all that the run has sent
    refused_schemas: set[str] = field(default_factory=set)
    capacity: dict[str, int] = field(default_factory=dict)  # by model: the most calls to have out at once
    replies: CollectedReplies = field(default_factory=CollectedReplies)

    def requests_out(self) -> Counter[str]:
        return Counter(request for batch in self.open.values() for request in batch.unread.values())

    def calls_out(self, model: str) -> int:
        return sum(len(batch.unread) for batch in self.open.values() if batch.model == model)

    def estimate(self) -> Estimate:
        """What the calls that are out are expected to spend."""
        total = Estimate(calls=0, tokens=0, usd=0)
        for batch in self.open.values():
            share = len(batch.unread) / batch.contents.calls
            total["calls"] += len(batch.unread)
            total["tokens"] += batch.contents.estimate["tokens"] * share
            total["usd"] += batch.contents.estimate["usd"] * share
        return total

    def apply(self, event: BatchEvent, time: float) -> None:
        if isinstance(event, BatchPrepared):
            self.open[event.batch] = Batch(event, time, dict(enumerate(event.requests)), BatchPolled(event.batch))
            return
        if not (batch := self.open.get(event.batch)):  # a decision came just as the batch was closed
            return
        match event:
            case events.BatchSending():
                batch.stage, batch.file, batch.since = Stage.IN_DOUBT, event.file, time
            case events.BatchSent() | events.BatchResolved():
                batch.stage, batch.id = Stage.SENT if event.id else Stage.GIVEN_UP, event.id
                batch.polled = BatchPolled(event.batch)
                if isinstance(event, events.BatchSent):
                    self.known_ids.add(event.id)
            case events.BatchPostponed():
                batch.stage, batch.polled = Stage.PREPARED, BatchPolled(event.batch, problem=event.problem)
            case events.BatchPolled():
                batch.polled = event
            case events.BatchCancelled():
                batch.is_cancelled = True
            case events.BatchRead():
                for position in event.positions:
                    del batch.unread[position]
                self.refused_schemas.update(event.refused_schemas)
            case events.BatchClosed():
                if event.too_large:
                    self.capacity[batch.model] = max(1, self.calls_out(batch.model) // 2)
                elif batch.id and batch.model in self.capacity:  # other work may have been filling the queue
                    self.capacity[batch.model] += batch.contents.calls // 4 + 1
                del self.open[event.batch]
            case _:
                assert_never(event)
