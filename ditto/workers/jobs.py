"""What a runner sends to a worker, what the worker answers, and how both are encoded."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Generic, Literal, NotRequired, TypeAlias, TypedDict, TypeVar, final, get_args, get_origin

from ditto import limits
from ditto.data import Json, digest, sha256
from ditto.effects.actions import Effect
from ditto.effects.models import ToolCall, Usage
from ditto.effects.results import EffectResult
from ditto.errors import Code, Failure
from ditto.files import disk

R_co = TypeVar("R_co", covariant=True)

# The activities' names in Temporal. Raise the number whenever the form of a job or an answer changes, so that a worker
# of another version refuses the job. The other names never change, so that such a worker is not taken for a dead one.
PERFORM = "ditto.perform.2"
PING = "ditto.roll-call"
RELEASE = "ditto.farewell"
CHECK_IN = "ditto.check-in"
READ_OUTPUT = "ditto.read-output"

HEARTBEAT_INTERVAL = 5.0  # seconds; Temporal Cloud bills each heartbeat as an action
HEARTBEAT_TIMEOUT = 8.0  # a worker that is silent for this long counts as lost

_MAX_PAYLOAD = limits.MIB  # half of Temporal's limit, which a server may lower
_EFFECTS = {kind.__name__: kind for kind in get_args(Effect)}


class RunLayout(TypedDict):
    """A run's folders. A path inside the project's folder is relative to that, so that any machine can find it."""

    id: str  # unique among all projects, unlike the id that users see
    workdir: str
    checkout: str | None  # the user's own workdir, if the run works in a worktree
    workflow_folder: str
    readable: list[str]
    private: list[str]
    labelled: list[str]


class EncodedEffect(TypedDict):
    type: str  # the name of the effect's class
    fields: Mapping[str, object]  # only `decode_effect` reads these


class WorkerJob(TypedDict):
    run: RunLayout
    label: str  # for the worker's log
    effect: EncodedEffect
    idempotency_key: str
    secrets: dict[str, str]  # name → placeholder
    changes_before: dict[str, str]  # see `WorkerPlacement.changes_before`


class Site(TypedDict):
    """The folder in which a worker performed an effect, and the files that changed there meanwhile."""

    folder: str  # see `folders.identity`
    changed: list[str]


class ReplyData(EffectResult):
    """The fields of a provider's `Reply`."""

    text: str
    tool_calls: list[ToolCall]
    problem: str | None
    native: Json


class FaultData(TypedDict):
    """The fields of a provider's `ProviderError`."""

    message: str
    transient: bool
    permanent: NotRequired[Literal["call", "model", "provider"] | None]  # absent from a 0.1.0 worker's answer
    throttled: bool
    retry_after: float | None
    blames_schema: bool
    status: NotRequired[int | None]  # these two are absent from an older worker's answer too
    unreachable: NotRequired[bool]


@final
class RepliedTry(TypedDict):
    reply: ReplyData
    api: str  # the provider's format in the worker's settings, which the reply's `native` is in
    usage: Usage


@final
class FailedTry(TypedDict):
    fault: FaultData
    usage: Usage


ModelTry: TypeAlias = RepliedTry | FailedTry  # the result of one try of a model call


class FailureData(TypedDict):
    code: str
    message: str
    final: bool


@final
class Performed(TypedDict, Generic[R_co]):
    worker: str
    result: R_co
    site: NotRequired[Site]  # for an effect that uses the worker's folder


@final
class Failed(TypedDict):
    worker: str
    failure: FailureData


@final
class Abandoned(TypedDict):
    """The worker was told to stop before it had finished the job."""

    worker: str
    abandoned: Literal[True]


# A resumed run collects the answers to jobs that an older version sent, so older answers must stay readable.
Answer: TypeAlias = Performed[R_co] | Failed | Abandoned


def run_id_of(nonce: str) -> str:
    return digest(nonce)


def own_queue(worker: str) -> str:
    """The queue that only this worker polls."""
    return f"worker:{worker}"


def ping_queue(queue: str) -> str:
    """Pings need a queue of their own, because a worker with no free slot stops polling for jobs."""
    return f"roll-call:{queue}"


def encode_effect(effect: Effect) -> EncodedEffect:
    return {"type": type(effect).__name__, "fields": asdict(effect)}


def decode_effect(encoded: EncodedEffect) -> Effect:
    effect: Effect = _restore(_EFFECTS[encoded["type"]], encoded["fields"])
    return effect


def _restore(annotation: Any, value: Json) -> Any:
    """Rebuilds the dataclasses and tuples that JSON turned into objects and arrays."""
    if value is None:
        return None
    if isinstance(annotation, type) and is_dataclass(annotation):
        given = (each for each in fields(annotation) if each.name in value)  # an older job may lack a newer field
        return annotation(**{each.name: _restore(each.type, value[each.name]) for each in given})
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is UnionType and inner[1:] == (type(None),):
        return _restore(inner[0], value)
    if origin is Sequence:
        return [_restore(inner[0], item) for item in value]
    if origin is tuple and inner[-1] is Ellipsis:
        return tuple(_restore(inner[0], item) for item in value)
    if origin is tuple:
        return tuple(map(_restore, inner, value))
    return value


def encode(message: WorkerJob | Answer[object]) -> bytes:
    return json.dumps(message).encode()


def pack(message: WorkerJob | Answer[object], run_id: str, store: Path | None) -> bytes:
    """Encodes a message as a payload. A message too large for Temporal goes to the store, and the payload names it."""
    content = encode(message)
    if len(content) <= _MAX_PAYLOAD:
        return content
    if not store:
        problem = f"{len(content) / limits.MIB:.1f} MiB is too much to pass through Temporal"
        raise Failure(Code.NOT_SHARED, f"{problem}; set `engine.store` to a folder that all machines share", final=True)
    name = f"{run_id}/{sha256(content)}"
    try:
        disk.replace(store / name, content)
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot write in `engine.store`: {error.strerror}") from None
    return json.dumps({"stored": name}).encode()


def unpack(payload: bytes, store: Path | None) -> Json:
    """The message that `pack` was given."""
    message = json.loads(payload)
    if "stored" not in message:
        return message
    if not store:
        raise _store_not_shared("has no store here to be read from")
    try:
        return json.loads((store / message["stored"]).read_bytes())
    except OSError as error:
        raise _store_not_shared(f"cannot be read in {store} ({error.strerror})") from None


def _store_not_shared(problem: str) -> Failure:
    message = f"a large value {problem}; `engine.store` must be the same folder for `ditto run` and every worker"
    return Failure(Code.NOT_SHARED, message, final=True)
