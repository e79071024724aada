"""The life of a batch of model calls. These events belong to the run, since a batch outlasts any task's attempt.

`batch` is always ditto's own name for the batch, which the provider is given as a tag.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias, TypedDict

from ditto.data import EMPTY, Json
from ditto.effects.models import ToolDescription, Usage
from ditto.effects.results import AnyResult


class CallOutline(TypedDict):
    """As much of a call as is needed to read its reply."""

    messages: int
    quotes_thought: bool  # it has the text `</think>`, so that in the reply is not markup
    params: Mapping[str, Json]
    tools: Sequence[ToolDescription]
    wants_json: bool
    schema: str | None  # a hash of the output schema and the model, if the provider was sent the schema


class Estimate(TypedDict):
    """What some calls are expected to spend, under the names that `budget` uses."""

    calls: float
    tokens: float
    usd: float


class BatchPrepared(NamedTuple):
    """Recorded before anything is uploaded."""

    batch: str
    model: str  # as provider/name
    api: str
    calls: int
    requests: Sequence[str]  # in the order sent; a hash appears once for each task that makes that request
    outlines: Sequence[tuple[int, CallOutline]]  # each with the number of successive requests that it describes
    estimate: Estimate
    headers: Mapping[str, str] = EMPTY  # the wire format's own


class BatchSending(NamedTuple):
    """Recorded before the provider is asked to create the batch. Until `BatchSent`, it may or may not exist."""

    batch: str
    file: str | None = None  # the provider's id for the uploaded requests


class BatchSent(NamedTuple):
    batch: str
    id: str  # the provider's


class BatchPostponed(NamedTuple):
    """The provider could not take the batch for now, and certainly does not have it."""

    batch: str
    problem: str


class BatchPolled(NamedTuple):
    """Recorded only when something has changed."""

    batch: str
    done: int = 0  # calls
    problem: str | None = None  # why ditto cannot get on with the batch
    needs_answer: bool = False  # only a person can settle the problem, with `BatchResolved`
    candidates: Sequence[str] = ()  # the ids of the provider's batches that may be this one


class BatchCancelled(NamedTuple):
    batch: str


class BatchRead(NamedTuple):
    """Committed together with the tasks' own events for these results, so that each result is taken once."""

    batch: str
    positions: Sequence[int]
    unclaimed: Sequence[Usage] = ()  # of each reply that no task wants any more
    refused_schemas: Sequence[str] = ()


class BatchClosed(NamedTuple):
    batch: str
    outcome: str  # in words
    too_large: bool = False  # the provider will not take this many calls for the model at once


class BatchResolved(NamedTuple):
    """A decision: the provider's id for the batch, or None to give it up and send its calls again."""

    batch: str
    id: str | None


class BatchReplyKept(NamedTuple):
    """A reply that no task was waiting for. Its cost is in `BatchRead`."""

    request: str
    result: AnyResult


class BatchReplyTaken(NamedTuple):
    """A task's own event: its effect `key` is answered by a reply that the run had already collected."""

    request: str
    key: str


BatchEvent: TypeAlias = (
    BatchPrepared
    | BatchSending
    | BatchSent
    | BatchPostponed
    | BatchPolled
    | BatchCancelled
    | BatchRead
    | BatchClosed
    | BatchResolved
)
